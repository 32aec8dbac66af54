# Declares the tests of what differs between platforms.
cheap = {'cpp_args': lowest_set, 'override_options': ['optimization=0']}
test('platform/everywhere', executable('everywhere', 'everywhere.cpp', dependencies: test_dep,
                                       link_whole: doctest_main, kwargs: cheap),
     env: {'ASAN_OPTIONS': 'allocator_may_return_null=1'})  # As `new (std::nothrow)` does without it.
if host_machine.system() != 'windows'
  subdir_done()
endif

plugin = shared_module('plugin', 'windows_plugin.cpp', name_prefix: '', dependencies: test_dep)
test('platform/windows_host', executable('host', 'windows_host.cpp', dependencies: test_dep,
                                         link_whole: doctest_main),
     depends: plugin, timeout: 120)
# Without these flags clang 19 rejects MinGW 10's <intrin.h>, which OpenCL's headers include.
for_intrin = declare_dependency(compile_args: cpp.get_id() == 'clang' ? ['-fms-extensions', '-Wno-#warnings'] : [])
headers = executable('headers', 'windows_headers.cpp', link_whole: doctest_main,
                     dependencies: [test_dep, ingot_opencl_dep, for_intrin], kwargs: cheap)
# Wine passes OpenCL on to PoCL, which must not find the linker that Meson puts on the PATH.
test('platform/windows_headers', find_program('env'),
     args: ['PATH=/usr/bin', find_program('wine', native: true).full_path(), headers.full_path()],
     depends: headers, timeout: 300)
