# Declares the tests of code that is built with -ffast-math or a part of it.
expected = static_library('sweep_main', 'sweep_main.cpp', dependencies: test_dep,
                          override_options: ['optimization=0'])

foreach name, flag : {'sweep': '-ffast-math', 'unsafe_math': '-funsafe-math-optimizations'}
  # Linking with the flag also flushes subnormal numbers, as in a user's program.
  program = executable(name, 'loose_unit.cpp', cpp_args: flag, link_args: flag,
                       dependencies: test_dep, link_whole: [expected, doctest_main, isa_test])
  foreach isa : ['sse2', 'avx2', 'avx512']
    test('fast_math/' + name + '@' + isa, program, env: {'INGOT_ISA': isa}, timeout: 600)
  endforeach
endforeach

# The linker keeps the first copy of each inline function, so the flagged unit goes first.
foreach level : ['2', '0']
  settings = {'dependencies': test_dep, 'override_options': ['optimization=' + level]}
  flagged = static_library('flagged_O' + level, 'neighbour.cpp', kwargs: settings,
                           cpp_args: ['-ffast-math', '-fno-exceptions', '-DNEIGHBOUR=flagged'])
  plain = static_library('unflagged_O' + level, 'neighbour.cpp', kwargs: settings,
                         cpp_args: '-DNEIGHBOUR=plain')
  objects = [flagged.extract_all_objects(recursive: false), plain.extract_all_objects(recursive: false)]
  program = executable('neighbours_O' + level, 'neighbours_main.cpp', objects: objects,
                       kwargs: settings, link_whole: doctest_main)
  test('fast_math/neighbours_O' + level, program)
endforeach
