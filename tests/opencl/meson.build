# Declares the tests of the OpenCL backend. They run on PoCL unless their names say otherwise, and
# fail if there is no device.
on_pocl = {
  'INGOT_CACHE_DIR': '',
  'POCL_CACHE_DIR': meson.project_source_root() / 'build/pocl',
  # PoCL leaks, and its LLVM gives a thread a signal stack from the heap, which ASan would unmap.
  'ASAN_OPTIONS': 'detect_leaks=0:use_sigaltstack=0',
}
on_intel = ['-B', files('on_intel.py'), get_option('intel_opencl_prefix')]

faulty_driver = shared_library('faulty_driver', 'faulty_driver.cpp',
                               dependencies: test_dep,
                               link_args: ['-Wl,--no-as-needed', '-lOpenCL'])
behind_faults = on_pocl + {'INGOT_OPENCL_LIBRARY': faulty_driver.full_path()}
on_phone = behind_faults + {'FAULTY_DRIVER': 'phone'}

device_program = static_library('device_program', 'device_program.cpp', dependencies: test_dep,
                                link_with: reference)

fuzz = executable('fuzz', 'fuzz.cpp', dependencies: test_dep, link_with: device_program,
                  link_whole: doctest_main)
foreach storage : ['buffers', 'float images', 'half images']
  test('opencl/fuzz/' + storage.underscorify(), fuzz, args: '--test-case=' + storage, env: on_pocl,
       timeout: 3600)
endforeach
test('opencl/intel/fuzz', python, args: [on_intel, fuzz], env: on_pocl, timeout: 3600)
test('opencl/phone/fuzz', fuzz, env: on_phone, depends: faulty_driver, timeout: 3600)

test('opencl/fast_math', executable('fast_math', 'fast_math.cpp', cpp_args: '-ffast-math',
                                    dependencies: test_dep, link_whole: doctest_main))

test('opencl/masks', executable('masks', 'masks.cpp', dependencies: test_dep, link_with: reference,
                                link_whole: doctest_main), timeout: 1200)

# The kernels do the work here, so the programs that call them are not optimised.
opencl_library = dependency('OpenCL')
through_the_api = executable(
  'api',
  ['accuracy.cpp', 'borders.cpp', 'calls.cpp', 'images.cpp', 'loops.cpp', 'streams.cpp', 'training.cpp'],
  cpp_args: lowest_set,
  dependencies: [test_dep, opencl_library],
  link_whole: doctest_main,
  override_options: ['optimization=0'],
)
test('opencl/api', through_the_api, env: on_pocl, timeout: 1200)
test('opencl/intel/api', python, args: [on_intel, through_the_api], env: on_pocl, timeout: 1200)
test('opencl/phone/api', through_the_api, env: on_phone, depends: faulty_driver, timeout: 1200)

german = custom_target(output: 'de_DE.UTF-8', command: ['localedef', '-i', 'de_DE', '-f', 'UTF-8', '@OUTPUT@'])
test('opencl/german', through_the_api, args: ['--no-skip', '--test-case=*German*'], depends: german,
     env: on_pocl + {'LOCPATH': meson.current_build_dir()}, timeout: 600)

failures = executable('failures', 'failures.cpp', dependencies: [test_dep, opencl_library],
                      cpp_args: lowest_set, link_with: faulty_driver, link_whole: doctest_main,
                      override_options: ['optimization=0'])
foreach name, setting : {
  'no_library/missing': {'INGOT_OPENCL_LIBRARY': 'libmissing.so'},
  'no_library/another': {'INGOT_OPENCL_LIBRARY': 'libm.so.6'},
  'no_device/no_platform': {'OCL_ICD_VENDORS': meson.current_source_dir()},
  'no_device/empty_platform': {'POCL_DEVICES': 'none'},
  'faulty_driver': behind_faults,
  'choice': behind_faults,
}
  test('opencl/' + name, failures, args: '--test-suite=' + name.split('/')[0], env: on_pocl + setting,
       timeout: 600)
endforeach
test('opencl/intel/faulty_driver', python, args: [on_intel, failures, '--test-suite=faulty_driver'],
     env: behind_faults, timeout: 600)

# The faulty driver counts the bytes on the device.
narrow = executable('narrow', 'narrow.cpp', dependencies: [test_dep, opencl_library],
                    cpp_args: lowest_set, link_with: faulty_driver, link_whole: doctest_main,
                    override_options: ['optimization=0'])
test('opencl/narrow', narrow, env: behind_faults, timeout: 600)
test('opencl/intel/narrow', python, args: [on_intel, narrow], env: behind_faults, timeout: 600)
test('opencl/phone/narrow', narrow, env: on_phone, timeout: 600)

foreach name : ['exit/main', 'exit/thread']
  test('opencl/' + name, failures, args: '--test-suite=' + name, timeout: 600,
       env: on_pocl + {'POCL_KERNEL_CACHE': '0'})
endforeach

# Unlike the other drivers, this library of Oclgrind's needs no loader, as a phone's does not.
oclgrind = '/usr/lib/oclgrind/liboclgrind-rt.so'
pixel_driver = shared_module('pixel_driver', 'pixel_driver.cpp', dependencies: test_dep)
vendor = executable('vendor', 'vendor.cpp', dependencies: test_dep, link_whole: doctest_main,
                    cpp_args: lowest_set, override_options: ['optimization=0'])
foreach name, library : {'libGLES_mali.so': oclgrind, 'libOpenCL-pixel.so': pixel_driver}
  test('opencl/vendor/' + name, python, env: on_pocl, timeout: 120,
       args: [files('as_vendor.py'), name, library, vendor])
endforeach

under_oclgrind = ['-B', files('under_oclgrind.py')]
test('opencl/oclgrind/api', python, env: on_pocl, timeout: 1200,
     args: [under_oclgrind, through_the_api, '--test-case-exclude=*refused,*threads*'])
test('opencl/oclgrind/fuzz', python, args: [under_oclgrind, fuzz], env: on_pocl, timeout: 3600)
