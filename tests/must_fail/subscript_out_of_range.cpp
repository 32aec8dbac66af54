// A loop's counter runs past the end of the axis.
// says: cannot run at compile time
// shows: the_index_is_out_of_range_for_axis_0
#include <ingot/ingot.hpp>

using namespace ingot;

constexpr function total = [](const auto& x) {
  auto sum = let(x[0]);
  for (int t = 1; t <= 3; ++t) sum += x[t];
  return sum;
};

void call(const tensor<float, 3>& x) { total(x); }
