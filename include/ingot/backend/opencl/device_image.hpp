// What the front end passes for an `image`, and its transfers to and from row-major floats.
#pragma once

#include <ingot/backend/opencl/sessions.hpp>
#include <ingot/core/argument.hpp>

#include <utility>

namespace ingot::detail::inline INGOT_DETAIL_ABI::on_opencl {

/// Batch, channels, rows and columns.
using image_shape = std::array<i64, 4>;

constexpr image_size size_for(const image_shape& shape, bool is_half) {
  return {shape[3] * blocks_of(shape[1], pixel_lanes), shape[2] * shape[0], is_half};
}

struct device_image {
  image_shape shape;
  bool is_half;
  std::shared_ptr<session> on;
  shared<cl_mem> memory;      ///< Null in a result that is yet to be written, and after a move.
  bool is_read_only = false;  ///< To kernels.
  bool is_callers = false;    ///< It was adopted.

  image_size size() const { return size_for(shape, is_half); }

  cl_mem contents() const {
    if (!memory) fail("ingot: the image was moved from; assign to it before using it");
    return memory.get();
  }

  /// Calls `visit(element, lane)` with each element's position in a tensor and among the pixels.
  void for_each_element(auto visit) const {
    const auto [batch, channels, rows, columns] = shape;
    const i64 padded = round_up(channels, pixel_lanes);
    std::size_t element = 0;
    for (i64 n = 0; n < batch; ++n)
      for (i64 c = 0; c < channels; ++c)
        for (i64 h = 0; h < rows; ++h)
          for (i64 w = 0; w < columns; ++w)
            visit(element++,
                  static_cast<std::size_t>(((h * batch + n) * columns + w) * padded + c));
  }

  template <class T>
  std::vector<T> zero_lanes() const {
    return std::vector<T>(static_cast<std::size_t>(size().bytes()) / sizeof(T), T(0.0F));
  }

  /// Null stands for zeros.
  template <class T>
  void upload(const float* from) const {
    std::vector<T> lanes = zero_lanes<T>();
    if (from) for_each_element([&](std::size_t i, std::size_t lane) { lanes[lane] = T(from[i]); });
    on->write(contents(), lanes.data(), size());
  }

  template <class T>
  void download(float* to) const {
    std::vector<T> lanes = zero_lanes<T>();
    cl_mem from = contents();
    on->read(from, lanes.data(), size());
    for_each_element(
        [&](std::size_t i, std::size_t lane) { to[i] = static_cast<float>(lanes[lane]); });
  }

  void allocate(std::shared_ptr<session> where) {
    memory = where->new_image(size());
    on = std::move(where), is_read_only = is_callers = false;
  }

  /// `other` remembers its queue.
  void take(device_image& other) noexcept {
    on = other.on, memory = std::move(other.memory);
    is_read_only = other.is_read_only, is_callers = std::exchange(other.is_callers, false);
  }

  /// Between two queues the pixels go through the host.
  void assign(const device_image& other) {
    cl_mem from = other.contents();
    if (!memory) allocate(other.on);
    if (memory == other.memory) return;
    if (on == other.on) return on->copy(from, memory.get(), size());
    std::vector<char> bytes(static_cast<std::size_t>(size().bytes()));
    other.on->read(from, bytes.data(), size());
    on->write(memory.get(), bytes.data(), size());
  }

  void adopt(cl_mem given, cl_command_queue queue) {
    if (!given || !queue) fail("ingot::image: the memory object and the queue cannot be null");
    on = session_on(queue);
    const auto about = [&]<class T>(T, cl_mem_info what) {
      return ask<T>(cl().memory_info, given, what);
    };
    if (about(cl_mem_object_type{}, CL_MEM_TYPE) != CL_MEM_OBJECT_IMAGE2D)
      fail("ingot::image: the memory object is not a 2D image");
    if (about(cl_context{}, CL_MEM_CONTEXT) != on->context.get())
      fail("ingot::image: the memory object belongs to another context than the queue");
    const auto format =
        ask<cl_image_format>(cl().image_info, given, cl_image_info{CL_IMAGE_FORMAT});
    if (format.image_channel_order != CL_RGBA ||
        format.image_channel_data_type != (is_half ? CL_HALF_FLOAT : CL_FLOAT))
      fail("ingot::image: the format must be CL_RGBA with %s",
           is_half ? "CL_HALF_FLOAT" : "CL_FLOAT");
    const auto pixels = [&](cl_image_info what) {
      return static_cast<long long>(ask<std::size_t>(cl().image_info, given, what));
    };
    if (pixels(CL_IMAGE_WIDTH) != size().width || pixels(CL_IMAGE_HEIGHT) != size().height)
      fail(
          "ingot::image: the memory object has %lld x %lld pixels, but this shape needs %lld x "
          "%lld",
          pixels(CL_IMAGE_WIDTH), pixels(CL_IMAGE_HEIGHT), 0LL + size().width, 0LL + size().height);
    const cl_mem_flags flags = about(cl_mem_flags{}, CL_MEM_FLAGS);
    if (flags & CL_MEM_WRITE_ONLY) fail("ingot::image: kernels cannot read the memory object");
    is_read_only = (flags & CL_MEM_READ_ONLY) != 0;
    require(cl().retain_memory(given), "keep the image");
    memory = owned(given, cl().release_memory, on->context), is_callers = true;
  }
};

inline device_image& image_of(const argument& given) {
  return *reinterpret_cast<device_image*>(given.data);
}

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI::on_opencl
