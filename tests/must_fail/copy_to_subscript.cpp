// A body copies into x[i], which is a new value.
// says: new value
#include <ingot/ingot.hpp>

using namespace ingot;

constexpr function overwrite = [](auto& x) { copy(x[0], x[1]); };

void call(tensor<float, 5, 2>& x) { overwrite(x); }
