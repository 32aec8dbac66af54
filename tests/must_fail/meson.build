# Declares a test for each program here: control.cpp must compile, and the others must not.
library_files = []
foreach file : run_command(find, include_root, '*', check: true).stdout().split()
  library_files += include_root / file
endforeach

# clang, and g++ from 14 on, quote the source of each step of an instantiation: three lines for one.
most_lines = cpp.get_id() == 'gcc' and cpp.version().version_compare('<14') ? '40' : '60'

# Most cases start with this header, so it is compiled once.
header = configure_file(input: '../support/precompiled/must_fail.hpp', output: '@PLAINNAME@', copy: true)
precompiled = custom_target(
  input: header,
  output: '@PLAINNAME@' + (cpp.get_id() == 'gcc' ? '.gch' : '.pch'),
  depend_files: library_files,
  command: [compile, lowest_set, '-xc++-header', '@INPUT@', '-o', '@OUTPUT@'],
)

# Compiling is a build step, so that it is repeated only after a change. <case>.txt in the build
# folder holds what the compiler said.
foreach source : run_command(find, meson.current_source_dir(), '*.cpp', check: true).stdout().split()
  includes = fs.read(source).contains('<ingot/ingot.hpp>')
  if quick and not includes
    continue
  endif
  messages = custom_target(
    input: source,
    output: '@BASENAME@.txt',
    capture: true,
    depend_files: library_files,
    depends: precompiled,
    command: [
      ['sh', '-c', 'LC_ALL=C "$@" 2>&1; echo "exit status $?"', 'sh'],
      [compile, lowest_set, includes ? ['-include', meson.current_build_dir() / 'must_fail.hpp'] : []],
      ['-fsyntax-only', '@INPUT@'],
    ],
  )
  test(
    'must_fail/' + fs.stem(source),
    python,
    args: [files('check_messages.py', source), messages, most_lines],
  )
endforeach
