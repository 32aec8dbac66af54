// One state would broadcast over the whole batch.
// says: state
#include <ingot/ingot.hpp>

using namespace ingot;

void step(const nn::gru_cell<3, 5>& cell, const tensor<float, 4, 3>& x,
          const tensor<float, 1, 5>& h) {
  cell(x, h);
}
