// Calls the plain unit alone, or with the argument "both", each unit on a tensor from the other.
#include <cstring>

#include "units.hpp"

int main(int argc, char** argv) {
  bool correct = plain_unit::computes_correctly(plain_unit::make_input());
  if (argc > 1 && std::strcmp(argv[1], "both") == 0) {
    correct &= native_unit::computes_correctly(plain_unit::make_input());
    correct &= plain_unit::computes_correctly(native_unit::make_input());
  }
  return correct ? 0 : 1;
}
