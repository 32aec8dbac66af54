// A struct argument has a C array as a member.
// says: std::array
#include <ingot/ingot.hpp>

using namespace ingot;

struct layer {
  tensor<float, 5> bias;
  tensor<float, 5> history[2];
};

constexpr function shift = [](const auto& model, const auto& x) { return x + model.bias; };

void call(const layer& model, const tensor<float, 5>& x) { shift(model, x); }
