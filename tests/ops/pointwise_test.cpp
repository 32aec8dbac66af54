// The pointwise ops: values at the edges, integers and bools, promotion and broadcasting.
#include "support/guarded.hpp"

using namespace ingot;
using namespace support;

namespace {

template <class T>
using one = tensor<T, 1>;
template <class T, class X>
constexpr bool has = std::same_as<dtype_of<X>, T>;

using i8 = std::int8_t;
using u8 = std::uint8_t;
using i32 = std::int32_t;

const tensor<float, 10> edges{-inf, -7.5, -2, -0.0, 0, 0.5, 1, 3, inf, qnan};

/// Python's `%`.
double modulo(double a, double b) {
  const double rest = std::fmod(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

/// Python's `//`, which PyTorch extends to a divisor of zero.
double floored(double a, double b) {
  if (b == 0) return a / b;
  const double rest = std::fmod(a, b);
  return std::round((a - rest) / b) - (rest != 0 && (rest < 0) != (b < 0));
}

}  // namespace

TEST_CASE("types promote as in PyTorch") {
  CHECK(has<float, decltype(one<float>() * 0.5)>);
  CHECK(has<half, decltype(one<half>() * 0.5)>);
  CHECK(has<i8, decltype(one<i8>() + i64{1})>);
  CHECK(has<float, decltype(one<i64>() * 0.5)>);
  CHECK(has<i64, decltype(one<bool>() + 1)>);
  CHECK(has<bool, decltype(one<bool>() + true)>);
  CHECK(has<std::int16_t, decltype(one<u8>() + one<i8>())>);
  CHECK(has<half, decltype(one<i64>() + one<half>())>);
  CHECK(has<float, decltype(one<half>() + one<bfloat16>())>);
  CHECK(has<double, decltype(one<float>() + one<double>())>);
  CHECK(has<float, decltype(one<i32>() / one<i64>())>);
  CHECK(has<float, decltype(exp(one<i64>()))>);
  CHECK(has<float, decltype(sigmoid(one<bool>()))>);
  CHECK(has<i32, decltype(floor(one<i32>()))>);
  CHECK(has<bool, decltype(one<double>() < 1)>);
  CHECK(has<float, decltype(where(one<bool>(), 1, 0.5))>);
  CHECK(has<i64, decltype(where(one<bool>(), 1, 0))>);
  CHECK(has<float, decltype(clamp(one<i32>(), 0.5, 2))>);
}

TEST_CASE("a tensor of rank 0 widens only a lower kind of type") {
  CHECK(has<float, decltype(one<float>() + tensor<double>())>);
  CHECK(has<i8, decltype(one<i8>() + tensor<i64>())>);
  CHECK(has<double, decltype(one<i32>() + tensor<double>())>);
  CHECK(has<double, decltype(tensor<float>() + tensor<double>())>);
}

TEST_CASE("shapes broadcast from the last axis") {
  const auto a = sample<tensor<float, 2, 1, 3>>();
  const auto b = sample<tensor<float, 4, 1>>();
  CHECK(agrees(a * b + tensor<float>(2), read(a) * read(b) + 2));
  CHECK(agrees(tensor<float, 0, 1>() + tensor<float, 3>(), {{0, 3}, {}}));
}

TEST_CASE("binary ops follow IEEE 754 on every pair of edge values") {
  constexpr function f = [](const auto& a, const auto& b) {
    return std::tuple{a + b,         a - b,         a * b,           a / b,          pow(a, b),
                      maximum(a, b), minimum(a, b), remainder(a, b), floor_div(a, b)};
  };
  const view<const float, 10, 1> column(edges.data());
  const ref::array a = read(column), b = read(edges);
  const auto got = guarded(f, column, edges);
  CHECK(agrees(got[0], a + b));
  CHECK(agrees(got[1], a - b));
  CHECK(agrees(got[2], a * b));
  CHECK(agrees(got[3], a / b, 1e-7));
  CHECK(agrees(got[4], ref::map(a, b, std::pow), 1e-6));
  CHECK(agrees(got[5], ref::maximum(a, b)));
  CHECK(agrees(got[6], ref::minimum(a, b)));
  CHECK(agrees(got[7], ref::map(a, b, modulo)));
  CHECK(agrees(got[8], ref::map(a, b, floored)));
}

TEST_CASE("only != is true of a NaN") {
  constexpr auto as_bits = [](const auto& a, const auto& b, auto choose) {
    return choose(a < b, 1) + choose(a <= b, 2) + choose(a > b, 4) + choose(a >= b, 8) +
           choose(a == b, 16) + choose(a != b, 32) + choose(!(a < b), 64);
  };
  using compare = decltype(as_bits);
  constexpr function f = [](const auto& a, const auto& b) {
    return compare{}(a, b, [](const auto& holds_here, int bit) { return holds_here * bit; });
  };
  const view<const float, 10, 1> column(edges.data());
  CHECK(agrees(
      f(column, edges), ref::map(read(column), read(edges), [](double a, double b) -> double {
        return compare{}(a, b, [](bool holds_here, int bit) { return holds_here ? bit : 0; });
      })));
}

TEST_CASE("unary ops keep NaNs, infinities and the sign of zero") {
  constexpr function f = [](const auto& x) {
    return std::tuple{1 / -x,   1 / abs(x),         relu(x),        rsqrt(x),
                      isnan(x), clamp(x, -2, 0.75), clamp(x, 1, -1)};
  };
  const ref::array x = read(edges);
  const auto got = guarded(f, edges);
  CHECK(agrees(got[0], -1 / x, 1e-7));
  CHECK(agrees(got[1], 1 / ref::map(x, std::fabs), 1e-7));
  CHECK(agrees(got[2], ref::relu(x)));
  CHECK(agrees(got[3], 1 / ref::map(x, std::sqrt), 1e-7));
  CHECK(holds(got[4], {0, 0, 0, 0, 0, 0, 0, 0, 0, 1}));
  CHECK(holds(got[5], {-2, -2, -2, 0, 0, 0.5, 0.75, 0.75, 0.75, qnan}));
  CHECK(holds(got[6], {-1, -1, -1, -1, -1, -1, -1, -1, -1, qnan}));
}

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

TEST_CASE("each compound assignment applies its own op") {
  constexpr function f = [](auto& x, auto& bits) {
    (((x += 5) -= 1) *= 3) /= 2;
    ((bits |= 12) &= 7) ^= 1;
  };
  one<float> x{2};
  one<i32> bits{3};
  f(x, bits);
  CHECK(holds(x, {9}));
  CHECK(holds(bits, {6}));
}
