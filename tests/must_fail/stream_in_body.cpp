// A body puts a value in a stream.
// says: write print(
#include <ingot/ingot.hpp>

#include <iostream>

using namespace ingot;

constexpr function twice = [](const auto& x) {
  std::cout << x << std::endl;
  return x * 2;
};

void call(const tensor<float, 3>& x) { twice(x); }
