// Linked into each test of backend/, so that a run for one instruction set cannot test another.
#include <doctest/doctest.h>

#include <cstdlib>
#include <ingot/ingot.hpp>
#include <ostream>

#include "support/isa.hpp"

TEST_CASE("the instruction set in use is the best that the CPU and INGOT_ISA allow") {
  CHECK(ingot::cpu_isa() == support::expected_isa(std::getenv("INGOT_ISA")));
}
