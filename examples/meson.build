# Builds the examples.
demo = executable('fashion_mnist', 'fashion_mnist.cpp', dependencies: [ingot_dep, dependency('zlib')])
