// The pointwise ops in fused kernels: special values, integers, bools and narrow types.
#include "support/guarded.hpp"

using namespace ingot;
using namespace support;

namespace {

template <class T>
using one = tensor<T, 1>;

using i8 = std::int8_t;
using u8 = std::uint8_t;
using i32 = std::int32_t;

}  // namespace

TEST_CASE("no simplification changes a NaN, an infinity or the sign of zero") {
  constexpr function f = [](const auto& x) {
    const auto& same = x;
    return std::tuple{
        x * 0, x - same, x / same, 1 / (x + 0), 1 / (0 - x), x == same, where(x < 2, 5, x * 0)};
  };
  const auto got = guarded(f, tensor<float, 5>{0, -0.0, 1, inf, qnan});
  CHECK(holds(got[0], {0, 0, 0, qnan, qnan}));
  CHECK(holds(got[1], {0, 0, 0, qnan, qnan}));
  CHECK(holds(got[2], {qnan, qnan, 1, qnan, qnan}));
  CHECK(holds(got[3], {inf, inf, 1, 0, qnan}));
  CHECK(holds(got[4], {inf, inf, -1, 0, qnan}));
  CHECK(holds(got[5], {1, 1, 1, 1, 0}));
  CHECK(holds(got[6], {5, 5, 5, qnan, qnan}));
}

TEST_CASE("integer division rounds down, and never traps") {
  constexpr function f = [](const auto& a, const auto& b) {
    return std::tuple{floor_div(a, b), remainder(a, b), a / b};
  };
  constexpr i32 lowest = std::numeric_limits<i32>::min();
  const auto got =
      guarded(f, tensor<i32, 6>{7, -7, 7, -7, 5, lowest}, tensor<i32, 6>{2, 2, -2, -2, 0, -1});
  CHECK(holds(got[0], {3, -4, -4, 3, 0, lowest}));
  CHECK(holds(got[1], {1, 1, -1, -1, 0, 0}));
  CHECK(holds(got[2], {3.5, -3.5, -3.5, 3.5, inf, 0x1p31}));
  CHECK(holds(floor_div(one<i32>{-10} * 9, 11), {-9}));
}

TEST_CASE("integers have powers, bits and trivial rounding") {
  constexpr function f = [](const auto& a, const auto& b) {
    return std::tuple{pow(a, b), (a & b) + 100 * (a | b) + 10000 * (a ^ b),
                      floor(a) + ceil(a) + round(a) + relu(a), !a};
  };
  const auto got = guarded(f, tensor<i64, 5>{3, -2, 0, 2, -1}, tensor<i64, 5>{5, 3, 0, -1, -3});
  CHECK(holds(got[0], {243, -8, 1, 0, -1}));
  CHECK(holds(got[1], {60701, -30098, 0, -30098, 19897}));
  CHECK(holds(got[2], {12, -6, 0, 8, -3}));
  CHECK(holds(got[3], {0, 0, 1, 0, 0}));
}

TEST_CASE("narrow types wrap or round after each op, also inside a fused kernel") {
  constexpr function f = [](const auto& u, const auto& i, const auto& h) {
    return std::tuple{(u + 200) / 2, -u > 1, cast<i32>(abs(i)), h + 1 - h, h * h / h};
  };
  const auto got =
      guarded(f, tensor<u8, 2>{0, 100}, tensor<i8, 2>{-128, -5}, tensor<half, 2>{2048, 2});
  CHECK(holds(got[0], {100, 22}));
  CHECK(holds(got[1], {0, 1}));
  CHECK(holds(got[2], {-128, 5}));
  CHECK(holds(got[3], {0, 1}));
  CHECK(holds(got[4], {inf, 2}));
}

TEST_CASE("a number that a narrow type cannot hold is not rounded to it first") {
  CHECK(holds(one<half>{0.25} * 100'000, {24992}));
  CHECK(holds(one<half>{32768} / 65536.0, {0.5}));
  CHECK(holds(one<u8>{100} / 400, {0.25}));
}

TEST_CASE("bools add as or, and multiply as and") {
  constexpr function f = [](const auto& a, const auto& b) {
    return std::tuple{(a + b) * 1, a * b, (a & !b) | (b ^ true), a < b};
  };
  const auto got = guarded(f, tensor<bool, 4>{0, 0, 1, 1}, tensor<bool, 4>{0, 1, 0, 1});
  CHECK(holds(got[0], {0, 1, 1, 1}));
  CHECK(holds(got[1], {0, 0, 0, 1}));
  CHECK(holds(got[2], {1, 0, 1, 0}));
  CHECK(holds(got[3], {0, 1, 0, 0}));
}

TEST_CASE("int64 and double keep all their digits") {
  static constexpr i64 large = (i64{1} << 62) + 1;
  constexpr function f = [](const auto& i, const auto& d) { return std::pair{i + large, d * 0.1}; };
  const auto [in_body, tenth] = f(one<i64>{2}, one<double>{1});
  CHECK(in_body(0) == large + 2);
  CHECK(tenth(0) == 0.1);
  CHECK(item(floor_div(one<i64>{large}, -1) - large / 2) == -large - large / 2);
}

TEST_CASE("a chain of casts keeps each rounding") {
  constexpr function f = [](const auto& x) {
    return std::tuple{cast<float>(cast<half>(x)), cast<float>(cast<bfloat16>(x)),
                      cast<float>(cast<i32>(x)), cast<i32>(cast<i8>(cast<i32>(x))),
                      cast<float>(cast<bool>(x))};
  };
  const auto got = guarded(f, tensor<float, 4>{0.1F, -3.14F, 200, 65536});
  CHECK(holds(got[0], {0.0999755859375, -3.140625, 200, inf}));
  CHECK(holds(got[1], {0.10009765625, -3.140625, 200, 65536}));
  CHECK(holds(got[2], {0, -3, 200, 65536}));
  CHECK(holds(got[3], {0, -3, -56, 0}));
  CHECK(holds(got[4], {1, 1, 1, 1}));
}

TEST_CASE("a limit of none leaves that side of a clamp open, and is no number") {
  static_assert(!detail::number<decltype(none)>);
  constexpr function f = [](const auto& x) {
    return std::tuple{clamp(x, 0, none), clamp(x, none, 0), grad(sum(clamp(x, 0, none)), x)};
  };
  const auto got = guarded(f, tensor<float, 4>{-1, 0, inf, qnan});
  CHECK(holds(got[0], {0, 0, inf, qnan}));
  CHECK(holds(got[1], {-1, 0, 0, qnan}));
  CHECK(holds(got[2], {0, 1, 1, 0}));
}
