// All that the passes know of a device, so that they run and are tested without one.
#pragma once

#include <ingot/core/scalar.hpp>

#include <array>

namespace ingot {

/// Where an OpenCL program keeps the operands and results of its convolutions and products.
enum class storage : std::uint8_t {
  buffer,
  image,      ///< Of `float`.
  image_half  ///< Of `half`; arithmetic stays in `float`.
};

namespace detail::inline INGOT_DETAIL_ABI::on_opencl {

/// The channels of a pixel.
inline constexpr int pixel_lanes = 4;

/// The defaults are those of a small GPU.
struct target {
  ingot::storage storage = storage::buffer;
  bool has_images = true, has_doubles = true, has_fast_fma = false;
  bool rounds_divide_and_sqrt = false;  ///< Correctly, in `float`.
  /// A work-item is then a whole core's turn, so it gets wide vectors and a larger tile.
  bool is_cpu = false;
  int vector_width = 4;  ///< In floats.
  i64 local_bytes = i64{32} << 10;
  i64 image_width = 2048, image_height = 2048;
  i64 images_read = 8, images_written = 1;  ///< By one kernel.

  bool uses_images() const { return has_images && storage != storage::buffer; }
};

struct image_size {
  i64 width = 0, height = 0;
  bool is_half = false;

  bool operator==(const image_size&) const = default;
  i64 bytes() const { return width * height * pixel_lanes * (is_half ? 2 : 4); }
  std::array<std::size_t, 3> region() const {
    return {static_cast<std::size_t>(width), static_cast<std::size_t>(height), 1};
  }
};

constexpr i64 blocks_of(i64 count, i64 block) { return (count + block - 1) / block; }

}  // namespace detail::inline INGOT_DETAIL_ABI::on_opencl
}  // namespace ingot
