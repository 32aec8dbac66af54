// Compiled twice, with NEIGHBOUR as the name of the function.
#include "neighbour.hpp"

#include <ingot/ingot.hpp>

#ifndef NEIGHBOUR
#define NEIGHBOUR plain
#endif

float NEIGHBOUR(const samples& x, int index) {
  return item(maximum(max(x), ingot::maximum(ingot::full<float, 1>(x.at(index)), -1)));
}
