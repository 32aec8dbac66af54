// A body assigns to a slice, as if it were a view of the state.
// says: new value
#include <ingot/ingot.hpp>

using namespace ingot;

constexpr function overwrite = [](auto& state, const auto& part) { slice<0, 0, 2>(state) = part; };

void call(tensor<float, 5>& state, const tensor<float, 2>& part) { overwrite(state, part); }
