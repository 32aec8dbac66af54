# Builds the page. The module and its weights are inside classifier.js, so it needs no server.
weights = meson.project_build_root() / 'weights.safetensors'
executable(
  'classifier',
  'classifier.cpp',
  dependencies: ingot_io_dep,
  link_depends: weights,
  link_args: [
    ['--no-entry', '-sMODULARIZE', '-sEXPORT_NAME=loadClassifier', '-sSINGLE_FILE'],
    ['-sEXPORTED_FUNCTIONS=_picture,_classify', '-sEXPORTED_RUNTIME_METHODS=HEAPF32'],
    '--embed-file=' + weights + '@weights.safetensors',
  ],
)
foreach file : ['index.html', 'page.js']
  configure_file(input: file, output: file, copy: true)
endforeach
