// A Python module with one fused op, for PyTorch, TensorFlow and NumPy.
#include <ingot/python.hpp>

using namespace ingot;

inline constexpr auto rows = dim<"rows">;
inline constexpr auto columns = dim<"columns">;

// Snake, the activation of BigVGAN, with a frequency and a gain for each column.
constexpr function snake = [](const auto& x, const auto& alpha, const auto& beta) {
  const auto wave = sin(x * alpha);
  return x + wave * wave / (beta + 1e-9);
};

template <class T>
void export_snake(nanobind::module_& m) {
  export_op<tensor<T, rows, columns>, tensor<T, columns>, tensor<T, columns>>(
      m, "snake", snake, {"x", "alpha", "beta"});
}

NB_MODULE(fused_ops, m) {
  export_snake<float>(m);
  export_snake<double>(m);  // which gradcheck needs
}
