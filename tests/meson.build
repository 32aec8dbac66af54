# Declares every test; files are found by name, so a new one needs no entry here.
fs = import('fs')
python = find_program('python3')
cpp.check_header('doctest/doctest.h', required: true)

strict = ['-Wall', '-Wextra', '-Wpedantic', '-Wshadow', '-Werror']
test_dep = declare_dependency(
  compile_args: strict,
  include_directories: '.',
  dependencies: [ingot_eigen_dep] + (meson.is_cross_build() ? [] : [ingot_io_dep, ingot_opencl_dep]),
)
# For the tests that run the compiler themselves.
compile = cpp.cmd_array() + ['-std=c++20', '-I' + meson.project_source_root() / 'include']
compile += dependency_args + ['-isystem' + eigen.get_variable('prefix') / 'include/eigen3']
compile += meson.is_cross_build() ? [] : nanobind_args

# With a folder and a file name pattern, prints the matching paths relative to the folder.
find = ['sh', '-c', 'find "$0" -type f -name "$1" -printf "%P\\n" | sort']
include_root = meson.project_source_root() / 'include'
x86 = host_machine.cpu_family() == 'x86_64'

doctest_main = static_library('doctest_main', 'support/main.cpp', dependencies: test_dep)
reference = static_library('reference', 'support/interpreter.cpp', dependencies: test_dep)
isa_test = static_library('isa_test', 'support/isa_in_use.cpp', dependencies: test_dep)

foreach source : run_command(find, meson.current_source_dir(), '*_test.cpp', check: true).stdout().split()
  name = source.replace('_test.cpp', '')
  per_isa = x86 and source.startswith('backend/')
  program = executable(
    name.underscorify() + '_test',
    source,
    cpp_args: name == 'interop/standard' ? ['-std=c++2b'] : [],  # for std::mdspan
    dependencies: test_dep,
    link_with: source.split('/')[0] in ['graph', 'rules', 'schedule', 'eigen'] ? reference : [],
    link_whole: source.startswith('backend/') ? [doctest_main, isa_test] : [doctest_main],
  )
  if per_isa
    foreach isa : ['sse2', 'avx2', 'avx512']
      test(name + '@' + isa, program, env: {'INGOT_ISA': isa}, timeout: 600)
    endforeach
  else
    reads_files = source.split('/')[0] in ['io', 'nn']
    folder = reads_files ? meson.current_source_dir() : meson.project_build_root()
    test(name, program, workdir: folder, timeout: 600)
  endif
endforeach

# The rest run the compiler, or programs of their own, on this machine.
if meson.is_cross_build()
  subdir_done()
endif

subdir('onnx')
subdir('opencl')
subdir('pytorch')

subdir('eigen')
subdir('generated')
subdir('io')
subdir('models')

test('examples/fashion_mnist', python, args: [files('project/demo.py'), demo], timeout: 3600)

foreach name, program : examples
  test('examples/' + name, python, args: [files('project/examples.py'), name, program], timeout: 600)
endforeach

# The sanitizers add nothing to these tests, and do not run under qemu.
if get_option('b_sanitize') == 'none'
  subdir('project')
  subdir('must_fail')
  subdir('docs')
  subdir('packaging')
  subdir('python')
  subdir('threads')
  if x86
    subdir('portability')
    subdir('fast_math')
  endif
endif
