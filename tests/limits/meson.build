# Declares the tests of graphs that are past the compilers' default limits.
large = meson.project_source_root() / 'benchmarks/build_time'
foreach name : ['long_chain', 'transformer_step', 'llama']
  program = executable(name, large / name + '.cpp', cpp_args: best_set, dependencies: test_dep,
                       override_options: ['optimization=1'])
  test('limits/' + name, program, timeout: 600)
endforeach
test('limits/message', python, args: [files('message.py'), large, compile, lowest_set], timeout: 900)
test('limits/rolled', python, args: [files('rolled.py'), files('rolled.cpp'), compile, lowest_set], timeout: 600)
test('limits/split', executable('split', 'split.cpp', cpp_args: best_set, dependencies: test_dep,
                                override_options: ['optimization=0'], link_whole: doctest_main))
