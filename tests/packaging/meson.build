# Declares the tests that use ingot as another project would.
foreach script, about : {
  'ways.py': ['', ['pkg_config', 'find_package', 'meson_wrap', 'fetch_content']],
  'crossing.py': ['', ['windows_and_web', 'more_platforms']],
  'importing.py': ['import_', ['with_find_package', 'with_fetch_content', 'with_meson']],
}
  foreach way : about[1]
    test(
      'packaging/' + about[0] + way,
      python,
      args: [files(script), way, meson.project_version(), dependency_dirs],
      env: {'CXX': ' '.join(cpp.cmd_array())},
      timeout: 1800,
    )
  endforeach
endforeach

strict_program = executable(
  'strict',
  'strict.cpp',
  cpp_args: strict + ['-Wconversion', '-fno-exceptions', '-fno-rtti'],
  dependencies: ingot_dep,
  override_options: ['optimization=0'],
)
test('packaging/strict', python, args: [files('strict.py'), strict_program])
