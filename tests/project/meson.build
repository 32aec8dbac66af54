# Declares the tests of the library's structure.
test('project/flags', python, args: [files('flags.py'), cpp.cmd_array()], timeout: 600)
test('project/debug_size', python, args: ['-B', files('debug_size.py'), compile], timeout: 600)
test('project/registers', python, args: ['-B', files('registers.py'), compile], timeout: 600)
test('project/debug_link', python, args: ['-B', files('debug_link.py'), compile, lowest_set], timeout: 600)
test('project/precompiled', python, args: [files('precompiled.py'), compile], timeout: 600)
if x86
  test('project/newer_xsimd', python, args: ['-B', files('newer_xsimd.py'), compile], timeout: 600)
  test('project/chosen_sets', python, args: ['-B', files('chosen_sets.py'), compile], timeout: 600)
endif
test(
  'examples/data_parallel',
  python,
  args: [files('data_parallel.py'), find_program('mpirun').full_path(), data_parallel_example],
  timeout: 600,
)
test('examples/web', find_program('../../tools/with_target'), args: ['browser', python.full_path(), files('web.py')],
     timeout: 1200)
hub_client = executable(
  'hub_client',
  'hub_client.cpp',
  include_directories: '../../examples',
  dependencies: [test_dep, dependency('libcurl', include_type: 'system')],
  override_options: ['optimization=0'],
)
test('examples/hub', python, args: [files('hub.py'), hub_client], timeout: 600)
picture_reader = executable(
  'picture_reader',
  'picture_reader.cpp',
  include_directories: '../../examples',
  dependencies: [test_dep, dependency('stb', include_type: 'system')],
  link_whole: doctest_main,
  override_options: ['optimization=0'],
)
test('examples/picture', picture_reader, timeout: 600)

# Compiling is a build step, so that a header is compiled again only when something it reads changes.
stamps = []
foreach header : run_command(find, include_root, '*.hpp', check: true).stdout().split()
  stamps += custom_target(
    output: header.underscorify() + '.compiles',
    depfile: header.underscorify() + '.d',
    command: [
      ['sh', '-c', '"$@" && touch "$0"', '@OUTPUT@'],
      [compile, strict, lowest_set, '-fsyntax-only', '-MD', '-MF', '@DEPFILE@', '-MQ', '@OUTPUT@'],
      ['-include', include_root / header, '-xc++', '/dev/null'],
    ],
  )
endforeach
# A stamp exists only if its header compiled.
test('project/headers_compile_alone', find_program('ls'), args: stamps)
