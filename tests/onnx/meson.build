# Declares the test that takes ONNX's test data through the importer. Some 800 models are compiled,
# so unoptimised.
test(
  'onnx/cases',
  python,
  args: ['-B', files('run_cases.py'), '/usr/share/libonnx-testdata/data',
         meson.project_source_root() / 'docs/verification.md', compile, imported_flags,
         '-I' + meson.project_source_root() / 'tests'],
  env: with_importer,
  timeout: 3600,
)
