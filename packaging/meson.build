# Installs the headers, with the files by which pkg-config and CMake find them.
includedir = get_option('includedir')
install_subdir('../include/ingot', install_dir: includedir, exclude_directories: 'interop/python/__pycache__')
install_data('../LICENSE', install_dir: get_option('datadir') / 'doc/ingot')

# What the system lacks of xsimd and Boost.PFR goes along, in a folder that only ingot's users search.
private = includedir / 'ingot-dependencies'
found = []
foreach folder : dependency_dirs
  foreach part : ['xsimd', 'boost/pfr']
    if part not in found and fs.is_dir(folder / part)
      found += part
      install_subdir(folder / part, install_dir: private / part, strip_directory: true)
      if part == 'boost/pfr'
        # install_data refuses a file of a subproject.
        configure_file(output: 'pfr.hpp', command: ['cat', folder / 'boost/pfr.hpp'], capture: true,
                       install_dir: private / 'boost')
      endif
    endif
  endforeach
endforeach

if x86
  configure_file(input: xsimd_macros, output: '@PLAINNAME@', copy: true, install_dir: private)
endif

# Each compiler rejects the other's limits, so they cannot be in Cflags.
import('pkgconfig').generate(
  name: 'ingot',
  description: 'A header-only C++20 tensor language',
  libraries: '-pthread',
  extra_cflags: '-isystem${includedir}/ingot-dependencies',
  unescaped_variables: {
    'gcc_limits': fs.read('limits/gcc').strip(),
    'clang_limits': fs.read('limits/clang').strip(),
  },
  install_dir: get_option('datadir') / 'pkgconfig',
)

install_data('ingot-import.cmake', 'ingot-settings.cmake', install_dir: get_option('datadir') / 'cmake/ingot')
install_subdir('limits', install_dir: get_option('datadir') / 'cmake/ingot')
up_to_prefix = []
foreach _ : (get_option('datadir') / 'cmake/ingot').split('/')
  up_to_prefix += '..'
endforeach
foreach name : ['ingot-config.cmake', 'ingot-config-version.cmake']
  configure_file(
    input: name + '.in',
    output: name,
    configuration: {
      'VERSION': meson.project_version(),
      'INCLUDE_DIR': '${CMAKE_CURRENT_LIST_DIR}' / '/'.join(up_to_prefix) / includedir,
    },
    install_dir: get_option('datadir') / 'cmake/ingot',
  )
endforeach
