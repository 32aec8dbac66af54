// The workloads, written with ingot and built with plain -O2.
#include <ingot/ingot.hpp>

#include "contender.hpp"

namespace bench {
namespace {

using namespace ingot;

template <int... Extents>
auto input(buffers& memory, int index, float scale = 1) {
  return view<const float, Extents...>(memory.input(index, (Extents * ...), scale));
}

/// A call that runs `compiled` on `inputs`, into an output with these extents.
template <int... Extents>
call into_output(buffers& memory, auto compiled, const auto&... inputs) {
  view<float, Extents...> out(memory.output((Extents * ...)));
  return [=]() mutable { compiled.into(out, inputs...); };
}

template <int N>
call square_matmul(buffers& memory) {
  constexpr function product = [](const auto& l, const auto& r) { return matmul(l, r); };
  const auto a = input<N, N>(memory, 0), b = input<N, N>(memory, 1);
  return into_output<N, N>(memory, prepare(product, a, b), a, b);
}

template <int Rows, int Columns>
call row_softmax(buffers& memory) {
  constexpr function normalise = [](const auto& logits) { return softmax(logits); };
  const auto x = input<Rows, Columns>(memory, 0, 4);
  return into_output<Rows, Columns>(memory, prepare(normalise, x), x);
}

template <int Rows, int Columns>
call row_layer_norm(buffers& memory) {
  constexpr function normalise = [](const auto& rows, const auto& weight, const auto& shift) {
    return layer_norm(rows, weight, shift);
  };
  const auto x = input<Rows, Columns>(memory, 0);
  const auto gain = input<Columns>(memory, 1), bias = input<Columns>(memory, 2);
  return into_output<Rows, Columns>(memory, prepare(normalise, x, gain, bias), x, gain, bias);
}

struct small_network {
  nn::linear<16, 64> fc1;
  nn::linear<64, 64> fc2;
  nn::linear<64, 4> fc3;
  constexpr auto operator()(const auto& x) const { return fc3(relu(fc2(relu(fc1(x))))); }
};

call network(buffers& memory) {
  small_network model;
  model.fc1.weight = input<64, 16>(memory, 1);
  model.fc1.bias = input<64>(memory, 2);
  model.fc2.weight = input<64, 64>(memory, 3);
  model.fc2.bias = input<64>(memory, 4);
  model.fc3.weight = input<4, 64>(memory, 5);
  model.fc3.bias = input<4>(memory, 6);
  const auto x = input<1, 16>(memory, 0);
  return into_output<1, 4>(memory, freeze(model, x), x);
}

/// Sixteen calls of about 10 microseconds, each with other sizes than the one before.
template <bool OneProgram>
call changing_sizes(buffers& memory) {
  constexpr int sizes = 16, fewest = 56, columns = 768, most = (fewest + sizes) * columns;
  static constexpr auto rows = dim<"rows">;
  constexpr function normalise = [](const auto& logits) { return softmax(logits); };
  const float* in = memory.input(0, most, 4);
  float* out = memory.output(most - columns);
  std::vector programs(OneProgram ? 1 : sizes,
                       prepare(normalise, view<const float, rows, columns>(in, rows(fewest))));
  return [=]() mutable {
    for (int i = 0; i < sizes; ++i)
      programs[OneProgram ? 0 : i].into(view<float, rows, columns>(out, rows(fewest + i)),
                                        view<const float, rows, columns>(in, rows(fewest + i)));
  };
}

}  // namespace

std::vector<workload> workloads() {
  return {
      {"matmul 256", 0.85, square_matmul<256>},
      {"matmul 1024", 0.85, square_matmul<1024>},
      {"softmax 128x768", 1, row_softmax<128, 768>},
      {"layer_norm 128x768", 1, row_layer_norm<128, 768>},
      {"network 16-64-64-4", 1, network},
      {"plan cache, 16 hits", 1 / 1.05, changing_sizes<true>},
  };
}

std::vector<peer> baselines() {
  return {{"plan cache, 16 hits", "a program for each size", changing_sizes<false>}};
}

std::string describe_ingot() { return "-O2, " + std::string(ingot::cpu_isa()); }

}  // namespace bench
