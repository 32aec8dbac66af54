// Bodies that assign to their arguments, and `into` with outputs that overlap or are strided.
#include "support/guarded.hpp"

using namespace ingot;
using namespace support;

namespace {

using vec = tensor<float, 3>;
using line = tensor<float, 100>;

struct running_total {
  vec total;
  tensor<float> calls;
};

ref::array reversed(const ref::array& a) {
  return ref::window(a, 0, a.sizes[0] - 1, a.sizes[0], -1);
}

}  // namespace

TEST_CASE("state changes once a call, and later reads see the new value") {
  constexpr function f = [](auto& state, const auto& x) {
    const auto before = state.total * 1;
    state.calls += 1;
    state.total = state.total + x;
    return std::pair{before, state.total / state.calls};
  };
  running_total state;
  f(state, vec{1, 2, 3});
  const auto [before, average] = f(state, vec{3, 6, 9});
  CHECK(holds(before, {1, 2, 3}));
  CHECK(holds(average, {2, 4, 6}));
  CHECK(holds(state.total, {4, 8, 12}));
  CHECK(holds(state.calls, {2}));
}

TEST_CASE("arguments can be swapped and rotated") {
  constexpr function rotate = [](auto& a, auto& b, auto& c) {
    const auto first = let(a);
    a = b, b = c, c = first;
  };
  constexpr function exchange = [](auto& pair) { std::swap(pair.first, pair.second); };
  auto a = sample<line>(), b = sample<line>(), c = sample<line>();
  const ref::array x = read(a), y = read(b), z = read(c);
  rotate(a, b, c);
  CHECK(agrees(a, y));
  CHECK(agrees(b, z));
  CHECK(agrees(c, x));

  std::pair pair{a, b};
  exchange(pair);
  CHECK(agrees(pair.first, z));
  CHECK(agrees(pair.second, y));
}

TEST_CASE("two updates that each read the other's old value do not interfere") {
  constexpr function f = [](auto& a, auto& b) {
    const auto old = let(a);
    a = flip<0>(a) + b;
    b = flip<0>(b) - old;
    return old;
  };
  auto a = sample<line>(), b = sample<line>();
  const ref::array x = read(a), y = read(b);
  CHECK(agrees(f(a, b), x));
  CHECK(agrees(a, reversed(x) + y));
  CHECK(agrees(b, reversed(y) - x));
}

TEST_CASE("an update may read its target through a product or a reduction") {
  constexpr function f = [](auto& a, auto& b) {
    a = matmul(a, a);
    b = b - sum<0>(b) - sum<1>(b);
  };
  auto a = sample<tensor<float, 70, 70>>(), b = sample<tensor<float, 70, 70>>();
  const ref::array x = read(a), y = read(b);
  f(a, b);
  CHECK(agrees(a, ref::matmul(x, x)));
  CHECK(agrees(b, y - ref::sum(y, 0) - ref::sum(y, 1)));
}

TEST_CASE("an assignment converts to the type of its target") {
  constexpr function f = [](auto& whole, auto& filled, const auto& x) {
    whole = x * 1.5, filled = 7;
    return whole + filled;
  };
  tensor<std::int32_t, 3> whole;
  vec filled;
  CHECK(holds(f(whole, filled, vec{1, -1, 3}), {8, 6, 11}));
  CHECK(holds(whole, {1, -1, 4}));
  CHECK(holds(filled, {7, 7, 7}));
}

TEST_CASE("a copy of an argument, or a parameter taken by value, is the body's own") {
  constexpr function f = [](auto by_value, auto& named) {
    auto local = named;
    by_value += 1, local += 2;
    return by_value * local;
  };
  vec a{1, 2, 3}, b{0, 1, 2};
  CHECK(holds(f(a, b), {4, 9, 16}));
  CHECK(holds(a, {1, 2, 3}));
  CHECK(holds(b, {0, 1, 2}));
}

TEST_CASE("an update leaves the values that an expression holds") {
  constexpr function f = [](auto& x) { x += 1; };
  auto x = sample<line>();
  const ref::array before = read(x);
  const auto doubled = x * 2;
  f(x);
  CHECK(agrees(x, before + 1));
  CHECK(agrees(doubled, before * 2));
}

TEST_CASE("a failed check leaves every argument and output as it was") {
  constexpr function f = [](auto& state, const auto& ids, const auto& logits, const auto& label) {
    state.calls += 1;
    state.total = state.total + 1;
    // These indices exist only once the state has its new value.
    const auto picked = index_select<0>(state.total, ids + cast<i64>(state.calls));
    return std::pair{picked, cross_entropy(logits, label)};
  };
  running_total state{{1, 2, 3}, 0};
  tensor<float, 2> picked{-1, -1};
  tensor<float> loss = -1;
  const auto call = [&](i64 id, i64 label) {
    f.into(std::tie(picked, loss), state, tensor<i64, 2>{0, id}, vec{}, tensor<i64>(label));
  };
  CHECK(fails([&] { call(2, 0); }, {"index 3", "size 3"}));
  CHECK(fails([&] { call(0, 5); }, {"label 5", "3 classes"}));
  CHECK(holds(state.total, {1, 2, 3}));
  CHECK(holds(state.calls, {0}));
  CHECK(holds(picked, {-1, -1}));
  CHECK(holds(loss, {-1}));

  call(1, 0);
  CHECK(holds(picked, {3, 4}));
  CHECK(holds(state.calls, {1}));
}

