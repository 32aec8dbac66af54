# Declares the tests of exported ops.
test_ops = shared_module(
  'test_ops',
  'test_ops.cpp',
  name_prefix: '',
  dependencies: [test_dep, nanobind_dep],
  override_options: ['optimization=0'],
)
module_path = [meson.current_build_dir()]
foreach root : [meson.project_build_root(), meson.project_source_root()]
  module_path += root / 'examples/python'
endforeach

python_with = find_program(meson.project_source_root() / 'tools/python_with')
foreach name : ['numpy', 'torch', 'tensorflow']
  test(
    'python/' + name,
    name == 'numpy' ? module_python : python_with,
    args: (name == 'numpy' ? [] : [name]) + ['-B', files('with_' + name + '.py')],
    depends: [test_ops, fused_ops],
    env: {
      'PYTHONPATH': ':'.join(module_path),
      'OMP_NUM_THREADS': '1',
      'CXX': 'g++',
      'TORCHINDUCTOR_CACHE_DIR': meson.current_build_dir() / 'inductor',
      'TORCHINDUCTOR_COMPILE_THREADS': '1',
      # Or a graph that was traced through an older build of an op would be used again.
      'TORCHINDUCTOR_AUTOGRAD_CACHE': '0',
    },
    timeout: 900,
  )
endforeach
