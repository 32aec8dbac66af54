// -ffast-math and -fno-exceptions in one file change nothing in another.
#include "neighbour.hpp"
#include "support/compare.hpp"

TEST_CASE("a file without the flags keeps its NaN and its exceptions") {
  samples x;
  x(3) = 2;
  CHECK(flagged(x, 0) == 2);
  for (const int at : {0, 7, 255}) {
    samples spoilt = x;
    spoilt(at) = std::numeric_limits<float>::quiet_NaN();
    CHECK(std::isnan(plain(spoilt, 1)));
  }
  CHECK(support::fails([&] { plain(x, 256); }, {"256"}));
}
