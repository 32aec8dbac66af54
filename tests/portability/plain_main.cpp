// Checks that a plain build picks the instruction set given as argument, and is right on it.
#include <cstdio>
#include <cstdlib>

#include "support/isa.hpp"
#include "units.hpp"

int main(int argc, char** argv) {
  const char* cap = std::getenv("INGOT_ISA");
  const std::string_view expected = argc > 1 ? argv[1] : support::expected_isa(cap);
  const std::string_view chosen = plain_unit::isa();
  std::printf("ingot chose %.*s; expected %.*s\n", static_cast<int>(chosen.size()), chosen.data(),
              static_cast<int>(expected.size()), expected.data());
  return plain_unit::computes_correctly(plain_unit::make_input()) && chosen == expected ? 0 : 1;
}
