// Reads what record_layers.py saw PyTorch do, and compares models tensor by tensor.
#pragma once

#include <ingot/io.hpp>
#include <vector>

#include "support/compare.hpp"

namespace support {

template <class X>
X recorded(const std::string& prefix, const std::vector<std::string>& ignore = {}) {
  X x;
  ingot::load(x, "nn/expected.safetensors", {.prefix = prefix, .ignore = ignore});
  return x;
}

template <class Model>
void check_same(const Model& got, const Model& expected, double tolerance) {
  std::vector<ref::array> wanted;
  ingot::for_each_tensor([&](std::string_view, const auto& x) { wanted.push_back(read(x)); },
                         expected);
  std::size_t next = 0;
  ingot::for_each_tensor(
      [&](std::string_view name, const auto& x) {
        CHECK_MESSAGE(agrees(x, wanted[next++], tolerance), std::string(name));
      },
      got);
}

}  // namespace support
