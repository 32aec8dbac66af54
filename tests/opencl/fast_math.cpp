// The source of kernels in a program that is built with -ffast-math.
#include <doctest/doctest.h>

#include <ingot/backend/opencl/spelling.hpp>

using namespace ingot::detail;

TEST_CASE("infinity, NaN and -0 are spelt as themselves") {
  const auto spelt = [](u64 known) {
    const volatile u64 bits = known;
    return on_opencl::constant_text(dtype::float32, static_cast<i64>(bits));
  };
  CHECK(spelt(0xfff0000000000000) == "(-INFINITY)");
  CHECK(spelt(0x7ff8000000000000) == "NAN");
  CHECK(spelt(0x8000000000000000) == "(-0x0p+0f)");
  CHECK(spelt(0x3ff8000000000000) == "0x1.8p+0f");
}
