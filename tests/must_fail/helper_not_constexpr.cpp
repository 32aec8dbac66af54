// A function's body calls a model whose operator() is not constexpr.
// explains: constexpr
#include <ingot/ingot.hpp>

using namespace ingot;

struct scaler {
  tensor<float, 5> gain;
  auto operator()(const auto& x) const { return x * gain; }
};

constexpr function forward = [](const auto& model, const auto& x) { return model(x); };

void call(const scaler& model, const tensor<float, 5>& x) { forward(model, x); }
