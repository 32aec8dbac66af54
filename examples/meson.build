# Builds the examples.
demo = executable('fashion_mnist', 'fashion_mnist.cpp', dependencies: [ingot_dep, dependency('zlib')])

examples = {}
foreach name : ['custom_op', 'custom_rule', 'inspect']
  examples += {name: executable(name, name + '.cpp', dependencies: ingot_dep)}
endforeach
