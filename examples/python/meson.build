# Builds the Python module of fused_ops.cpp, with the copy of nanobind that each module carries.
module_python = find_program(get_option('python'))
nanobind_dir = get_option('nanobind_dir')
assert(nanobind_dir != '', 'With the option python, set nanobind_dir to the folder of that package')
python_headers = run_command(
  module_python,
  ['-c', 'import sysconfig; print(sysconfig.get_path("include"))'],
  check: true,
).stdout().strip()
nanobind_args = ['-isystem' + python_headers, '-isystem' + nanobind_dir / 'include']

nanobind_dep = declare_dependency(
  compile_args: nanobind_args + ['-fvisibility=hidden'],
  link_with: static_library(
    'nanobind',
    nanobind_dir / 'src/nb_combined.cpp',
    cpp_args: nanobind_args + ['-isystem' + nanobind_dir / 'ext/robin_map/include', '-w',
                               '-fno-strict-aliasing', '-fvisibility=hidden'],
    pic: true,
  ),
)
fused_ops = shared_module('fused_ops', 'fused_ops.cpp', name_prefix: '', dependencies: [ingot_dep, nanobind_dep])
