// Allocates and fills the buffers of a workload.
#include <random>
#include <stdexcept>

#include "contender.hpp"

namespace bench {

std::span<float> buffers::allocate(std::span<float>& slot, std::size_t count) {
  if (slot.empty()) {
    const std::size_t lines = count * sizeof(float) / sizeof(cache_line) + 1;
    slot = {memory_.emplace_back(lines).front().values, count};
  }
  if (slot.size() != count) throw std::logic_error("two contenders differ on a buffer's size");
  return slot;
}

const float* buffers::input(std::size_t index, std::size_t count, float scale) {
  if (index >= inputs_.size()) inputs_.resize(index + 1);
  const bool is_new = inputs_[index].empty();
  const std::span<float> values = allocate(inputs_[index], count);
  if (is_new) {
    std::mt19937 random(index);
    for (float& value : values) value = std::uniform_real_distribution(-scale, scale)(random);
  }
  return values.data();
}

float* buffers::output(std::size_t count) { return allocate(output_, count).data(); }

}  // namespace bench
