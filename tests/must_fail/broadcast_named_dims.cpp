// Run-time dims with different names are multiplied elementwise.
// says: broadcast
#include <ingot/ingot.hpp>

using namespace ingot;

inline constexpr auto queries = dim<"queries", 16>;
inline constexpr auto keys = dim<"keys", 16>;

void score(const tensor<float, queries, 4>& q, const tensor<float, keys, 4>& k) {
  tensor y = q * k;
}