TEST_CASE("a written argument may touch another, but not overlap it") {
  constexpr function add = [](auto& to, const auto& from) { to += from; };
  tensor<float, 6> memory{1, 2, 3, 4, 5, 6};
  view<float, 3> to(memory.data());
  CHECK(fails([&] { add(to, view<const float, 3>(to)); }, {"overlap"}));
  CHECK(fails([&] { add(to, view<const float, 3>(&memory(2))); }, {"overlap"}));
  CHECK(holds(memory, {1, 2, 3, 4, 5, 6}));
  add(to, view<const float, 3>(&memory(3)));
  CHECK(holds(memory, {5, 7, 9, 4, 5, 6}));

  strided_view<float, 3> even(memory.data(), {2});
  add(even, strided_view<const float, 3>(&memory(1), {2}));
  CHECK(holds(memory, {12, 7, 13, 4, 11, 6}));
  CHECK(fails([&] { add(even, strided_view<const float, 3>(&memory(4), {-1})); }, {"overlap"}));
}

TEST_CASE("into may overlap an argument at any offset") {
  constexpr function f = [](const auto& x) { return x * 2 + 1; };
  constexpr function g = [](const auto& x) { return flip<0>(x) - max(x); };
  for (const int shift : {-99, -17, -1, 0, 1, 16, 99, 100}) {
    INFO("shifted by ", shift);
    auto memory = sample<tensor<float, 300>>();
    const view<const float, 100> from(&memory(100));
    const view<float, 100> to(&memory(100 + shift));
    ref::array x = read(from);
    f.into(to, from);
    CHECK(agrees(to, x * 2 + 1));
    x = read(from);
    g.into(to, from);
    CHECK(agrees(to, reversed(x) - ref::max(x, 0)));
  }
}

TEST_CASE("into may feed several results back, crossed") {
  constexpr function f = [](const auto& a, const auto& b) { return std::tuple{a + b, a - b}; };
  auto a = sample<line>(), b = sample<line>();
  const ref::array x = read(a), y = read(b);
  f.into(std::tie(b, a), a, b);
  CHECK(agrees(b, x + y));
  CHECK(agrees(a, x - y));
  CHECK(fails([&] { f.into(std::tie(a, a), a, b); }, {"outputs", "overlap"}));
}

TEST_CASE("into may feed a product back to its operand") {
  constexpr function f = [](const auto& x, const auto& w) { return relu(matmul(x, w)) + x; };
  auto x = sample<tensor<float, 50, 300>>();
  const auto w = sample<tensor<float, 300, 300>>();
  const ref::array before = read(x);
  f.into(x, std::as_const(x), w);
  CHECK(agrees(x, ref::relu(ref::matmul(before, read(w))) + before));
}

TEST_CASE("into writes only the elements of a strided output") {
  constexpr function f = [](const auto& x) { return x + 10; };
  const tensor<float, 2, 2> x{{1, 2}, {3, 4}};
  tensor<float, 8> memory;
  f.into(strided_view<float, 2, 2>(&memory(1), {4, 1}), x);
  CHECK(holds(memory, {0, 11, 12, 0, 0, 13, 14, 0}));
  memory = 0;
  f.into(strided_view<float, 2, 2>(&memory(7), {-1, -5}), x);
  CHECK(holds(memory, {0, 14, 12, 0, 0, 0, 13, 11}));
}

TEST_CASE("into resizes a tensor, even one that it reads, and refuses a view of the wrong size") {
  constexpr function f = [](const auto& x) { return concat<0>(x, x + 1); };
  tensor<float, rows> x(rows(1));
  f.into(x, x);
  f.into(x, x);
  CHECK(holds(x, {0, 1, 1, 2}));

  tensor<float, 7> memory;
  CHECK(fails([&] { f.into(view<float, rows>(memory.data(), rows(7)), x); }, {"rows", "8", "7"}));
  CHECK(holds(memory, {0, 0, 0, 0, 0, 0, 0}));
}

TEST_CASE("into updates state whose old value is the output of the same call") {
  constexpr function f = [](auto& state, const auto& x) {
    const auto old = let(state);
    state = x;
    return old;
  };
  auto state = sample<line>(), x = sample<line>();
  const ref::array held = read(state), given = read(x);
  f.into(x, state, x);
  CHECK(agrees(x, held));
  CHECK(agrees(state, given));
}
