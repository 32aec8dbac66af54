// The model is taken by value, so its step would be lost.
// says: changes a copy of the model
#include <ingot/ingot.hpp>

using namespace ingot;

using model = nn::linear<4, 1>;

constexpr function step = [](auto m, auto& opt, const auto& x) { opt.step(m, sum(m(x))); };

void call(model& m, optim::sgd<model>& opt, const tensor<float, 4>& x) { step(m, opt, x); }
