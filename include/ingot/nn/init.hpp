// `nn::init`: random starting weights, from PyTorch's default distributions.
#pragma once

#include <ingot/nn/layers.hpp>

#include <cmath>

namespace ingot {
namespace detail::inline INGOT_DETAIL_ABI {

/// SplitMix64: the same numbers on every platform, which the standard's distributions do not
/// promise.
class random_stream {
  u64 counter_;

  static u64 mix(u64 z) {
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
  }

 public:
  explicit random_stream(u64 seed) : counter_(mix(seed)) {}

  /// Uniform in [-bound, bound).
  void fill(float* out, i64 count, float bound) {
    for (i64 i = 0; i < count; ++i) {
      const auto steps =
          static_cast<std::int32_t>(mix(counter_ += 0x9e3779b97f4a7c15) >> 40) - (1 << 23);
      out[i] = static_cast<float>(steps) * 0x1p-23F * bound;
    }
  }
};

template <i64 In, i64 Out, linear_options Options>
void initialise(nn::linear<In, Out, Options>& layer, random_stream& random) {
  const auto bound = static_cast<float>(In > 0 ? 1 / std::sqrt(static_cast<double>(In)) : 0);
  for_each_parameter([&](auto& p) { random.fill(p.data(), p.size(), bound); }, layer);
}

template <i64 Channels>
void initialise(nn::layer_norm<Channels>& layer, random_stream&) {
  layer.weight = 1, layer.bias = 0;
}

template <class X>
void initialise(X& x, random_stream& random) {
  if constexpr (is_std_array<X>) {
    for (auto& element : x) initialise(element, random);
  } else if constexpr (nested<X>) {
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      (initialise(field<I>(x), random), ...);
    }(field_indices<X>());
  }
}

}  // namespace detail::inline INGOT_DETAIL_ABI

namespace nn::inline INGOT_DETAIL_ABI {

/// Draws the weights of every layer in a model. Tensors outside any layer keep their values.
template <class Model>
void init(Model& model, std::uint64_t seed) {
  static_assert(!std::is_const_v<Model>, "ingot::nn::init: the model is const");
  detail::random_stream random(seed);
  if constexpr (detail::is_valid_argument<Model>()) detail::initialise(model, random);
}

}  // namespace nn::inline INGOT_DETAIL_ABI
}  // namespace ingot
