// What the tests of the OpenCL backend's interface share.
#pragma once

#include <ingot/opencl.hpp>

#include "support/compare.hpp"

namespace support {

inline constexpr ingot::storage storages[] = {ingot::storage::buffer, ingot::storage::image,
                                              ingot::storage::image_half};

/// A context and a queue on the first device, made as a user would make them.
struct own_queue {
  cl_device_id device = nullptr;
  cl_context context = nullptr;
  cl_command_queue queue = nullptr;

  explicit own_queue(cl_command_queue_properties properties = 0) {
    cl_platform_id platform = nullptr;
    REQUIRE(clGetPlatformIDs(1, &platform, nullptr) == CL_SUCCESS);
    REQUIRE(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr) == CL_SUCCESS);
    context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    queue = clCreateCommandQueue(context, device, properties, nullptr);
    REQUIRE(queue != nullptr);
  }
  own_queue(const own_queue&) = delete;
  own_queue& operator=(const own_queue&) = delete;
  ~own_queue() { clReleaseCommandQueue(queue), clReleaseContext(context); }
};

/// A 3x3 convolution with a padding of 1, in float64 loops.
inline ref::array convolved(const ref::array& x, const ref::array& w) {
  const i64 channels = x.sizes[1], rows = x.sizes[2], columns = x.sizes[3];
  return ref::generate({x.sizes[0], w.sizes[0], rows, columns}, [&](const ref::ints& at) {
    double total = 0;
    for (i64 c = 0; c < channels; ++c)
      for (i64 tap = 0; tap < 9; ++tap)
        if (const i64 h = at[2] + tap / 3 - 1, v = at[3] + tap % 3 - 1;
            h >= 0 && h < rows && v >= 0 && v < columns)
          total += x.values[((at[0] * channels + c) * rows + h) * columns + v] *
                   w.values[(at[1] * channels + c) * 9 + tap];
    return total;
  });
}

inline constexpr ingot::function blur = [](const auto& x, const auto& w) {
  return ingot::conv2d<{.padding = 1}>(x, w);
};

inline bool mentions(const std::string& text, const char* words) {
  return text.find(words) != std::string::npos;
}

}  // namespace support
