// A phone's OpenCL has its vendor's name. This program links no other, whose functions would take
// the place of that library's own.
#include <ingot/device.hpp>

#include "opencl/support.hpp"

using namespace ingot;
using namespace support;

TEST_CASE("a library is found by its vendor's name") {
  const auto x = sample<tensor<float, 1, 8, 6, 6>>();
  const auto w = sample<tensor<float, 4, 8, 3, 3>>();
  auto net = prepare(device("auto"), blur, x, frozen(w));
  CHECK(agrees(net(x), convolved(read(x), read(w))));
  CHECK(mentions(explain(net), " on opencl:"));
}
