# Declares the batch of generated programs, which runs once for each instruction set, that of
# loops, that of streams, and that of bodies, which run as functions and eagerly.
programs_per_unit = 52
units = []
foreach unit : range(2)
  units += custom_target(
    output: 'programs_@0@.cpp'.format(unit),
    input: 'write_batch.py',
    depend_files: 'programs.py',
    command: [
      [python, '-B', '@INPUT@'],
      [(unit * programs_per_unit).to_string(), programs_per_unit.to_string(), '@OUTPUT@'],
    ],
  )
endforeach

units += custom_target(output: 'rows.cpp', input: 'write_rows.py',
                       command: [python, '@INPUT@', '0', '60', '@OUTPUT@'])

batch = executable(
  'programs_test',
  units,
  dependencies: test_dep,
  override_options: get_option('optimization') == '0' ? [] : ['optimization=1'],  # quicker to build
  link_whole: x86 ? [doctest_main, isa_test] : [doctest_main],
)
if x86
  foreach isa : ['sse2', 'avx2', 'avx512']
    test('generated/programs@' + isa, batch, env: {'INGOT_ISA': isa}, timeout: 600)
  endforeach
else
  test('generated/programs', batch, timeout: 600)
endif

loops = custom_target(output: 'loops.cpp', input: 'write_loops.py',
                      command: [python, '@INPUT@', '0', '10', '@OUTPUT@'])
test('generated/loops', executable('loops_test', loops, cpp_args: best_set, dependencies: test_dep,
                                   override_options: ['optimization=0'], link_whole: doctest_main))

streams = custom_target(output: 'streams.cpp', input: 'write_streams.py',
                        command: [python, '@INPUT@', '0', '14', '@OUTPUT@'])
test('generated/streams', executable('streams_test', streams, cpp_args: best_set, dependencies: test_dep,
                                     override_options: ['optimization=0'], link_whole: doctest_main),
     timeout: 600)

bodies = custom_target(output: 'bodies.cpp', input: 'write_bodies.py',
                       command: [python, '@INPUT@', '60', '@OUTPUT@'])
test('generated/bodies', executable('bodies_test', bodies, cpp_args: best_set, dependencies: test_dep,
                                    override_options: ['optimization=0'], link_whole: doctest_main))
