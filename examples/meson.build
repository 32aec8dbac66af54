# Builds the examples. One whose libraries are missing is left out, unless the tests need it.
subdir('web')
if on_web
  subdir_done()
endif

examples = {}
foreach name : ['control', 'custom_op', 'custom_rule', 'inspect', 'tutorial']
  examples += {name: executable(name, name + '.cpp', dependencies: ingot_dep)}
endforeach

needs = {
  'amp': ['sndfile'],
  'classify': ['libcurl', 'stb'],
  'data_parallel': ['ompi-c'],
  'embed': ['libcurl', 'libutf8proc'],
  'generate': ['libcurl', 'libpcre2-8'],
  'train_cnn': [],
  'vad': ['sndfile'],
}
amp_weights = custom_target(
  input: 'amp.safetensors',
  output: 'amp_weights.inc',
  command: ['sh', '-c', 'od -An -v -tu1 "$0" | sed "s/[0-9][0-9]*/&,/g"', '@INPUT@'],
  capture: true,
)
foreach name, libraries : needs
  found = [ingot_io_dep]
  if name == 'classify'
    found += [get_variable('ingot_opencl_dep', disabler()), eigen]
  endif
  foreach library : libraries
    found += dependency(library, include_type: 'system', required: testing_all, disabler: true)
  endforeach
  sources = [name + '.cpp'] + (name == 'amp' ? [amp_weights] : [])
  # A dictionary that held a disabler would itself be one.
  set_variable(name + '_example', executable(name, sources, dependencies: found))
endforeach

subdir('amp.lv2')

demo = executable(
  'fashion_mnist',
  'fashion_mnist.cpp',
  dependencies: [ingot_dep, dependency('zlib')],
  # Unoptimised and under the sanitizers, its five epochs take over a quarter of an hour.
  override_options: get_option('optimization') == '0' ? ['optimization=1'] : [],
)
