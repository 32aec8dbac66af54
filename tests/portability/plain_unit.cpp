// The computations, built for any x86-64 CPU.
#include "computations.hpp"

matrix plain_unit::make_input() { return wave(); }
bool plain_unit::computes_correctly(const matrix& x) { return all_agree(x); }
std::string_view plain_unit::isa() { return ingot::cpu_isa(); }
