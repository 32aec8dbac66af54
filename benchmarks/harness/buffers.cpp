// Allocates the buffers of a workload, and fills them from its files.
#include <fstream>
#include <stdexcept>

#include "contender.hpp"

namespace bench {

float* buffers::allocate(std::span<float>& slot, std::size_t count) {
  if (slot.empty()) {
    const std::size_t lines = count * sizeof(float) / sizeof(cache_line) + 1;
    slot = {memory_.emplace_back(lines).front().values, count};
  }
  if (slot.size() != count) throw std::logic_error("two contenders differ on a buffer's size");
  return slot.data();
}

void buffers::read(const std::string& name, std::span<std::byte> to) const {
  std::ifstream file(path(name), std::ios::binary);
  if (!file.read(reinterpret_cast<char*>(to.data()), std::ssize(to)) || file.peek() != EOF)
    throw std::runtime_error("no input " + name + " has " + std::to_string(to.size()) + " bytes");
}

const float* buffers::input(const std::string& name, std::size_t count) {
  const auto [slot, is_new] = inputs_.try_emplace(name);
  const float* values = allocate(slot->second, count);
  if (is_new) read(name, std::as_writable_bytes(slot->second));
  return values;
}

float* buffers::output(std::size_t count) { return allocate(output_, count); }

}  // namespace bench
