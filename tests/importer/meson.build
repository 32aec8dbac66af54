# Declares the tests of the ONNX importer. ONNX's own cases are in ../onnx.
unittest = ['-B', '-m', 'unittest']

test('importer/headers', python, args: unittest + ['test_sizes', 'test_refusals', 'test_headers'],
     env: with_importer, workdir: meson.current_source_dir(), timeout: 600)

foreach name, about : {
  'programs': [python, unittest + ['test_programs.Quick'], '-O0'],
  'thorough': [python, unittest + ['test_programs.Thorough'], '-O0'],
  'zoo': [python_with, ['exporters'] + unittest + ['test_zoo.Zoo'], '-O2'],
}
  flags = [about[2]] + imported_flags + ['-lz']
  test('importer/' + name, about[0], args: about[1], workdir: meson.current_source_dir(),
       env: with_importer + {'CXX': ' '.join(compile), 'INGOT_FLAGS': ' '.join(flags)}, timeout: 3600)
endforeach
