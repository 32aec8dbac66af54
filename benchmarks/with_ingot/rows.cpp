// Kernels that work on each row of a matrix.
#include "support.hpp"

namespace bench {
namespace {

template <int Rows, int Columns>
job row_softmax(buffers& memory) {
  constexpr function normalise = [](const auto& logits) { return softmax(logits); };
  const auto x = input<Rows, Columns>(memory, "x");
  return into_output<Rows, Columns>(memory, prepare(normalise, x), x);
}

template <int Rows, int Columns>
job row_layer_norm(buffers& memory) {
  constexpr function normalise = [](const auto& rows, const auto& weight, const auto& shift) {
    return layer_norm(rows, weight, shift);
  };
  const auto x = input<Rows, Columns>(memory, "x");
  const auto gain = input<Columns>(memory, "gain"), bias = input<Columns>(memory, "bias");
  return into_output<Rows, Columns>(memory, prepare(normalise, x, gain, bias), x, gain, bias);
}

template <int Rows, int Columns>
job row_rms_norm(buffers& memory) {
  constexpr function normalise = [](const auto& rows, const auto& weight) {
    return rows * rsqrt(mean<-1>(rows * rows, keepdim) + 1e-5) * weight;
  };
  const auto x = input<Rows, Columns>(memory, "x");
  const auto gain = input<Columns>(memory, "gain");
  return into_output<Rows, Columns>(memory, prepare(normalise, x, gain), x, gain);
}

constexpr function by_erf = [](const auto& x, const auto& bias) { return gelu(x + bias); };
constexpr function by_tanh = [](const auto& x, const auto& bias) { return gelu_tanh(x + bias); };

template <int Rows, int Columns, const auto& Activate>
job bias_gelu(buffers& memory) {
  const auto x = input<Rows, Columns>(memory, "x");
  const auto bias = input<Columns>(memory, "bias");
  return into_output<Rows, Columns>(memory, prepare(Activate, x, bias), x, bias);
}

const entries all(
    {
        {"softmax 128x768", "ingot", row_softmax<128, 768>},
        {"softmax 4096x1024", "ingot", row_softmax<4096, 1024>},
        {"layer_norm 128x768", "ingot", row_layer_norm<128, 768>},
        {"layer_norm 4096x1024", "ingot", row_layer_norm<4096, 1024>},
        {"rms norm 200x500", "ingot", row_rms_norm<200, 500>},
        {"bias + gelu 128x768", "ingot", bias_gelu<128, 768, by_erf>},
        {"bias + gelu 4096x1024", "ingot", bias_gelu<4096, 1024, by_erf>},
        {"bias + gelu_tanh 128x768", "ingot", bias_gelu<128, 768, by_tanh>},
        {"bias + gelu_tanh 4096x1024", "ingot", bias_gelu<4096, 1024, by_tanh>},
    },
    describe_ingot());

}  // namespace
}  // namespace bench
