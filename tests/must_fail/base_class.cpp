// A struct argument has a base class.
// says: base class
#include <ingot/ingot.hpp>

using namespace ingot;

struct biased {
  tensor<float, 5> bias;
};

struct layer : biased {
  tensor<float, 5> gain;
};

constexpr function shift = [](const auto& model, const auto& x) { return x + model.bias; };

void call(const layer& model, const tensor<float, 5>& x) { shift(model, x); }
