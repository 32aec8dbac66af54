// Functions that call functions: inlined, or as barriers that are compiled once and recomputed.
#include "support/allocations.hpp"
#include "support/guarded.hpp"

using namespace ingot;
using namespace support;

namespace {

struct block {
  nn::linear<32, 128> up;
  nn::linear<128, 32> down;
};
using stack_of_blocks = std::array<block, 12>;
using activations = tensor<float, 256, 32>;

constexpr auto residual = [](const auto& b, const auto& x) { return x + b.down(tanh(b.up(x))); };

/// One step of gradient descent on twelve blocks.
template <class Function>
constexpr function descend = [](auto& blocks, const auto& x) {
  auto h = let(x);
  for (const block& b : blocks) h = Function{}(b, h);
  const auto loss = mean(h * h);
  const auto g = grad(loss, blocks);
  for_each_parameter([&](auto& p) { p -= g[p]; }, blocks);
  return loss;
};

using inlined = decltype(function{residual});
using barrier = decltype(function{residual, precompile, named<"block">});
using two_barriers = decltype(function{residual, precompile, precompile_backward});

int occurrences(const std::string& text, const std::string& word) {
  int count = 0;
  for (auto at = text.find(word); at != std::string::npos; at = text.find(word, at + 1)) ++count;
  return count;
}

constexpr function cubed{[](const auto& x) { return x * x * x; }, precompile, precompile_backward};

}  // namespace

TEST_CASE("twelve barriers have one body, half the workspace, and the same gradients") {
  stack_of_blocks start;
  nn::init(start, 0);
  const auto x = sample<activations>();
  stack_of_blocks expected = start;
  const auto loss = descend<inlined>(expected, x);
  constexpr auto inlined_bytes =
      descend<inlined>.stats<stack_of_blocks, const activations>().workspace_bytes;

  const auto check = [&](auto compiled) {
    stack_of_blocks blocks = start;
    tensor<float> got;
    CHECK(allocations_in([&] { compiled.into(got, blocks, x); }) == 0);
    CHECK(agrees(got, read(loss), 1e-6));
    for_each_parameter([](const auto& a, const auto& b) { CHECK(agrees(a, read(b), 1e-6)); },
                       blocks, expected);
    CHECK(2 * compiled.stats().workspace_bytes <= inlined_bytes);
  };
  auto checkpointed = prepare(descend<barrier>, start, x);
  check(checkpointed);
  check(prepare(descend<two_barriers>, start, x));

  const std::string text = explain(checkpointed);
  CHECK(occurrences(text, ": call block") == 12);
  CHECK(occurrences(text, "block, kernels") == 1);
}

TEST_CASE("a barrier is not fused into its caller, but a named function is") {
  static constexpr auto body = [](const auto& x) { return exp(x) + 1; };
  static constexpr function fused{body, named<"fused">};
  static constexpr function apart{body, precompile};
  constexpr auto kernels = [](auto f) {
    return function{f}.template stats<tensor<float, 99>>().kernels;
  };
  static_assert(kernels([](const auto& x) { return fused(x * 2) * 3; }) == 1);
  static_assert(kernels([](const auto& x) { return apart(x * 2) * 3; }) == 3);
  static_assert(kernels([](const auto& x) { return apart(apart(x)); }) == 2);
  CHECK(holds(function{[](const auto& x) { return fused(apart(x * 0)); }}(tensor<float>(5)),
              {std::exp(2) + 1}, 1e-6));
}

TEST_CASE("barriers nest, and have gradients of any order") {
  static constexpr function ninth{[](const auto& x) { return cubed(cubed(x)); }, precompile};
  constexpr function f = [](const auto& x) {
    const auto first = grad(sum(ninth(x)), x), second = grad(sum(first), x);
    return std::tuple{first, second};
  };
  const auto got = guarded(f, tensor<double, 2>{1, 2});
  CHECK(holds(got[0], {9, 9 * 256}));
  CHECK(holds(got[1], {72, 72 * 128}));
}

TEST_CASE("a barrier takes run-time sizes, numbers and literals, and may have results to spare") {
  static constexpr function parts{[](const auto& x, const auto& scale) {
                                    return std::tuple{flatten(x) * scale, concat<0>(x, x),
                                                      sum(x) * tensor<float, 2>{1, -1}};
                                  },
                                  precompile};
  constexpr function f = [](const auto& x) {
    const auto [flat, unused, totals] = parts(slice<1, 1, none>(x), 2);
    return std::tuple{flat, totals + tensor<float, 2>{3, 4}, grad(sum(flat * flat), x)};
  };
  auto compiled = prepare(f, matrix<float>(rows(1), cols(1)));
  for (const int size : {2, 19, 1, 70}) {
    const auto x = sample<matrix<float>>(rows(3), cols(size));
    const auto rest = ref::window(read(x), 1, 1, size - 1);
    const auto got = guarded(compiled, x);
    CHECK(agrees(got[0], ref::flat(rest) * 2));
    CHECK(holds(got[1], {ref::sum(rest).values[0] + 3, 4 - ref::sum(rest).values[0]}));
    CHECK(agrees(got[2], ref::concat({{3, 1}, {0, 0, 0}}, rest * 8, 1)));
  }
}

