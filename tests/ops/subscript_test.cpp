// x[i] on everything that has elements, and numbers among the operands of stack.
#include "support/guarded.hpp"

using namespace ingot;
using namespace support;

namespace {

const tensor<float, 3, 2> table{{1, 2}, {3, 4}, {5, 6}};

}  // namespace

TEST_CASE("outside a body, tensors, views and expressions take any integer or a rank-0 tensor") {
  const view<const float, 3, 2> shown(table);
  const strided_view<const float, 2, 3> columns(table.data(), {1, 2});
  CHECK(agrees(table[1], {{2}, {3, 4}}));
  CHECK(agrees(shown[-1], {{2}, {5, 6}}));
  CHECK(agrees(columns[std::size_t{1}], {{3}, {2, 4, 6}}));
  CHECK(agrees((table * 2)[tensor<std::int8_t>(-3)], {{2}, {2, 4}}));
  CHECK(item(table[2][0]) == 5);
  CHECK(fails([] { read(table[3]); }, {"index 3", "size 3"}));
  CHECK(fails([] { read(table[-4]); }, {"index -4", "size 3"}));
}

TEST_CASE("in a body, a loop's counter takes a slice, which needs no check") {
  constexpr function by_counter = [](const auto& x) {
    auto total = let(x[-1]);
    for (int t = 0; t < 2; ++t) total = total * 10 + x[t];
    return total;
  };
  constexpr function by_select = [](const auto& x) {
    return (select<0, -1>(x) * 10 + select<0, 0>(x)) * 10 + select<0, 1>(x);
  };
  CHECK(holds(by_counter(table), {513, 624}));
  CHECK(explain(prepare(by_counter, table)) == explain(prepare(by_select, table)));
}

TEST_CASE("in a body, local tensors and views that are written have x[i] too") {
  constexpr function f = [](auto& out, const auto& x) {
    const tensor<float, 2> local{10, 20};
    out = x[0] * local[1];
    return out[1] + (local * 2)[0];
  };
  float memory[2] = {};
  view<float, 2> out(memory);
  CHECK(item(f(out, table)) == 60);
}

TEST_CASE("an index that is data is checked at the call, and has a gradient") {
  constexpr function f = [](const auto& x, const auto& i) { return grad(sum(x[i] * x[0]), x); };
  CHECK(holds(f(table, -1), {5, 6, 0, 0, 1, 2}));
  CHECK(fails([&] { f(table, 3); }, {"index 3", "size 3"}));
}

TEST_CASE("a number is checked against a run-time dim at the call") {
  constexpr function f = [](const auto& x) { return x[-2] - x[0]; };
  tensor<float, rows> x(rows(4));
  x(2) = 7;
  CHECK(item(f(x)) == 7);
  x.resize(rows(1));
  CHECK(fails([&] { f(x); }, {"-2"}));
}

TEST_CASE("a number in a stack fills the shape of the tensors, and promotes as a number") {
  static_assert(std::same_as<dtype_of<decltype(stack<0>(0.5, table))>, float>);
  static_assert(std::same_as<dtype_of<decltype(stack<0>(tensor<std::int8_t>(), 1))>, std::int8_t>);
  static_assert(std::same_as<dtype_of<decltype(stack<0>(tensor<std::int8_t>(), 0.5))>, float>);
  CHECK(agrees(stack<-1>(7, table[0]), {{2, 2}, {7, 1, 7, 2}}));
  constexpr function f = [](const auto& x) { return stack<0>(0.1, x, 1); };
  const tensor y = f(tensor<double>(3));
  CHECK((y(0) == 0.1 && y(1) == 3 && y(2) == 1));
}
