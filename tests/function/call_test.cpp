// Calling a function: its arguments, its results, what its body may hold, and its statistics.
#include <thread>

#include "support/guarded.hpp"

using namespace ingot;
using namespace support;

namespace {

using vec = tensor<float, 3>;

struct affine {
  vec scale;
  tensor<float> shift;
};

struct nest {
  std::array<affine, 2> steps;
  std::tuple<vec, std::pair<vec, tensor<std::int32_t, 3>>> extra;
  static constexpr int repeats = 2;
};

struct window {
  view<const float, 3> from;
  view<float, 3> to;
};

constexpr function twice = [](const auto& x) { return x * 2; };
constexpr function scaled = [](const auto& x, const auto& k) { return x * k; };

}  // namespace

TEST_CASE("tensors, views, strided views and expressions are all arguments") {
  const vec x{1, 2, 3};
  const float memory[] = {1, 2, 3, 4, 5};
  static_assert(std::same_as<decltype(twice(x)), vec>);
  CHECK(holds(twice(x), {2, 4, 6}));
  CHECK(holds(twice(vec{4, 5, 6}), {8, 10, 12}));
  CHECK(holds(twice(view<const float, 3>(memory + 1)), {4, 6, 8}));
  CHECK(holds(twice(strided_view<const float, 3>(memory + 4, {-2})), {10, 6, 2}));
  CHECK(holds(twice(x + 1), {4, 6, 8}));
}

TEST_CASE("a number is a run-time input that promotes like a number") {
  const vec x{1, 2, 3};
  static_assert(std::same_as<decltype(scaled(x, 0.5)), vec>);
  CHECK(holds(scaled(x, 0.5), {0.5, 1, 1.5}));
  CHECK(holds(scaled(x, -2.0), {-2, -4, -6}));
  CHECK(holds(scaled(x, std::size_t{3}), {3, 6, 9}));
  CHECK(holds(scaled(2, 3.5F), {7}));
}

TEST_CASE("arguments nest in structs, arrays, tuples and pairs") {
  constexpr function f = [](const auto& n, const auto& x) {
    auto h = let(x);
    for (int i = 0; i < n.repeats; ++i)
      for (const auto& step : n.steps) h = h * step.scale + step.shift;
    const auto& [first, rest] = n.extra;
    return h + first * rest.first + rest.second;
  };
  nest n;
  n.steps = {affine{{1, 2, 3}, 1}, affine{{1, 1, -1}, 0.5F}};
  n.extra = {vec{1, 2, 3}, {vec{10, 10, 10}, {100, 200, 300}}};
  CHECK(holds(f(n, vec{1, 1, 1}), {114, 228.5, 340}));
}

TEST_CASE("a struct may hold views, and the body writes through them") {
  constexpr function f = [](auto& w) { w.to = w.from + w.to; };
  const float from[] = {1, 2, 3};
  float to[] = {10, 20, 30};
  window w{view<const float, 3>(from), view<float, 3>(to)};
  f(w);
  CHECK(holds(w.to, {11, 22, 33}));
}

TEST_CASE("results nest in tuples, pairs and arrays") {
  constexpr function f = [](const auto& x) {
    return std::tuple{sum(x), std::pair{x > 1, std::array{x + 1, x + 2}}};
  };
  const auto [total, rest] = f(vec{1, 2, 3});
  static_assert(std::same_as<decltype(rest), const std::pair<tensor<bool, 3>, std::array<vec, 2>>>);
  CHECK(holds(total, {6}));
  CHECK(holds(rest.first, {0, 1, 1}));
  CHECK(holds(rest.second[0], {2, 3, 4}));
  CHECK(holds(rest.second[1], {3, 4, 5}));
}

TEST_CASE("results are fresh, even an argument or one value returned twice") {
  constexpr function f = [](const auto& x, const auto&) { return std::tuple{x, x * 2, x * 2}; };
  auto x = sample<tensor<float, 100>>();
  const ref::array before = read(x);
  auto [same, first, second] = f(x, vec{});
  x = 0, first = 0;
  CHECK(agrees(same, before));
  CHECK(agrees(second, before * 2));
}

TEST_CASE("each constant selects its own graph") {
  constexpr function f = [](const auto& x, auto axis, auto negated) {
    if constexpr (negated.value) return -sum<axis.value>(x);
    else return sum<axis.value>(x);
  };
  const tensor<float, 2, 3> x{{1, 2, 3}, {4, 5, 6}};
  CHECK(holds(f(x, constant<0>, constant<false>), {5, 7, 9}));
  CHECK(holds(f(x, constant<1>, constant<true>), {-6, -15}));
}