TEST_CASE("a barrier updates its arguments, and an error in one leaves them all as they were") {
  static constexpr function append{[](auto& cache, const auto& x, const auto& position) {
                                     cache = update<0>(cache, position, x);
                                     return attention(x, cache, cache, query_offset(position));
                                   },
                                   precompile};
  constexpr function f = [](auto& calls, auto& cache, const auto& x, const auto& position) {
    calls += 1;
    append(cache, x, position);
    return append(cache, x * 0, position + 1);
  };
  tensor<int> calls;
  tensor<float, 3, 1> cache{{9}, {9}, {qnan}};
  const tensor<float, 1, 1> x{{4}};
  CHECK(holds(f(calls, cache, x, 0), {2}));
  CHECK(fails([&] { f(calls, cache, x, 2); }, {"index 3"}));
  CHECK(holds(cache, {4, 0, qnan}));
  CHECK(calls() == 1);
}

TEST_CASE("barriers update their caches where they lie, once every layer's position is checked") {
  static constexpr function append{[](auto& cache, const auto& x, const auto& position) {
                                     cache = update<0>(cache, position, x);
                                     return narrow<0, 1>(cache, position - 1) + x;
                                   },
                                   precompile};
  constexpr function f = [](auto& first, auto& second, const auto& x, const auto& position) {
    return append(second, append(first, x, position), position);
  };
  tensor<float, 1000, 1> first;
  tensor<float, 500, 1> second;
  const tensor<float, 1, 1> x{{4}};
  first(6, 0) = 1, second(6, 0) = 10;
  auto compiled = prepare(f, first, second, x, 7);
  CHECK(compiled.stats().workspace_bytes < 2000);
  CHECK(holds(compiled(first, second, x, 7), {15}));
  CHECK((first(7, 0) == 4 && second(7, 0) == 5));
  CHECK(fails([&] { compiled(first, second, x, 700); }, {"700"}));
  CHECK(first(700, 0) == 0);
}

TEST_CASE("a barrier reads the old values of what it updates through another argument") {
  static constexpr function mix{[](auto& state, const auto& old) {
                                  state = state + 1;
                                  return contiguous(cumsum<0>(state)) * flip<0>(old);
                                },
                                precompile};
  constexpr function f = [](auto& state) {
    auto old = let(state);
    return mix(state, old);
  };
  tensor<float, 2> state{1, 2};
  CHECK(holds(f(state), {4, 5}));
  CHECK(holds(state, {2, 3}));
}

TEST_CASE("frozen weights are folded inside a barrier, for each call of it") {
  struct model {
    std::array<nn::linear<40, 40>, 2> layers;
    [[no_unique_address]] decltype(function{
        [](const auto& layer, const auto& x) { return linear(x, exp(layer.weight)); },
        precompile}) apply;
  };
  constexpr function f = [](const auto& m, const auto& x) {
    return m.apply(m.layers[1], m.apply(m.layers[0], x));
  };
  model m;
  nn::init(m, 1);
  const auto x = sample<tensor<float, 30, 40>>();
  auto compiled = prepare(f, frozen(m), x);
  const auto weight = [&](std::size_t i) {
    return ref::map(read(m.layers.at(i).weight), std::exp);
  };
  CHECK(agrees(decltype(compiled)(compiled)(x),
               ref::linear(ref::linear(read(x), weight(0)), weight(1)), 1e-4));
  CHECK(compiled.stats().flops == 2 * 2 * 30 * 40 * 40);
}

TEST_CASE("a function's gradients are those of its own parameters, however it is called") {
  static constexpr function by_first = [](const auto& x, const auto& w) {
    return grad(sum(x * w), x);
  };
  constexpr function outer = [](const auto& a) { return by_first(a, a * 2); };
  CHECK(holds(outer(tensor<float>(3)), {6}));
}

TEST_CASE("a call takes a query offset that a kernel computes") {
  static constexpr function attend{[](const auto& q, const auto& cache, const auto& position) {
                                     return attention(q, cache, cache, query_offset(position));
                                   },
                                   precompile};
  static constexpr function passed_on = [](const auto& q, const auto& cache, const auto& position) {
    return attend(q, cache, position);
  };
  constexpr function f = [](const auto& q, const auto& cache, const auto& half_way) {
    return passed_on(q, cache, half_way * 2);
  };
  CHECK(holds(f(tensor<float, 1, 1>(), tensor<float, 4, 1>{{1}, {2}, {6}, {qnan}}, 1), {3}, 1e-6));
}
