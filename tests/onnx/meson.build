# Generates C++ from ONNX's test data, and declares the test that runs it.
onnx_data = '/usr/share/libonnx-testdata/data'
# python3-onnx is installed for Debian's own Python, which need not be the first on the PATH.
debian_python = find_program('/usr/bin/python3', 'python3')

onnx_units = custom_target(
  'onnx_units',
  input: 'write_cases.py',
  output: ['cases_0.cpp', 'cases_1.cpp', 'cases_2.cpp', 'cases_3.cpp'],
  depend_files: [
    'onnx_case.py',
    'translate_math.py',
    'translate_movement.py',
    'translate_networks.py',
    'translation.py',
  ],
  command: [debian_python, '-B', '@INPUT@', onnx_data, '@OUTPUT@'],
)

# Some 700 statements are compiled, so for one instruction set, and unoptimised.
onnx_test = executable(
  'onnx_test',
  ['case_data.cpp', 'runner.cpp', onnx_units],
  cpp_args: best_set,
  override_options: ['optimization=0'],
  dependencies: test_dep,
  link_whole: doctest_main,
)
test(
  'onnx/cases',
  onnx_test,
  env: {
    'ONNX_DATA': onnx_data,
    'VERIFICATION_PAGE': meson.project_source_root() / 'docs/verification.md',
  },
  timeout: 600,
)
