// What the tests of the kernels and of the front end all include.
#include <doctest/doctest.h>

#include <ingot/ingot.hpp>
