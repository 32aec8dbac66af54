// A struct argument has a std::vector as a member.
// says: std::array
#include <ingot/ingot.hpp>
#include <vector>

using namespace ingot;

struct layer {
  tensor<float, 5> bias;
  std::vector<tensor<float, 5>> history;
};

constexpr function shift = [](const auto& model, const auto& x) { return x + model.bias; };

void call(const layer& model, const tensor<float, 5>& x) { shift(model, x); }
