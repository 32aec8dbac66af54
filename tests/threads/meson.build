# Declares the test that threads may share a function and a model, under ThreadSanitizer.
shared_model = executable(
  'shared_model',
  'shared_model.cpp',
  dependencies: test_dep,
  cpp_args: '-fsanitize=thread',
  link_args: '-fsanitize=thread',
  override_options: ['optimization=1', 'b_lundef=false'],
)

# The sanitizer's memory map does not survive the address randomisation of newer kernels.
fixed_addresses = [find_program('setarch').full_path(), '-R']
shell = find_program('sh')
test('threads/shared_model', shell, args: ['-c', '"$@"', 'sh', fixed_addresses, shared_model])
test(
  'threads/race_is_reported',
  shell,
  args: ['-c', '"$@" race 2>&1 | grep -q "data race"', 'sh', fixed_addresses, shared_model],
)
