// One body passes another the same tensor twice, and both are written.
// says: passed as two arguments
#include <ingot/ingot.hpp>

using namespace ingot;

struct counters {
  tensor<float> total;
};

constexpr function bump = [](auto& a, auto& b) { a += 1, b += 10; };
constexpr function twice = [](auto& state) { bump(state.total, state.total); };

void call(counters& state) { twice(state); }
