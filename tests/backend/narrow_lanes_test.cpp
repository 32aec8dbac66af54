// Maps of small integers, which run in lanes of 8 or 16 bits, and the stores that narrow a float.
#include <numeric>

#include "support/guarded.hpp"

using namespace ingot;
using namespace support;

namespace {

/// Runs `body` on every pair of `values`, and compares it with `expected` on 64-bit integers.
template <class T>
void check_pairs(const std::vector<int>& values, auto body, auto expected) {
  const auto count = std::ssize(values);
  tensor<T, cols> a(cols(count * count)), b(cols(count * count));
  for (i64 i = 0; i < a.size(); ++i)
    a(i) = static_cast<T>(values[i / count]), b(i) = static_cast<T>(values[i % count]);
  const tensor got = function{body}(a, b);
  i64 wrong = 0;
  for (i64 i = 0; i < a.size(); ++i)
    wrong += got(i) != static_cast<dtype_of<decltype(got)>>(expected(i64{a(i)}, i64{b(i)}));
  CHECK(wrong == 0);
}

std::vector<int> every_byte() {
  std::vector<int> all(257);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

}  // namespace

TEST_CASE_TEMPLATE("arithmetic on every pair of bytes", T, std::uint8_t, std::int8_t) {
  check_pairs<T>(
      every_byte(), [](const auto& a, const auto& b) { return where(a < b, a * b, abs(a - b)); },
      [](i64 a, i64 b) { return a < b ? a * b : std::abs(i64{static_cast<T>(a - b)}); });
  check_pairs<T>(
      every_byte(), [](const auto& a, const auto& b) { return floor_div(a, 4) + remainder(b, 8); },
      [](i64 a, i64 b) { return (a >> 2) + (b & 7); });
  check_pairs<T>(
      every_byte(),
      [](const auto& a, const auto& b) { return cast<T>(clamp(cast<int>(a) * 2 - b, 0, 127)); },
      [](i64 a, i64 b) { return std::clamp<i64>(a * 2 - b, 0, 127); });
  check_pairs<T>(
      every_byte(),
      [](const auto& a, const auto& b) { return cast<T>(floor_div(cast<int>(a) * b + 255, 256)); },
      [](i64 a, i64 b) { return (a * b + 255) >> 8; });
  check_pairs<T>(
      every_byte(),
      [](const auto& a, const auto& b) { return cast<i64>(a) * b * 2 > 65535 - cast<i64>(b); },
      [](i64 a, i64 b) { return a * b * 2 > 65535 - b; });
}

TEST_CASE("sums and differences of int16 saturate") {
  const std::vector<int> edges = {-32768, -32767, -20000, -16384, -2,    -1,
                                  0,      1,      16384,  20000,  32766, 32767};
  check_pairs<std::int16_t>(
      edges,
      [](const auto& a, const auto& b) {
        return cast<std::int16_t>(clamp(cast<int>(a) + b, -32768, 32767));
      },
      [](i64 a, i64 b) { return std::clamp<i64>(a + b, -32768, 32767); });
  check_pairs<std::int16_t>(
      edges,
      [](const auto& a, const auto& b) {
        return cast<std::int16_t>(clamp(cast<int>(a) - b, -32768, 32767));
      },
      [](i64 a, i64 b) { return std::clamp<i64>(a - b, -32768, 32767); });
}

TEST_CASE("a float that is stored as a narrow integer saturates at int32 and wraps, and NaN is 0") {
  const float given[] = {float(qnan), -float(qnan), float(ref::inf), -float(ref::inf),
                         3e9F,        -3e9F,        300.7F,          -1.5F};
  const int wrapped[] = {0, 0, 255, 0, 255, 0, 44, 255}, clamped[] = {0, 0, 255, 0, 255, 0, 255, 0};
  tensor<float, 43> x;
  for (int i = 0; i < x.size(); ++i) x(i) = given[i % 8];
  const tensor plain = cast<std::uint8_t>(x), bounded = cast<std::uint8_t>(clamp(x, 0, 255));
  for (int i = 0; i < x.size(); ++i)
    CHECK((plain(i) == wrapped[i % 8] && bounded(i) == clamped[i % 8]));
}

TEST_CASE_TEMPLATE("a join of 16-bit floats keeps every bit", T, half, bfloat16) {
  tensor<T, 65536> x;
  for (int i = 0; i < x.size(); ++i) x(i) = std::bit_cast<T>(static_cast<std::uint16_t>(i));
  const tensor joined = concat<0>(slice<0, 0, 37>(x), slice<0, 37, none>(x));
  CHECK(std::memcmp(joined.data(), x.data(), 2 * 65536) == 0);
}
