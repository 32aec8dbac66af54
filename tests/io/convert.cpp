// For exchange.py: loads one file and saves it as another. A .npy holds only the float32 tensor.
#include "io/every_type.hpp"

int main(int argc, char** argv) try {
  if (argc != 3) return 2;
  every_type model;
  const auto is_npy = [](std::string_view path) { return path.ends_with(".npy"); };
  if (is_npy(argv[1])) ingot::load(model.f32, argv[1]);
  else ingot::load(model, argv[1]);
  if (is_npy(argv[2])) ingot::save(model.f32, argv[2]);
  else ingot::save(model, argv[2]);

  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);)
    if (line.starts_with("VmHWM:")) std::puts(line.c_str());
} catch (const ingot::error& failure) {
  std::fputs(failure.what(), stderr);
  return 1;
}