TEST_CASE("a body may hold literals and local tensors") {
  constexpr function f = [](const auto& x) {
    const tensor<float, 2, 3> weight{{1, 0, -1}, {0.5F, 2, 0}};
    tensor<float, 2> total;
    total += matmul(weight, x);
    return std::tuple{total, index_select<0>(x, tensor<i64, 2>{2, 0}), tensor<half, 2>{1.5, -2}};
  };
  const auto [total, picked, literal] = f(vec{1, 2, 4});
  CHECK(holds(total, {-3, 4.5}));
  CHECK(holds(picked, {4, 1}));
  CHECK(holds(literal, {1.5, -2}));
}

TEST_CASE("a function needs no argument") {
  constexpr function f = [] { return arange<float, 4>() * 2 + 1; };
  CHECK(holds(f(), {1, 3, 5, 7}));
}

TEST_CASE("functions call functions, which may update their arguments") {
  static constexpr function bump = [](auto& x) { x += 1; };
  static constexpr function both = [](const auto& a) { return std::pair{twice(a.scale), a.shift}; };
  constexpr function f = [](auto& x, auto& a) {
    bump(x), bump(x), bump(a.shift);
    const auto [doubled, shift] = both(a);
    return scaled(twice(x), 3) + doubled + shift;
  };
  vec x{1, 2, 3};
  affine a{{100, 200, 300}, 0.5F};
  CHECK(holds(f(x, a), {219.5, 425.5, 631.5}));
  CHECK(holds(x, {3, 4, 5}));
  CHECK(holds(a.shift, {1.5}));
}

TEST_CASE("a long loop whose steps each read the last three times stays small") {
  constexpr function f = [](const auto& start) {
    auto h = let(start);
    for (int i = 0; i < 128; ++i) h = h * 0.5F + maximum(h, 0) * 0.5F + 1;
    return h;
  };
  CHECK(holds(f(vec{1, 2, 3}), {129, 130, 131}));
}

TEST_CASE("one body takes more tensors than a kernel has registers") {
  constexpr function f = [](const auto& parts) {
    auto total = let(parts[0]);
    for (std::size_t i = 1; i < parts.size(); ++i) total = total + parts[i];
    return total;
  };
  std::array<vec, 70> parts;
  for (int i = 0; i < 70; ++i) parts[i] = vec{1, i, i * i};
  CHECK(holds(f(parts), {70, 2415, 111895}));
}

TEST_CASE("many threads call one function at once") {
  static constexpr function f = [](const auto& x) { return sum<1>(contiguous(x * 2)); };
  std::array<matrix<float>, 4> inputs;
  std::array<tensor<float, rows>, 4> outputs;
  std::array<std::thread, 4> threads;
  for (int t = 0; t < 4; ++t) {
    inputs[t] = sample<matrix<float>>(rows(20 + t), cols(300));
    threads[t] = std::thread([&, t] {
      for (int i = 0; i < 200; ++i) outputs[t] = f(std::as_const(inputs[t]));
    });
  }
  for (int t = 0; t < 4; ++t) {
    threads[t].join();
    CHECK(agrees(outputs[t], ref::sum(read(inputs[t]) * 2, 1)));
  }
}

TEST_CASE("statistics are constants, and show what fuses") {
  using wide = tensor<float, 128, 768>;
  using row = tensor<float, 768>;
  constexpr function chain = [](const auto& x) { return sum<1>(exp(flip<1>(transpose(x))) * 2); };
  constexpr function normalise = [](const auto& x) { return softmax(x * 0.5F); };
  constexpr function norm = [](const auto& x, const auto& w) { return layer_norm(x, w, w); };
  constexpr function dense = [](const auto& x, const auto& w) { return relu(linear(x, w)) * 2; };
  constexpr function apart = [](const auto& x) { return contiguous(x * 2) + 1; };

  constexpr statistics fused = chain.stats<wide>(), split = apart.stats<wide>();
  CHECK(fused.kernels == 1);
  CHECK(fused.workspace_bytes == 0);
  CHECK(split.kernels == 2);
  CHECK(split.workspace_bytes >= 128 * 768 * 4);
  CHECK(normalise.stats<wide>().kernels == 1);
  CHECK(norm.stats<wide, row>().kernels == 1);

  constexpr statistics product = dense.stats<wide, wide>();
  CHECK(product.kernels == 1);
  CHECK(product.flops >= 2 * 128 * 128 * 768);
  CHECK(product.flops < 2 * 128 * 128 * 780);
}

TEST_CASE("buffers whose lifetimes have ended are used again") {
  constexpr function f = [](const auto& x) {
    auto h = let(x);
    for (int i = 0; i < 8; ++i) h = contiguous(flip<0>(h) + 1);
    return h * 2;
  };
  CHECK(f.stats<tensor<float, 1024>>().workspace_bytes <= 2 * 4096);
  const auto x = sample<tensor<float, 1024>>();
  CHECK(agrees(f(x), (read(x) + 8) * 2));
}
