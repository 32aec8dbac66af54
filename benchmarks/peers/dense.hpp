// A layer in Eigen's fixed-size matrices.
#pragma once

#include "eigen.hpp"

namespace bench {

template <int Size>
using vector = Eigen::Vector<float, Size>;

template <int Size>
vector<Size> read(buffers& memory, const std::string& name) {
  return vector<Size>::Map(memory.input(name, Size));
}

template <int In, int Out, int Order, bool Lazy>
struct dense {
  dense(buffers& memory, const std::string& layer, const std::string& suffix = "")
      : weight(matrix<Out, In>::Map(memory.input(layer + ".weight" + suffix, Out * In))),
        bias(read<Out>(memory, layer + ".bias" + suffix)) {}

  vector<Out> operator()(const auto& x) const {
    if constexpr (Lazy) {
      return weight.lazyProduct(x) + bias;
    } else {
      vector<Out> y = bias;
      y.noalias() += weight * x;
      return y;
    }
  }

  Eigen::Matrix<float, Out, In, Order> weight;
  vector<Out> bias;
};

}  // namespace bench
