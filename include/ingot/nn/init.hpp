// `nn::init`: random starting weights, from PyTorch's default distributions.
#pragma once

#include <ingot/nn/layers.hpp>
#include <ingot/nn/norm.hpp>
#include <ingot/nn/recurrent_layers.hpp>

#include <cmath>

namespace ingot {
namespace detail::inline INGOT_DETAIL_ABI {

/// SplitMix64: the same numbers on every platform, which the standard's distributions do not
/// promise. They are floats, so that a seed means one model whatever its element type.
class random_stream {
  u64 counter_;

  u64 next() { return split_mix(counter_ += 0x9e3779b97f4a7c15); }

 public:
  explicit random_stream(u64 seed) : counter_(split_mix(seed)) {}

  /// Uniform in [-bound, bound).
  template <class T>
  void fill(T* out, i64 count, float bound) {
    for (i64 i = 0; i < count; ++i) {
      const auto steps = static_cast<std::int32_t>(next() >> 40) - (1 << 23);
      out[i] = static_cast<T>(static_cast<float>(steps) * 0x1p-23F * bound);
    }
  }

  /// Mean 0 and variance 1, by Box and Muller's transform.
  template <class T>
  void fill_normal(T* out, i64 count) {
    const auto unit = [&] { return static_cast<double>(next() >> 11) * 0x1p-53; };
    for (i64 i = 0; i < count; ++i) {
      const double radius = std::sqrt(-2 * std::log(1 - unit()));
      out[i] = static_cast<T>(static_cast<float>(radius * std::cos(6.283185307179586 * unit())));
    }
  }
};

template <class Layer>
void draw_uniformly(Layer& layer, i64 fan_in, random_stream& random) {
  const auto bound =
      static_cast<float>(fan_in > 0 ? 1 / std::sqrt(static_cast<double>(fan_in)) : 0);
  for_each_parameter([&](auto& p) { random.fill(p.data(), p.size(), bound); }, layer);
}

template <i64 In, i64 Out, linear_options Options, class T>
void initialise(nn::linear<In, Out, Options, T>& layer, random_stream& random) {
  draw_uniformly(layer, In, random);
}

template <i64 In, i64 Out, i64 Kernel, conv1d_layer_options Options, class T>
void initialise(nn::conv1d<In, Out, Kernel, Options, T>& layer, random_stream& random) {
  draw_uniformly(layer, In / Options.groups * Kernel, random);
}

template <i64 In, i64 Out, pair_option Kernel, conv2d_layer_options Options, class T>
void initialise(nn::conv2d<In, Out, Kernel, Options, T>& layer, random_stream& random) {
  draw_uniformly(layer, In / Options.groups * Kernel.first * Kernel.second, random);
}

template <i64 In, i64 Out, triple_option Kernel, conv3d_layer_options Options, class T>
void initialise(nn::conv3d<In, Out, Kernel, Options, T>& layer, random_stream& random) {
  constexpr i64 taps = Kernel.depth * Kernel.plane.first * Kernel.plane.second;
  draw_uniformly(layer, In / Options.groups * taps, random);
}

/// PyTorch takes the weight's second axis for the inputs here too, though it holds the outputs.
template <i64 In, i64 Out, i64 Kernel, conv_transpose1d_layer_options Options, class T>
void initialise(nn::conv_transpose1d<In, Out, Kernel, Options, T>& layer, random_stream& random) {
  draw_uniformly(layer, Out / Options.groups * Kernel, random);
}

template <i64 In, i64 Out, pair_option Kernel, conv_transpose2d_layer_options Options, class T>
void initialise(nn::conv_transpose2d<In, Out, Kernel, Options, T>& layer, random_stream& random) {
  draw_uniformly(layer, Out / Options.groups * Kernel.first * Kernel.second, random);
}

template <i64 Slopes, prelu_options Options, class T>
void initialise(nn::prelu<Slopes, Options, T>& layer, random_stream&) {
  layer = {};
}

template <i64 In, i64 Hidden, class T>
void initialise(nn::lstm_cell<In, Hidden, T>& layer, random_stream& random) {
  draw_uniformly(layer, Hidden, random);
}

template <i64 In, i64 Hidden, class T>
void initialise(nn::gru_cell<In, Hidden, T>& layer, random_stream& random) {
  draw_uniformly(layer, Hidden, random);
}

template <i64 Count, i64 Channels, class T>
void initialise(nn::embedding<Count, Channels, T>& layer, random_stream& random) {
  random.fill_normal(layer.weight.data(), layer.weight.size());
}

template <i64 Channels, layer_norm_options Options, class T>
void initialise(nn::layer_norm<Channels, Options, T>& layer, random_stream&) {
  layer = {};
}

template <i64 Channels, rms_norm_options Options, class T>
void initialise(nn::rms_norm<Channels, Options, T>& layer, random_stream&) {
  layer = {};
}

template <i64 Groups, i64 Channels, group_norm_options Options, class T>
void initialise(nn::group_norm<Groups, Channels, Options, T>& layer, random_stream&) {
  layer = {};
}

template <i64 Channels, instance_norm_options Options, class T>
void initialise(nn::instance_norm<Channels, Options, T>& layer, random_stream&) {
  layer = {};
}

template <i64 Channels, batch_norm_options Options, class T>
void initialise(nn::batch_norm<Channels, Options, T>& layer, random_stream&) {
  layer = {};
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
