// A U-Net with group norms, frozen, on one image.
#include "unet.hpp"

#include "support.hpp"

namespace bench {
namespace {

job segment_image(buffers& memory) {
  constexpr int side = 256;
  const auto x = input<1, 3, side, side>(memory, "x");
  return into_output<1, 2, side, side>(memory, freeze(read<unet<16, side>>(memory), x), x);
}

const entries all({{"unet 256x256", "ingot", segment_image}}, describe_ingot());

}  // namespace
}  // namespace bench
