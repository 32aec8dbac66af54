// The other cases with their mistakes mended, which shows that only the mistakes stop them.
#include <ingot/ingot.hpp>
#include <array>

using namespace ingot;

inline constexpr auto queries = dim<"queries", 16>;

void eager(const tensor<float, 32, 100>& x, const tensor<float, 10, 100>& weight,
           const tensor<float, 100>& bias, const tensor<float, queries, 4>& q,
           tensor<float, 7, 7>& square, view<float, 4> samples) {
  tensor product = relu(matmul(x, transpose(weight)));
  tensor shifted = sum<0>(exp(x - bias) / 3);
  tensor scores = q * q;
  tensor image = reshape<10, 10>(bias);
  tensor centre = mean<-2>(x);
  square = transpose(square);
  tensor<float, 4> gain{1, 2, 3, 4};
  samples = gain * 2;
}

struct layer {
  tensor<float, 5> bias;
  tensor<float> temperature;
  std::array<tensor<float, 5>, 2> history;
  constexpr auto operator()(const auto& x) const { return x + bias; }
};

constexpr function step = [](const auto& model, auto& w, const auto& x) {
  auto y = let(model(x));
  y = where(max(x) > 1, y / 2, y);
  auto slope = grad(mean(w * y), w);
  w = w * 0.99f;
  return slope;
};

void call(const layer& model, tensor<float, 5>& w, const tensor<float, 5>& x) { step(model, w, x); }

tensor<float, 5> offsets;
constexpr wildcard<0> a;

constexpr function decay{[](auto& w) { w = w * 0.99f; }, precompile};
constexpr function shift{
    [](const auto& x, const auto& bias) { return x + bias; },
    backward([](const auto& dy, const auto&, const auto&) { return std::tuple(dy, sum<0>(dy)); })};

program<tensor<float, 5>(view<const float, 3, 5>)> make(const tensor<float, 3, 5>& example) {
  const tensor<float, 5> gain;
  const auto body = [gain](const auto& x) {
    auto w = let(gain + offsets);
    decay(w);
    return grad(sum(relu(shift(x, w))), w);
  };
  return prepare(function{body, allow_implicit,
                          with_rules(rules(rule(a * constant<2>, a + a),
                                           rule(relu(a), where(a > constant<0>, a, constant<0>))))},
                 example);
}
