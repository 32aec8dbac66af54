// Gives a workload's buffers to ingot.
#pragma once

#include <ingot/ingot.hpp>

#include "../harness/contender.hpp"

namespace bench {

using namespace ingot;

template <int... Extents>
auto input(buffers& memory, const std::string& name) {
  return view<const float, Extents...>(memory.input(name, (Extents * ...)));
}

/// A model, or any struct of tensors, with each read from the input of its dotted name.
template <class Model>
Model read(const buffers& memory, const std::string& prefix = "") {
  Model model;
  for_each_tensor(
      [&](std::string_view name, auto& x) {
        memory.read(prefix + std::string(name),
                    std::as_writable_bytes(std::span(x.data(), x.size())));
      },
      model);
  return model;
}

/// A job that runs `compiled` on `inputs`, into an output with these extents.
template <int... Extents>
job into_output(buffers& memory, auto compiled, auto... inputs) {
  view<float, Extents...> out(memory.output((Extents * ...)));
  return repeat([=]() mutable { compiled.into(out, inputs...); });
}

template <class Model, int Threads = 1>
job classify_image(buffers& memory) {
  const auto x = input<1, 3, 224, 224>(memory, "x");
  return into_output<1, 1000>(memory, freeze(cpu{.threads = Threads}, read<Model>(memory), x), x);
}

inline std::string describe_ingot() {
#ifdef __clang__
  return "ingot: clang " + std::to_string(__clang_major__) + ", " + std::string(cpu_isa());
#else
  return "ingot: g++ " __VERSION__ ", " + std::string(cpu_isa());
#endif
}

}  // namespace bench
