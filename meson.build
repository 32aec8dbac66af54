# Declares ingot_dep, the header-only library, and builds the rest of the repository on request.
project(
  'ingot',
  'cpp',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=1.0',
  default_options: ['cpp_std=c++20', 'warning_level=3', 'optimization=2', 'debug=false'],
)

cpp = meson.get_compiler('cpp')
fs = import('fs')
python = find_program('python3')
x86 = host_machine.cpu_family() == 'x86_64'
# The quick tests need no library but Eigen, zlib, nlohmann's JSON and doctest.
tests = get_option('tests')
testing = tests != 'none'
testing_all = tests == 'all'

dependency_dirs = get_option('dependency_dirs')
dependency_args = []
foreach folder : dependency_dirs
  dependency_args += '-isystem' + folder
endforeach

# Each library comes from the include path if its probe compiles there, and else from its wrap.
foreach name : ['xsimd', 'boost-pfr']
  probe = files('tools/probes' / name + '.cpp')
  if not cpp.compiles(probe, args: dependency_args + ['-std=c++20'], name: name + ' is new enough')
    dependency_dirs += subproject(name).get_variable('headers_dir')
    dependency_args += '-isystem' + dependency_dirs[-1]
  endif
endforeach

if x86
  xsimd_macros = meson.current_build_dir() / 'generated/ingot_xsimd_macros.inc'
  run_command(python, files('tools/xsimd_macros.py'), xsimd_macros, cpp.cmd_array(), get_option('cpp_args'),
              dependency_args, check: true)
  dependency_args += '-isystem' + fs.parent(xsimd_macros)
endif

# The limits on constant evaluation. A dependency's flags also reach C files, where gcc would warn
# about these, so it gets them in a spec for C++ alone.
limits = fs.read('packaging/limits/clang').split()
if cpp.get_id() == 'clang-cl'
  limits = ['/clang:' + limits[0], limits[1]]
elif cpp.get_id() == 'gcc'
  configure_file(input: 'packaging/limits.specs.in', output: '@BASENAME@',
                 configuration: {'LIMITS': fs.read('packaging/limits/gcc').strip()})
  limits = ['-specs=' + meson.current_build_dir() / 'limits.specs', '-DINGOT_RAISED_LIMITS']
elif cpp.get_id() == 'clang' and meson.is_subproject()
  # With only CXX set, C files go to gcc, which refuses clang's flag unless a spec takes it out.
  limits += [
    '--start-no-unused-arguments',
    '-specs=' + meson.current_source_dir() / 'packaging/skip_clang_limits.specs',
    '--end-no-unused-arguments',
  ]
endif

# Meson's threads would add -pthread for the web, which keeps a module off most pages.
on_web = host_machine.system() == 'emscripten'
# Each template has sections of its own, and a plain object file of Windows holds 32,767.
with_mingw = host_machine.system() == 'windows' and cpp.get_id() == 'gcc'
ingot_dep = declare_dependency(
  include_directories: 'include',
  compile_args: dependency_args + limits + (with_mingw ? ['-Wa,-mbig-obj'] : []),
  dependencies: on_web ? [] : dependency('threads'),
)
meson.override_dependency('ingot', ingot_dep)

# Only <ingot/eigen.hpp> needs Eigen.
eigen = dependency('eigen3', version: '>=3.4', include_type: 'system', required: tests != 'none')
if eigen.found()
  ingot_eigen_dep = declare_dependency(dependencies: [ingot_dep, eigen])
  meson.override_dependency('ingot-eigen', ingot_eigen_dep)
endif

# Only <ingot/opencl.hpp> needs OpenCL's headers. It loads the library at run time.
if cpp.has_header('CL/cl.h', args: dependency_args, required: testing_all)
  ingot_opencl_dep = declare_dependency(dependencies: [ingot_dep, cpp.find_library('dl', required: false)])
  meson.override_dependency('ingot-opencl', ingot_opencl_dep)
endif

# Only <ingot/io.hpp> needs these.
json = dependency('nlohmann_json', version: '>=3.9', required: testing, disabler: true)
zlib_source = get_option('zlib_source_dir')
if zlib_source == ''
  zlib = dependency('zlib', required: testing, disabler: true)
else
  add_languages('c', native: false)
  inflating = []
  foreach name : ['adler32', 'crc32', 'inffast', 'inflate', 'inftrees', 'zutil']
    inflating += zlib_source / name + '.c'
  endforeach
  zlib = declare_dependency(compile_args: '-isystem' + zlib_source,
                            link_with: static_library('z', inflating, c_args: '-w'))
endif
ingot_io_dep = declare_dependency(dependencies: [ingot_dep, json, zlib])
meson.override_dependency('ingot-io', ingot_io_dep)

if not meson.is_subproject()
  subdir('packaging')
endif
if get_option('python') != '' and not meson.is_cross_build()
  subdir('examples/python')
elif testing_all or get_option('benchmarks')
  error('The tests and the benchmarks need the options python and nanobind_dir, which tools/run sets')
endif
if get_option('examples') or testing_all
  subdir('examples')
endif
if tests != 'none'
  subdir('tests')
endif
if get_option('benchmarks')
  subdir('benchmarks')
endif
