// The loss was computed outside the body, so it reaches no parameter.
// says: does not depend on any parameter
#include <ingot/ingot.hpp>

using namespace ingot;

using model = nn::linear<4, 1>;

constexpr function step = [](auto& m, auto& opt, const auto& loss) { opt.step(m, loss); };

void call(model& m, optim::sgd<model>& opt, const tensor<float>& loss) { step(m, opt, loss); }
