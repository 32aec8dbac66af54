# Builds the run-time comparison: ingot as a user would build it, and its peers at their best.
peers = static_library(
  'peers',
  'peers.cpp',
  cpp_args: ['-march=native', '-DNDEBUG', '-w'],  # g++ -O3 warns about code inside Eigen
  override_options: ['optimization=3'],
  dependencies: [
    dependency('eigen3', include_type: 'system'),
    dependency('openblas', include_type: 'system'),
  ],
)

sources = ['buffers.cpp', 'ratios.cpp', 'workloads.cpp']
executable('ratios', sources, link_with: peers, dependencies: ingot_dep)
