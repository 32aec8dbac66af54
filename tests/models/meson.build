# Declares the comparisons of whole models with PyTorch's recorded outputs. `tools/run models` runs
# these and the rest against a live PyTorch.
compare = files('compare.py')
expected = meson.current_source_dir() / 'expected'
test('models/amp', python, args: [compare, 'amp', amp_example, expected], timeout: 600)
test('models/nam', python, args: [files('nam.py'), amp_example], timeout: 600)

if get_option('optimization') != '0'
  test('models/resnet18', python, args: [compare, 'resnet18', classify_example, expected],
    env: on_pocl + {'XDG_CACHE_HOME': meson.project_source_root() / '.deps/cache'}, timeout: 1200)
  test('models/allocations', executable('allocations', 'allocations.cpp', dependencies: test_dep,
    include_directories: '../../examples', link_whole: doctest_main), timeout: 600)
  test('models/vad', find_program(meson.project_source_root() / 'tools/python_with'),
    args: ['silero', '-B', files('vad.py'), vad_example], timeout: 900)
  test('models/others_build', find_program('ls'), args: [generate_example, train_cnn_example])
endif
