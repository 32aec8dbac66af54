# Declares the tests that one binary runs on old and new CPUs, also beside a -march=native unit, and
# the one of -ffast-math.
qemu = find_program('qemu-x86_64')

foreach level : ['2', '0']
  units = {}
  foreach unit, flags : {'native': ['-march=native'], 'plain': []}
    units += {
      unit: static_library(
        unit + '_O' + level,
        unit + '_unit.cpp',
        cpp_args: flags,
        dependencies: test_dep,
        override_options: ['optimization=' + level],
        pic: true,
      ).extract_all_objects(recursive: false),
    }
  endforeach

  # The linker keeps the first copy of each inline function, so native goes first to do its worst.
  mixed = executable(
    'mixed_O' + level,
    'mixed_main.cpp',
    objects: [units['native'], units['plain']],
    dependencies: test_dep,
  )
  name = 'portability/mixed_O' + level
  test(name + '@host', mixed, args: 'both', timeout: 300)
  test(name + '@Nehalem', qemu, args: ['-cpu', 'Nehalem', mixed, 'plain'], timeout: 300)

  if level == '2'
    plain = executable('plain', 'plain_main.cpp', objects: units['plain'], dependencies: test_dep)
    test('portability/plain@host', plain)
    foreach cpu, isa : {'Nehalem': 'sse2', 'Haswell': 'avx2'}
      test('portability/plain@' + cpu, qemu, args: ['-cpu', cpu, plain, isa], timeout: 300)
    endforeach
  endif
endforeach

fast_math = executable('fast_math', 'fast_math.cpp', cpp_args: '-ffast-math', dependencies: test_dep)
test('portability/fast_math', fast_math)
