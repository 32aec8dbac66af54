// What it costs one program to serve changing sizes.
#include "support.hpp"

namespace bench {
namespace {

/// Sixteen calls of about 10 microseconds, each with other sizes than the one before.
template <bool OneProgram>
job changing_sizes(buffers& memory) {
  constexpr int sizes = 16, fewest = 56, columns = 768, most = (fewest + sizes - 1) * columns;
  static constexpr auto rows = dim<"rows">;
  constexpr function normalise = [](const auto& logits) { return softmax(logits); };
  const float* in = memory.input("x", most);
  float* out = memory.output(most);
  std::vector programs(OneProgram ? 1 : sizes,
                       prepare(normalise, view<const float, rows, columns>(in, rows(fewest))));
  return repeat([=]() mutable {
    for (int i = 0; i < sizes; ++i)
      programs[OneProgram ? 0 : i].into(view<float, rows, columns>(out, rows(fewest + i)),
                                        view<const float, rows, columns>(in, rows(fewest + i)));
  });
}

const entries all(
    {
        {"plan cache, 16 hits", "ingot", changing_sizes<true>},
        {"plan cache, 16 hits", "a program for each size", changing_sizes<false>},
    },
    describe_ingot());

}  // namespace
}  // namespace bench
