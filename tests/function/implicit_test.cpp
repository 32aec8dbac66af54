// Tensors that a body reaches without being passed them: globals and captures.
#include "support/allocations.hpp"
#include "support/guarded.hpp"

using namespace ingot;
using namespace support;

namespace {

tensor<float, 3> gain{1, 10, 100};
tensor<float, rows> growing(rows(2));
nn::linear<3, 2> global_layer;

constexpr function amplify{[](const auto& x) { return x * gain; }, allow_implicit, precompile};

const tensor<float, 3> input{1, 2, 3};

}  // namespace

TEST_CASE("a global is read afresh on every call, of a function or of a program") {
  constexpr function f{[](const auto& x) { return x * gain + sum(growing); }, allow_implicit};
  gain = tensor<float, 3>{1, 10, 100};
  auto compiled = prepare(f, input);
  CHECK(holds(compiled(input), {1, 20, 300}));

  gain(0) = 5;
  growing.resize(rows(1000));
  growing = 1;
  CHECK(holds(compiled(input), {1005, 1020, 1300}));
  CHECK(holds(f(input), {1005, 1020, 1300}));
  tensor<float, 3> out;
  CHECK(allocations_in([&] { compiled.into(out, input); }) == 0);
}

TEST_CASE("a tensor that is reached twice, or through a call, is one input with one gradient") {
  constexpr function f{[](const auto& x) { return grad(sum(amplify(x * gain) + gain), gain); },
                       allow_implicit};
  gain = tensor<float, 3>{1, 10, 100};
  CHECK(holds(f(input), {3, 41, 601}));  // 2 x gain + 1
}

TEST_CASE("a global model gets its gradients") {
  constexpr function f{[](const auto& x) {
                         const auto g = grad(sum(global_layer(x)), global_layer);
                         return std::pair{g[global_layer.weight], g[global_layer.bias]};
                       },
                       allow_implicit};
  CHECK(holds(f(input).first, {1, 2, 3, 1, 2, 3}));
  CHECK(holds(f(input).second, {1, 1}));
}

TEST_CASE("captures belong to their closure, wherever it is copied to") {
  const auto shifted_by = [](const tensor<float, 3>& offset, const tensor<double>& scale) {
    return function{[offset, scale](const auto& x) { return (x + offset) * scale; }, allow_implicit,
                    precompile};
  };
  const auto first = shifted_by({1, 1, 1}, 1), second = shifted_by({0, 0, 7}, 2);
  CHECK(holds(first(input), {2, 3, 4}));
  CHECK(holds(second(input), {2, 4, 20}));

  auto compiled = prepare(shifted_by({1, 2, 3}, 3), input);
  CHECK(holds(decltype(compiled)(compiled)(input), {6, 12, 18}));

  const function both{[first, second](const auto& x) { return second(first(x)); }, allow_implicit};
  CHECK(holds(both(input), {4, 6, 22}));
}

TEST_CASE("a captured view is read through, strides and all") {
  float pixels[] = {1, 0, 2, 0, 3, 0};
  const strided_view<const float, 3> every_other(pixels, {2});
  const function f{[every_other](const auto& x) { return x * every_other; }, allow_implicit,
                   precompile};
  const function outer{[f](const auto& x) { return f(x) + 1; }, allow_implicit};
  pixels[4] = 10;
  CHECK(holds(outer(input), {2, 5, 31}));
}

TEST_CASE("a body may not write to a tensor that it also reaches implicitly") {
  constexpr function f{[](auto& x) { x = flip<0>(gain); }, allow_implicit};
  gain = input;
  CHECK(fails([&] { f(gain); }, {"overlaps"}));
  CHECK(holds(gain, {1, 2, 3}));
}

TEST_CASE("calls and gradients may depend on no argument") {
  static constexpr function doubled = [](const auto& x) { return x * 2; };
  constexpr function f{[](const auto& x) {
                         const auto decay = grad(sum(gain * gain), gain);
                         return x + doubled(gain) + decay;
                       },
                       allow_implicit};
  gain = input;
  CHECK(holds(f(input), {5, 10, 15}));
}

// Inline variables, whose addresses g++ is slow to compare under UBSan.
inline tensor<float, 2> first_inline{1, 2}, second_inline{10, 20};

TEST_CASE("inline variables are told apart, and each is one input however often it is reached") {
  constexpr function f{[](const auto& x) {
                         return grad(sum(x * first_inline * second_inline * first_inline),
                                     first_inline);
                       },
                       allow_implicit};
  CHECK(holds(f(tensor<float, 2>{1, 3}), {20, 240}));
}
