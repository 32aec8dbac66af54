# Tells ingot's build where the headers of Boost.PFR are.
project('boost-pfr', version: '1.91.0', license: 'BSL-1.0')

headers_dir = meson.current_source_dir() / 'include'
