// The main function of every doctest program, which skips if INGOT_ISA names a set this CPU lacks.
#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <cstdio>
#include <cstdlib>

#include "support/isa.hpp"

int main(int argc, char** argv) {
  if (const char* isa = std::getenv("INGOT_ISA"); isa != nullptr && support::cpu_lacks(isa)) {
    constexpr int skipped = 77;  // as Meson reads an exit status
    std::printf("this CPU lacks %s\n", isa);
    return skipped;
  }
  return doctest::Context(argc, argv).run();
}
