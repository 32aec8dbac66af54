// A Python module with one fused op, for PyTorch, TensorFlow and NumPy.
#include <ingot/python.hpp>

using namespace ingot;

inline constexpr auto batch = dim<"batch">;
inline constexpr auto channels = dim<"channels">;
inline constexpr auto samples = dim<"samples">;

// Snake, an activation for audio networks, with a frequency and a gain for each channel.
constexpr function snake = [](const auto& x, const auto& alpha, const auto& beta) {
  const auto wave = sin(x * unsqueeze<1>(alpha));
  return x + wave * wave * unsqueeze<1>(1 / (beta + 1e-9));
};

template <class T>
void export_snake(nanobind::module_& m) {
  export_op<tensor<T, batch, channels, samples>, tensor<T, channels>, tensor<T, channels>>(
      m, "snake", snake, {"x", "alpha", "beta"});
}

NB_MODULE(fused_ops, m) {
  export_snake<float>(m);
  export_snake<double>(m);  // which gradcheck needs
}
