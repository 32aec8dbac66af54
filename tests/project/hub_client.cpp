// For hub.py: prints a model's file `weights`, which the examples' client of the hub fetches.
#include <iostream>

#include "support/hub.hpp"

int main(int argc, char** argv) try {
  if (argc != 2) return 2;
  std::cout << hub::open(hub::folder_of(argv[1], {"weights"}) / "weights").rdbuf();
} catch (const std::exception& failure) {
  std::cerr << failure.what();
  return 1;
}
