# Declares the comparisons with PyTorch: one program for each topic of the case table.
test('pytorch/table', python, args: ['-B', files('check_table.py')])

pytorch_check = static_library('pytorch_check', 'check.cpp', 'on_device.cpp', cpp_args: best_set,
                               dependencies: test_dep)

# As one unit, each of these takes sanitized clang over 10 GB, and two at once run out of memory.
unit_counts = {'movement': 4, 'pointwise': 5}

# These programs are large and run briefly, so they are not optimised, and hold one instruction set.
foreach table : run_command(find, meson.current_source_dir() / 'cases', '*.toml', check: true).stdout().split()
  topic = fs.stem(table)
  units = []
  foreach place : range(unit_counts.get(topic, 1))
    units += place == 0 ? topic + '.cpp' : '@0@_@1@.cpp'.format(topic, place)
  endforeach
  emitted = custom_target(
    output: [topic + '.txt', units],
    command: [python, '-B', files('emit_tests.py'), topic, '@OUTPUT@'],
    depend_files: ['case_table.py', 'recorded.py', 'expected.txt', 'cases' / table],
  )
  program = executable(
    'pytorch_' + topic + '_test',
    emitted,
    cpp_args: best_set,
    override_options: ['optimization=0'],
    dependencies: test_dep,
    link_with: [pytorch_check, device_program],
    link_whole: topic == 'types' ? [] : [doctest_main],
  )
  test('pytorch/' + topic, program, timeout: 600)
  if topic != 'types'
    mode = topic in ['contraction', 'convolution'] ? 'images' : 'any'
    test('pytorch/opencl/' + topic, program, args: '--test-suite-exclude=eager',
         env: on_pocl + {'INGOT_TEST_OPENCL': mode}, timeout: 3600)
    test('pytorch/intel/' + topic, python, args: [on_intel, program, '--test-suite-exclude=eager'],
         env: on_pocl + {'INGOT_TEST_OPENCL': mode}, timeout: 3600)
  endif
endforeach
