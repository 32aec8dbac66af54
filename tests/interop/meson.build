# Declares the tests of exchange that need more than the others: C++23's std::mdspan, and DLPack.
foreach name, flags : {'standard': ['-std=c++2b'], 'dlpack': []}
  test('interop/' + name, executable(name, name + '.cpp', cpp_args: flags, dependencies: test_dep,
                                     link_whole: doctest_main))
endforeach
