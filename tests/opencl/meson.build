# Declares the tests of the OpenCL backend. They run on PoCL, and fail if there is no device.
on_pocl = {
  'INGOT_CACHE_DIR': '',
  'POCL_CACHE_DIR': meson.project_source_root() / 'build/pocl',
  'ASAN_OPTIONS': 'detect_leaks=0',  # PoCL leaks.
}

device_program = static_library('device_program', 'device_program.cpp', dependencies: test_dep,
                                link_with: reference)

fuzz = executable('fuzz', 'fuzz.cpp', dependencies: test_dep, link_with: device_program,
                  link_whole: doctest_main)
foreach storage : ['buffers', 'float images', 'half images']
  test('opencl/fuzz/' + storage.underscorify(), fuzz, args: '--test-case=' + storage, env: on_pocl,
       timeout: 3600)
endforeach

test('opencl/masks', executable('masks', 'masks.cpp', dependencies: test_dep, link_with: reference,
                                link_whole: doctest_main), timeout: 1200)

# The kernels do the work here, so the programs that call them are not optimised.
opencl_library = dependency('OpenCL')
faulty_driver = shared_library('faulty_driver', 'faulty_driver.cpp',
                               dependencies: test_dep,
                               link_args: ['-Wl,--no-as-needed', '-lOpenCL'])
through_the_api = executable(
  'api',
  ['borders.cpp', 'calls.cpp', 'images.cpp'],
  dependencies: [test_dep, opencl_library],
  link_whole: doctest_main,
  override_options: ['optimization=0'],
)
test('opencl/api', through_the_api, env: on_pocl, timeout: 600)

german = custom_target(output: 'de_DE.UTF-8', command: ['localedef', '-i', 'de_DE', '-f', 'UTF-8', '@OUTPUT@'])
test('opencl/german', through_the_api, args: ['--no-skip', '--test-case=*German*'], depends: german,
     env: on_pocl + {'LOCPATH': meson.current_build_dir()}, timeout: 600)

failures = executable('failures', 'failures.cpp', dependencies: [test_dep, opencl_library],
                      link_with: faulty_driver, link_whole: doctest_main,
                      override_options: ['optimization=0'])
foreach name, setting : {
  'no_library/missing': {'INGOT_OPENCL_LIBRARY': 'libmissing.so'},
  'no_library/another': {'INGOT_OPENCL_LIBRARY': 'libm.so.6'},
  'no_device/no_platform': {'OCL_ICD_VENDORS': meson.current_source_dir()},
  'no_device/empty_platform': {'POCL_DEVICES': 'none'},
  'faulty_driver': {'INGOT_OPENCL_LIBRARY': faulty_driver.full_path()},
}
  test('opencl/' + name, failures, args: '--test-suite=' + name.split('/')[0], env: on_pocl + setting,
       timeout: 600)
endforeach

under_oclgrind = files('under_oclgrind.py')
test('opencl/oclgrind/api', python, env: on_pocl, timeout: 1200,
     args: [under_oclgrind, through_the_api, '--test-case-exclude=*refused,*threads*'])
test('opencl/oclgrind/fuzz', python, args: [under_oclgrind, fuzz], env: on_pocl, timeout: 3600)
