// The computations, built with -march=native.
#include "computations.hpp"

matrix native_unit::make_input() { return wave(); }
bool native_unit::computes_correctly(const matrix& x) { return all_agree(x); }
