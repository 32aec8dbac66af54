# Builds the page for the web, and elsewhere the program that trains its network.
if not on_web
  executable('train', 'train.cpp', dependencies: ingot_io_dep)
  subdir_done()
endif

# The module and its weights are inside classifier.js, so the page needs no server.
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
