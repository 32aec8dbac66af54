// The kernels' conversions give the bits of the scalar ones, which tests/core holds to the formats.
#include <bit>
#include <cstring>
#include <vector>

#include "support/guarded.hpp"

using namespace ingot;
using namespace support;

namespace {

/// Every value of a narrow type. Of a wider one, those at and beside each value and tie of the
/// 16-bit floats, and each power of two.
template <class T>
tensor<T, cols> edges() {
  std::vector<T> all;
  const auto add = [&](auto bits) {
    T x;
    std::memcpy(static_cast<void*>(&x), &bits, sizeof x);
    all.push_back(x);
  };
  if constexpr (sizeof(T) <= 2) {
    for (int i = 0; i < 1 << 8 * sizeof(T); ++i) add(i);
  } else {
    using bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
    const auto add_around = [&](auto x) {
      for (int step = -1; step <= 1; ++step) add(std::bit_cast<bits>(x) + static_cast<bits>(step));
    };
    for (bits i = 0; i < 1 << 17; ++i) add_around(i << (8 * sizeof(T) - 17));
    if constexpr (std::is_floating_point_v<T>) {
      for (std::uint32_t i = 0; i < 1 << 20; ++i) add_around(T{std::bit_cast<float>(i << 12)});
      for (const T x : {T(0x1p31 - 1), T(0x1p31 - 0.5), T(0x1p31 + 1), T(0x1.ffffffp127 - 1e31)})
        add_around(x), add_around(-x);
    } else {
      for (unsigned shift = 0; shift < 8 * sizeof(T); ++shift)
        for (bits i = 0; i < 4200; ++i) add_around(i << shift), add_around(-(i << shift));
    }
  }
  all.push_back(T(1));  // For a tail.
  tensor<T, cols> x(cols(static_cast<i64>(all.size())));
  std::copy(all.begin(), all.end(), x.data());
  return x;
}

template <class To, class From>
void check_cast(const tensor<From, cols>& x) {
  if constexpr (!std::same_as<To, From>) {
    const tensor got = cast<To>(x);
    i64 wrong = 0, first = 0;
    for (i64 i = x.size(); i-- > 0;) {
      const To expected = detail::convert<To>(x.data()[i]);
      using bytes = std::array<char, sizeof(To)>;
      if (std::bit_cast<bytes>(expected) != std::bit_cast<bytes>(got.data()[i])) ++wrong, first = i;
    }
    INFO("to ", std::string(name_of(detail::dtype_v<To>)), ", first at ", first);
    CHECK(wrong == 0);
  }
}

}  // namespace

TEST_CASE_TEMPLATE("a cast gives the bits of the scalar conversion", T, std::int16_t, std::int32_t,
                   i64, half, bfloat16, float, double) {
  const auto x = edges<T>();
  check_cast<bool>(x);
  check_cast<std::uint8_t>(x);
  check_cast<std::int16_t>(x);
  check_cast<std::int32_t>(x);
  check_cast<i64>(x);
  check_cast<half>(x);
  check_cast<bfloat16>(x);
  check_cast<float>(x);
  check_cast<double>(x);
}
