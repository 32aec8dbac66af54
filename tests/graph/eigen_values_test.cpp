// What the Eigen backend computes at the edges of each type, and how well it adds up.
#include <doctest/doctest.h>

#include "graph/builder.hpp"
#include "support/interpreter.hpp"

using namespace support;

namespace {

/// The result of `make` on one input of each of these lists of elements.
elements computed(dtype type, const std::vector<elements>& inputs, auto make) {
  graph g;
  std::vector<value> x;
  x.reserve(inputs.size());
  for (const elements& each : inputs) x.push_back(input(g, {std::ssize(each)}, {type}));
  result(make(x.front(), x.back()));
  return interpret(g, {{}, inputs}).back();
}

elements applied(op code, dtype type, const elements& a, const elements& b = {}) {
  if (b.empty()) return computed(type, {a}, [=](value x, value) { return apply(code, x); });
  return computed(type, {a, b}, [=](value x, value y) { return apply(code, x, y); });
}

elements as_type(dtype to, const elements& a) {
  return computed(dtype::float64, {a}, [=](value x, value) { return cast(x, to); });
}

elements reduced(op code, dtype type, const elements& a) {
  return computed(type, {a}, [=](value x, value) { return reduce(code, x, 1); });
}

bool same_bits(const elements& got, const elements& want) {
  const std::string wrong = difference({got}, {want});
  if (!wrong.empty()) MESSAGE(wrong);
  return wrong.empty();
}

lane on_int64(op code, lane a, lane b = 0) {
  return scalar_result(code, dtype::int64, dtype::int64, a, b);
}

constexpr double no_number = not_a_number;

}  // namespace

TEST_CASE("integers wrap in their own type") {
  CHECK(applied(op::add, dtype::int8, {127, -128}, {1, -1}) == elements{-128, 127});
  CHECK(applied(op::subtract, dtype::uint8, {0}, {1}) == elements{255});
  CHECK(applied(op::multiply, dtype::int16, {300}, {300}) == elements{24464});
  CHECK(applied(op::abs, dtype::int32, {-0x1p31, -5}) == elements{-0x1p31, 5});
  CHECK(applied(op::add, dtype::boolean, {1, 1, 0}, {1, 0, 0}) == elements{1, 1, 0});
  CHECK(reduced(op::reduce_sum, dtype::uint8, {200, 100, 1}) == elements{45});
  CHECK(on_int64(op::add, INT64_MAX, 1) == INT64_MIN);
  CHECK(on_int64(op::negate, INT64_MIN) == INT64_MIN);
  CHECK(on_int64(op::pow, 3, 41) == -420491770248316829);
}

TEST_CASE("division rounds down, as in Python, and is defined for every divisor") {
  const elements a{7, -7, 7, -7, 5}, b{2, 2, -2, -2, 0};
  CHECK(applied(op::floor_divide, dtype::int32, a, b) == elements{3, -4, -4, 3, 0});
  CHECK(applied(op::remainder, dtype::int32, a, b) == elements{1, 1, -1, -1, 0});
  CHECK(applied(op::floor_divide, dtype::float32, a, b) == elements{3, -4, -4, 3, infinity});
  CHECK(same_bits(applied(op::remainder, dtype::float32, a, b), {1, 1, -1, -1, no_number}));
  CHECK(same_bits(applied(op::floor_divide, dtype::float64, {1, -0.8, -0.0}, {0.1, -0.9, 1}),
                  {9, 0, -0.0}));
  CHECK(on_int64(op::floor_divide, INT64_MIN, -1) == INT64_MIN);
  CHECK(on_int64(op::remainder, INT64_MIN, -1) == 0);
  CHECK(applied(op::pow, dtype::int8, {2, 1, -1, -1, 0}, {-1, -3, -3, -2, 0}) ==
        elements{0, 1, -1, 1, 1});
}

TEST_CASE("a cast to an integer saturates at 32 or 64 bits and then wraps") {
  const elements x{-1.9, 300.7, 1e10, -infinity, no_number};
  CHECK(as_type(dtype::int32, x) == elements{-1, 300, 0x1p31 - 1, -0x1p31, 0});
  CHECK(as_type(dtype::uint8, x) == elements{255, 44, 255, 0, 0});
  CHECK(as_type(dtype::int64, x) == elements{-1, 300, 1e10, -0x1p63, 0});
  CHECK(as_type(dtype::boolean, {0.25, -0.0, no_number}) == elements{1, 0, 1});
}

