// What most tests of the passes include.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <ingot/graph/build.hpp>
#include <ingot/rewrite/rewriter.hpp>
#include <random>
#include <sstream>
#include <vector>
