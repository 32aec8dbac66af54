# Tells ingot's build where the headers of xsimd are.
project('xsimd', version: '14.2.0', license: 'BSD-3-Clause')

headers_dir = meson.current_source_dir() / 'include'
