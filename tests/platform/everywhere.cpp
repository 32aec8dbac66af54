// What a narrow pointer, or a lack of threads, must not break.
#include <ingot/ingot.hpp>

#include "support/compare.hpp"

using namespace ingot;
using namespace support;

namespace {
constexpr auto n = dim<"n">;
}  // namespace

TEST_CASE("a tensor that no pointer could span is refused") {
  const i64 count =
      sizeof(void*) == 4 ? (i64{1} << 30) + 4 : i64{1} << 56;  // 16 bytes, if it wraps
  CHECK(fails([&] { return tensor<float, n>(n(count)); }, {"cannot allocate"}));
}

TEST_CASE("a target may overlap its source from below and from above") {
  constexpr function reversed = [](const auto& x) { return flip<0>(x); };
  for (const int shift : {-3, 3}) {
    float all[46];
    for (int i = 0; i < 46; ++i) all[i] = static_cast<float>(i);
    reversed.into(view<float, 40>(all + 3 + shift), view<const float, 40>(all + 3));
    for (int i = 0; i < 40; ++i) CHECK(all[3 + shift + i] == static_cast<float>(42 - i));
  }
}

TEST_CASE("a program may ask for threads and for flushing anywhere") {
  constexpr function halved = [](const auto& x) { return x / 2; };
  tensor<float, n> x(n(1 << 20));
  x = 5;
  const tensor y = prepare(cpu{.threads = 3, .flush_denormals = true}, halved, x)(x);
  CHECK(item(mean(y)) == 2.5F);
}
