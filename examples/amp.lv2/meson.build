# Builds the plugin. The folder that it is built in is an LV2 bundle.
# A host may load other plugins with another version of ingot, so only the entry point is exported.
amp_plugin = shared_module(
  'amp',
  ['plugin.cpp', amp_weights],
  name_prefix: '',
  gnu_symbol_visibility: 'inlineshidden',
  dependencies: [ingot_io_dep, dependency('lv2', required: testing_all, disabler: true)],
)
configure_file(input: 'manifest.ttl.in', output: '@BASENAME@',
               configuration: {'BINARY': fs.name(amp_plugin.full_path())})
