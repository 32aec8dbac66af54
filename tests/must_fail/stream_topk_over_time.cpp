// The largest samples of a signal are not known until it ends.
// says: a sort runs along time
#include <ingot/ingot.hpp>

using namespace ingot;

struct below_peak {
  constexpr auto operator()(const auto& x) const { return x - std::get<0>(topk<1>(x)); }
};

void call(const tensor<float, 1, dim<"frames">>& x) { stream(below_peak{}, x); }
