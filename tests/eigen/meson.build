# Declares the tests of calls on the `eigen` backend, alone and linked behind a -march=native unit.
calls = executable('calls', 'calls.cpp', dependencies: test_dep, link_whole: doctest_main)
test('eigen/calls', calls, timeout: 600)

if x86 and get_option('optimization') != '0'
  native = static_library(
    'native_unit',
    'native_unit.cpp',
    cpp_args: '-march=native',
    dependencies: test_dep,
    pic: true,
  )
  # The linker keeps the first copy of each inline function, so native goes first to do its worst.
  mixed = executable(
    'mixed',
    objects: [
      native.extract_all_objects(recursive: false),
      calls.extract_all_objects(recursive: false),
    ],
    dependencies: test_dep,
    link_whole: doctest_main,
  )
  test(
    'eigen/mixed@Nehalem',
    find_program('qemu-x86_64'),
    args: ['-cpu', 'Nehalem', mixed, '--test-suite-exclude=large'],
    timeout: 600,
  )
endif
