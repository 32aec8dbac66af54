# Declares the comparisons of whole models with PyTorch's recorded outputs. `tools/run models` runs
# these and the rest against a live PyTorch.
compare = files('compare.py')
expected = meson.current_source_dir() / 'expected'
test('models/amp', python, args: [compare, 'amp', amp_example, expected], timeout: 600)
if get_option('b_sanitize') == 'none'  # The host is built without.
  test('models/amp_plugin', python, args: [compare, 'amp_plugin', amp_plugin, expected], timeout: 600)
endif
test('models/nam', python, args: [files('nam.py'), amp_example], timeout: 600)

downloads = {'XDG_CACHE_HOME': meson.project_source_root() / '.deps/cache'}

if get_option('optimization') != '0'
  test('models/resnet18', python, args: [compare, 'resnet18', classify_example, expected],
    env: on_pocl + downloads, timeout: 1200)
  test('models/allocations', executable('allocations', 'allocations.cpp', dependencies: test_dep,
    include_directories: '../../examples', link_whole: doctest_main), timeout: 600)
  test('models/vad', python_with,
    args: ['silero', '-B', files('vad.py'), vad_example], timeout: 900)
  test('models/others_build', find_program('ls'), args: [train_cnn_example])

  tokens = executable('tokens', 'tokens.cpp', include_directories: '../../examples',
    dependencies: [test_dep, dependency('libcurl'), dependency('libpcre2-8'), dependency('libutf8proc')])
  foreach model, example : {'minilm': embed_example, 'smollm2': generate_example}
    runners = []
    foreach precision : ['full', 'bfloat16', 'half', 'int8', 'int8_dynamic']
      runners += executable('_'.join('run', model, precision), 'run_' + model + '.cpp',
        cpp_args: best_set + ['-DPRECISION=' + precision], dependencies: test_dep,
        include_directories: '../../examples')
    endforeach
    # Meson has malloc fill every block, which would count as resident memory.
    plain_malloc = model == 'smollm2' ? {'MALLOC_PERTURB_': '0'} : {}
    test('models/' + model, python_with, env: downloads + plain_malloc, timeout: 1200,
      args: ['torch', '-B', files(model + '.py'), tokens, example, runners])
  endforeach
endif
