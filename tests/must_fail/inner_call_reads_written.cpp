// One body passes another the same memory twice, to be written and to be read.
// says: passed as two arguments
#include <ingot/ingot.hpp>

using namespace ingot;

constexpr function inner = [](auto written, const auto& read) {
  written += 100;
  return sum(read);
};
constexpr function outer = [](auto samples) {
  const auto same = samples;
  return inner(samples, same);
};

float call(view<float, 4> samples) { return item(outer(samples)); }
