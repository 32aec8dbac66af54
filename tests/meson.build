# Declares every test; files are found by name, so a new one needs no entry here.
cpp.check_header('doctest/doctest.h', args: dependency_args, required: true)

strict = ['-Wall', '-Wextra', '-Wpedantic', '-Wshadow', '-Werror']
test_dep = declare_dependency(
  compile_args: strict,
  include_directories: '.',
  dependencies: [ingot_eigen_dep, ingot_io_dep] + (testing_all ? [ingot_opencl_dep] : []),
)
# For the tests that run the compiler themselves. It has the compiler's default limits.
compile = cpp.cmd_array() + ['-std=c++20', '-I' + meson.project_source_root() / 'include']
compile += dependency_args + ['-isystem' + eigen.get_variable('prefix') / 'include/eigen3']
compile += testing_all ? nanobind_args : []

# With a folder and a file name pattern, prints the matching paths relative to the folder.
find = ['sh', '-c', 'find "$0" -type f -name "$1" -printf "%P\\n" | sort']
include_root = meson.project_source_root() / 'include'

doctest_main = static_library('doctest_main', 'support/main.cpp', dependencies: test_dep)
reference = static_library('reference', 'support/interpreter.cpp', dependencies: test_dep)

# Tests that are not about the kernels hold one instruction set: the cheapest to compile, or the
# best that this machine has.
lowest_set = x86 ? ['-DINGOT_ISAS=sse2'] : []
best_set = []
isas = x86 ? ['sse2', 'avx2', 'avx512'] : []
best_isa = 'sse2'
foreach isa, macro : x86 ? {'avx2': '__AVX2__', 'avx512': '__AVX512VL__'} : {}
  if cpp.get_define(macro, args: '-march=native') != ''
    best_isa = isa
  endif
  best_set = ['-DINGOT_ISAS=' + best_isa]
endforeach

# The tests of each part are compiled as one library, so that they share a precompiled header. Each
# is still a program of its own, which can be built alone.
quick = tests == 'quick'
parts = {
  'passes': {
    'folders': ['core', 'graph', 'rewrite', 'rules', 'schedule'],
    'header': 'passes.hpp',
    'if_quick': {'override_options': ['optimization=1']},
  },
  'kernels': {
    'folders': ['backend'],
    'header': 'ingot.hpp',
    'if_quick': {'override_options': ['optimization=1'], 'cpp_args': best_set},
  },
  'front_end': {
    'folders': ['eigen', 'expression', 'function', 'interop', 'io', 'nn', 'ops', 'storage', 'stream'],
    'header': 'ingot.hpp',
    'if_quick': {'override_options': ['optimization=0'], 'cpp_args': lowest_set},
  },
}
# In a precompiled header g++ 12 forgets the pragma that keeps its own intrinsics from warning.
with_pch = declare_dependency(compile_args: '-Wno-init-self')
isa_test = static_library('isa_test', 'support/isa_in_use.cpp', dependencies: test_dep)

unplaced = run_command(find, meson.current_source_dir(), '*_test.cpp', check: true).stdout().split()
foreach part, about : parts
  sources = []
  others = []
  foreach source : unplaced
    # Unoptimised, this one takes minutes under an emulator.
    as_kernels = tests == 'core' and source == 'function/threads_test.cpp'
    if (as_kernels ? 'backend' : source.split('/')[0]) in about['folders']
      sources += source
    else
      others += source
    endif
  endforeach
  unplaced = others

  per_isa = part == 'kernels' and not quick
  cheaply = quick or (part != 'kernels' and not testing_all)
  objects = static_library(part, sources, cpp_pch: 'support/precompiled' / about['header'], pic: false,
                           dependencies: [test_dep, with_pch], kwargs: cheaply ? about['if_quick'] : {})
  foreach source : sources
    name = source.replace('_test.cpp', '')
    program = executable(
      name.underscorify() + '_test',
      objects: objects.extract_objects(source),
      dependencies: test_dep,
      link_with: source.split('/')[0] in ['graph', 'rules', 'schedule', 'eigen'] ? reference : [],
      link_whole: per_isa ? [doctest_main, isa_test] : [doctest_main],
    )
    folder = source.split('/')[0] in ['io', 'nn'] ? meson.current_source_dir() : meson.project_build_root()
    if per_isa and x86
      foreach isa : isas
        test(name + '@' + isa, program, env: {'INGOT_ISA': isa}, timeout: 600)
      endforeach
    else
      test(name, program, workdir: folder, timeout: 600)
      if name == 'backend/narrow_product' and host_machine.cpu_family() == 'aarch64'
        test(name + '@no_dot_product', program, env: {'QEMU_CPU': 'cortex-a53'}, timeout: 600)
      endif
    endif
  endforeach
endforeach
assert(unplaced == [], 'Add the folder of @0@ to a part'.format(unplaced))

if not quick
  subdir('platform')
endif

# The rest run the compiler, or programs of their own, on this machine.
if tests == 'core'
  subdir_done()
endif

# The sanitizers add nothing to some tests, and do not run under qemu.
sanitized = get_option('b_sanitize') != 'none'
if not sanitized
  subdir('must_fail')
  test('project/layering', python, args: [files('project/layering.py'), include_root])
  test('project/error_docs', python,
       args: [files('project/error_docs.py'), include_root, meson.project_source_root() / 'docs/errors.md'])
endif
if quick
  subdir_done()
endif

python_with = find_program(meson.project_source_root() / 'tools/python_with')
with_importer = {'PYTHONPATH': meson.project_source_root() / 'importer'}
imported_flags = strict + best_set + limits
if sanitized
  imported_flags += ['-fsanitize=' + get_option('b_sanitize'), '-fno-sanitize-recover=all']
endif

subdir('onnx')
subdir('opencl')
subdir('pytorch')

subdir('eigen')
subdir('generated')
subdir('interop')
subdir('io')
subdir('models')

test('examples/fashion_mnist', python, args: [files('project/demo.py'), demo], timeout: 3600)

foreach name, program : examples
  test('examples/' + name, python, args: [files('project/examples.py'), name, program], timeout: 600)
endforeach

if not sanitized
  subdir('project')
  subdir('importer')
  subdir('limits')
  subdir('docs')
  subdir('packaging')
  subdir('python')
  subdir('threads')
  if x86
    subdir('portability')
    subdir('fast_math')
  endif
endif