TEST_CASE("every op rounds to its own float type, once") {
  CHECK(applied(op::add, dtype::float16, {2048, 2048, 65504}, {1, 3, 16}) ==
        elements{2048, 2052, infinity});
  CHECK(applied(op::add, dtype::bfloat, {256, 256}, {1, 3}) == elements{256, 260});
  CHECK(applied(op::multiply, dtype::float32, {0x1p100}, {0x1p100}) == elements{infinity});
  CHECK(as_type(dtype::float16, {2049 + 0x1p-30}) == elements{2050});
  CHECK(scalar_result(op::cast, dtype::float32, dtype::int64,
                      (i64{1} << 60) + (i64{1} << 36) + 1) == std::bit_cast<lane>(0x1p60 + 0x1p37));
}

TEST_CASE("NaN spreads, zeros keep their sign, and halves round to even") {
  for (const op code : {op::maximum, op::minimum})
    CHECK(same_bits(applied(code, dtype::float32, {no_number, 1}, {1, no_number}),
                    {no_number, no_number}));
  CHECK(same_bits(reduced(op::reduce_max, dtype::float64, {1, no_number, 3}), {no_number}));
  CHECK(same_bits(applied(op::relu, dtype::float64, {no_number, -2}), {no_number, 0}));
  CHECK(same_bits(applied(op::negate, dtype::float64, {0}), {-0.0}));
  CHECK(same_bits(applied(op::round, dtype::float32, {0.5, 1.5, 2.5, -0.5}), {0, 2, 2, -0.0}));
  CHECK(applied(op::less_equal, dtype::float32, {no_number, 1}, {1, 1}) == elements{0, 1});
  CHECK(applied(op::exp, dtype::float64, {-745, 710}) == elements{0x1p-1074, infinity});
}

TEST_CASE("bitcast keeps every bit, those of a signalling NaN too") {
  CHECK(scalar_result(op::bitcast, dtype::int32, dtype::float32, std::bit_cast<lane>(-2.0)) ==
        -0x40000000);
  const auto there_and_back = [](dtype whole, dtype real, const elements& bits) {
    return computed(whole, {bits}, [=](value x, value) {
             for (const dtype to : {real, whole})
               x.id = x.g->add({op::bitcast, make_type(to, x.g->shape_id(x.id)), x.id, 0, 0, 0});
             return x;
           }) == bits;
  };
  CHECK(there_and_back(dtype::int32, dtype::float32, {0x7f800001, -0x7fffff, 1}));
  CHECK(there_and_back(dtype::int16, dtype::float16, {0x7c01, -1, 1}));
  CHECK(there_and_back(dtype::int16, dtype::bfloat, {0x7f81, -1, 1}));
}

TEST_CASE("scramble gives the first number of SplitMix64 from seed 0") {
  CHECK(on_int64(op::scramble, static_cast<lane>(0x9e3779b97f4a7c15)) ==
        static_cast<lane>(0xe220a8397b1dcdaf));
}

TEST_CASE("a reduction of nothing is its identity") {
  CHECK(reduced(op::reduce_sum, dtype::float32, {}) == elements{0});
  CHECK(reduced(op::reduce_prod, dtype::int16, {}) == elements{1});
  CHECK(reduced(op::reduce_max, dtype::float16, {}) == elements{-infinity});
  CHECK(reduced(op::reduce_min, dtype::int8, {}) == elements{127});
  CHECK(reduced(op::reduce_min, dtype::boolean, {}) == elements{1});
  CHECK(computed(dtype::float32, {{}}, [](value x, value) { return sum(x * x, 1); }) ==
        elements{0});
}

TEST_CASE("long sums, of products too, stay accurate along each axis") {
  constexpr i64 length = 1 << 19;
  for (const dtype type : {dtype::float32, dtype::float64})
    for (const int axis : {0, 1}) {
      graph g;
      const value x = input(g, {axis ? 2 : length, axis ? length : 2}, {type});
      result(sum(x, 1 << axis)), result(sum(x * 1, 1 << axis));
      const auto ports = interpret(g, {{}, {elements(2 * length, 0.1)}});
      // One term after another would be off by 1e-11 in double, and by 1e-2 in float.
      const double exact = (type == dtype::float32 ? double{0.1F} : 0.1) * length;
      for (const int p : {1, 2})
        for (const double total : ports[p]) CHECK(std::abs(total / exact - 1) < 2e-14);
    }
}
