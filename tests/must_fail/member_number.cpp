// A struct argument has a plain number as a member.
// says: tensor<float>
#include <ingot/ingot.hpp>

using namespace ingot;

struct layer {
  tensor<float, 5> bias;
  double temperature = 1;
};

constexpr function shift = [](const auto& model, const auto& x) { return x + model.bias; };

void call(const layer& model, const tensor<float, 5>& x) { shift(model, x); }
