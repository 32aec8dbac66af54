# Declares the tests that use ingot as another project would.
foreach way : ['pkg_config', 'find_package', 'meson_wrap', 'fetch_content']
  test(
    'packaging/' + way,
    python,
    args: [files('ways.py'), way, meson.project_version(), dependency_dirs],
    env: {'CXX': ' '.join(cpp.cmd_array())},
    timeout: 900,
  )
endforeach

foreach way : ['with_find_package', 'with_fetch_content', 'with_meson']
  test(
    'packaging/import_' + way,
    python,
    args: [files('importing.py'), way, meson.project_version(), dependency_dirs],
    env: {'CXX': ' '.join(cpp.cmd_array())},
    timeout: 900,
  )
endforeach

strict_program = executable(
  'strict',
  'strict.cpp',
  cpp_args: strict + ['-Wconversion', '-fno-exceptions', '-fno-rtti'],
  dependencies: ingot_dep,
  override_options: ['optimization=0'],
)
test('packaging/strict', python, args: [files('strict.py'), strict_program])
