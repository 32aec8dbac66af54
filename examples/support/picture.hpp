// Reads a JPEG or PNG, and prepares it as ImageNet's models expect.
#pragma once

// stb is compiled from its headers. Not every system has a library of it, and Debian 13's gives the
// name of the new stbir_resize to the old one.
#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_STATIC
#define STB_IMAGE_RESIZE_IMPLEMENTATION
#define STB_IMAGE_RESIZE_STATIC
#include <stb/stb_image.h>
#if __has_include(<stb/stb_image_resize2.h>)  // Newer releases have only this one.
#include <stb/stb_image_resize2.h>
#else
#include <stb/stb_image_resize.h>
#endif

#include <algorithm>
#include <cmath>
#include <ingot/ingot.hpp>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

inline constexpr int picture_side = 224;
using picture = ingot::tensor<float, 1, 3, picture_side, picture_side>;

/// Bicubic, on the RGB values as they are stored. False if it fails.
inline bool scale_pixels(const stbi_uc* from, int width, int height, stbi_uc* to, int columns,
                         int rows) {
#if __has_include(<stb/stb_image_resize2.h>)
  return stbir_resize(from, width, height, 0, to, columns, rows, 0, STBIR_RGB, STBIR_TYPE_UINT8,
                      STBIR_EDGE_CLAMP, STBIR_FILTER_CATMULLROM) != nullptr;
#else
  return stbir_resize_uint8_generic(from, width, height, 0, to, columns, rows, 0, 3,
                                    STBIR_ALPHA_CHANNEL_NONE, 0, STBIR_EDGE_CLAMP,
                                    STBIR_FILTER_CATMULLROM, STBIR_COLORSPACE_LINEAR, nullptr) != 0;
#endif
}

/// Scales the shorter side to `shorter`, crops the centre, and normalises each channel.
inline picture read_picture(const std::string& path, int shorter) {
  int width = 0, height = 0;
  const std::unique_ptr<stbi_uc, void (*)(void*)> pixels(
      stbi_load(path.c_str(), &width, &height, nullptr, 3), stbi_image_free);
  if (!pixels) throw std::runtime_error("cannot read " + path + ": " + stbi_failure_reason());
  if (std::max(width, height) / std::min(width, height) > 100)
    throw std::runtime_error(path + " is over 100 times as long as it is wide");

  const double scale = static_cast<double>(shorter) / std::min(width, height);
  const auto columns = static_cast<int>(std::lround(width * scale)),
             rows = static_cast<int>(std::lround(height * scale));
  std::vector<stbi_uc> scaled(static_cast<std::size_t>(3) * columns * rows);
  if (!scale_pixels(pixels.get(), width, height, scaled.data(), columns, rows))
    throw std::runtime_error("cannot scale " + path);

  using namespace ingot;
  const int top = (rows - picture_side) / 2, left = (columns - picture_side) / 2;
  const strided_view<const stbi_uc, 1, 3, picture_side, picture_side> centre(
      &scaled[3 * (top * columns + left)], {0, 1, 3 * columns, 3});
  const tensor<float, 3> mean{0.485F, 0.456F, 0.406F}, deviation{0.229F, 0.224F, 0.225F};
  return (centre / 255 - reshape<3, 1, 1>(mean)) / reshape<3, 1, 1>(deviation);
}
