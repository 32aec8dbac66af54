# Declares the tests that one binary runs on old and new CPUs, also beside a -march=native unit, and
# those of a user's flags: other baselines, and -ffast-math and its parts.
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

# Every baseline between the plain one and AVX2 gives the kernels' namespace another name.
foreach baseline : ['sse3', 'sse4.1', 'avx', 'avx2']
  program = executable(
    'baseline_' + baseline,
    ['plain_main.cpp', 'plain_unit.cpp'],
    cpp_args: '-m' + baseline,
    dependencies: test_dep,
    override_options: ['optimization=0'],
  )
  arguments = ['-cpu', 'Haswell', program, 'avx2']
  test('portability/baseline@' + baseline, qemu, args: arguments, timeout: 300)
endforeach

foreach name, flags : {'fast_math': '-ffast-math', 'unsafe_math': '-funsafe-math-optimizations'}
  program = executable(name, 'fast_math.cpp', cpp_args: flags, dependencies: test_dep)
  test('portability/' + name + '@host', program)
  test('portability/' + name + '@Nehalem', qemu, args: ['-cpu', 'Nehalem', program], timeout: 300)
endforeach
