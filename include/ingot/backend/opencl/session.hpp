// A queue on one device: what the device can do, and its memory.
#pragma once

#include <ingot/backend/opencl/library.hpp>
#include <ingot/backend/opencl/target.hpp>

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

namespace ingot::detail::inline INGOT_DETAIL_ABI::on_opencl {

template <class Handle>
using shared = std::shared_ptr<std::remove_pointer_t<Handle>>;

/// The first device of a type on any platform, or null.
inline cl_device_id first_device(cl_device_type type) {
  std::array<cl_platform_id, 16> platforms{};
  cl_uint count = 0;
  if (cl().platforms(platforms.size(), platforms.data(), &count) != CL_SUCCESS) return nullptr;
  for (cl_uint i = 0; i < count && i < platforms.size(); ++i)
    if (cl_device_id found = nullptr;
        cl().devices(platforms[i], type, 1, &found, nullptr) == CL_SUCCESS && found)
      return found;
  return nullptr;
}

inline bool has_gpu() {
  return library_if_any().problem.empty() && first_device(CL_DEVICE_TYPE_GPU);
}

/// Commands run in the order of the queue, which any thread may add to.
class session {
  static constexpr std::size_t origin[3] = {};

  template <class T>
  T about(cl_device_info what) const {
    return ask<T>(cl().device_info, device, what);
  }
  std::string text_about(cl_device_info what) const {
    return ask_text(cl().device_info, device, what);
  }

  void describe_device() {
    name = text_about(CL_DEVICE_NAME);
    identity = name + "\n" + text_about(CL_DEVICE_VERSION) + "\n" + text_about(CL_DRIVER_VERSION) +
               "\n" +
               ask_text(cl().platform_info, about<cl_platform_id>(CL_DEVICE_PLATFORM),
                        cl_platform_info{CL_PLATFORM_VERSION});
    if (about<cl_device_fp_config>(CL_DEVICE_SINGLE_FP_CONFIG) &
        CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT)
      build_options += " -cl-fp32-correctly-rounded-divide-sqrt";
    largest_allocation = about<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE);

    can.has_images = about<cl_bool>(CL_DEVICE_IMAGE_SUPPORT);
    can.has_doubles = text_about(CL_DEVICE_EXTENSIONS).find("cl_khr_fp64") != std::string::npos;
    const auto type = about<cl_device_type>(CL_DEVICE_TYPE);
    can.is_cpu = (type & CL_DEVICE_TYPE_CPU) && !(type & CL_DEVICE_TYPE_GPU);
    can.has_fast_fma = about<cl_device_fp_config>(CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_FMA;
    const auto width = about<cl_uint>(CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT);
    can.vector_width = !can.is_cpu || width < 8 ? 4 : width < 16 ? 8 : 16;
    can.image_width = static_cast<i64>(about<std::size_t>(CL_DEVICE_IMAGE2D_MAX_WIDTH));
    can.image_height = static_cast<i64>(about<std::size_t>(CL_DEVICE_IMAGE2D_MAX_HEIGHT));
    can.images_read = about<cl_uint>(CL_DEVICE_MAX_READ_IMAGE_ARGS);
    can.images_written = about<cl_uint>(CL_DEVICE_MAX_WRITE_IMAGE_ARGS);
  }

  static shared<cl_mem> own(cl_mem made, cl_int status, i64 bytes) {
    if (status != CL_SUCCESS)
      require(status, ("allocate " + std::to_string(bytes) + " bytes").c_str());
    return {made, cl().release_memory};
  }

 public:
  shared<cl_command_queue> queue;
  cl_context context;  ///< The queue keeps it alive.
  cl_device_id device;
  target can;
  u64 largest_allocation = 0;
  std::string name, build_options = "-cl-std=CL1.2 -w";
  std::string identity;  ///< Of the device and its driver.

  std::mutex programs_lock;
  std::map<std::string, shared<cl_program>> programs;  ///< Recent ones, by their source.

  explicit session(cl_command_queue given)
      : context(ask<cl_context>(cl().queue_info, given, cl_command_queue_info{CL_QUEUE_CONTEXT})),
        device(ask<cl_device_id>(cl().queue_info, given, cl_command_queue_info{CL_QUEUE_DEVICE})) {
    if (ask<cl_command_queue_properties>(cl().queue_info, given,
                                         cl_command_queue_info{CL_QUEUE_PROPERTIES}) &
        CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
      fail("ingot: the OpenCL queue must run its commands in order");
    require(cl().retain_queue(given), "keep the queue");
    queue = {given, cl().release_queue};
    describe_device();
  }

  /// Filled with zeros, which also makes a driver that allocates late fail now. OpenCL has no empty
  /// buffer, so it gets a few bytes.
  shared<cl_mem> new_buffer(i64 bytes) const {
    const auto size = static_cast<std::size_t>(round_up(greater(bytes, 1), 16));
    cl_int status = CL_INVALID_BUFFER_SIZE;
    cl_mem made = size > largest_allocation
                      ? nullptr
                      : cl().create_buffer(context, CL_MEM_READ_WRITE, size, nullptr, &status);
    const shared<cl_mem> buffer = own(made, status, bytes);
    const cl_uint zero = 0;
    require(cl().fill_buffer(queue.get(), made, &zero, sizeof zero, 0, size, 0, nullptr, nullptr),
            ("allocate " + std::to_string(bytes) + " bytes").c_str());
    return buffer;
  }

  shared<cl_mem> new_image(image_size size) const {
    if (!can.has_images) fail("ingot: the OpenCL device \"%s\" has no images", name.c_str());
    if (size.width > can.image_width || size.height > can.image_height)
      fail("ingot: an image of %lld x %lld pixels is over the device's limit of %lld x %lld",
           0LL + size.width, 0LL + size.height, 0LL + can.image_width, 0LL + can.image_height);
    const cl_image_format format{
        CL_RGBA, static_cast<cl_channel_type>(size.is_half ? CL_HALF_FLOAT : CL_FLOAT)};
    cl_image_desc shape{};
    shape.image_type = CL_MEM_OBJECT_IMAGE2D;
    shape.image_width = size.region()[0], shape.image_height = size.region()[1];
    cl_int status = CL_SUCCESS;
    cl_mem made = cl().create_image(context, CL_MEM_READ_WRITE, &format, &shape, nullptr, &status);
    return own(made, status, size.bytes());
  }

  // Transfers to and from the host wait for the queue.

  void write(cl_mem to, const void* from, i64 bytes) const {
    if (bytes == 0) return;
    require(cl().write_buffer(queue.get(), to, CL_TRUE, 0, static_cast<std::size_t>(bytes), from, 0,
                              nullptr, nullptr),
            "upload a tensor");
  }
  void read(cl_mem from, void* to, i64 bytes) const {
    if (bytes == 0) return;
    require(cl().read_buffer(queue.get(), from, CL_TRUE, 0, static_cast<std::size_t>(bytes), to, 0,
                             nullptr, nullptr),
            "download a tensor");
  }
  void write(cl_mem to, const void* from, image_size size) const {
    require(cl().write_image(queue.get(), to, CL_TRUE, origin, size.region().data(), 0, 0, from, 0,
                             nullptr, nullptr),
            "upload an image");
  }
  void read(cl_mem from, void* to, image_size size) const {
    require(cl().read_image(queue.get(), from, CL_TRUE, origin, size.region().data(), 0, 0, to, 0,
                            nullptr, nullptr),
            "download an image");
  }
  void copy(cl_mem from, cl_mem to, image_size size) const {
    require(cl().copy_image(queue.get(), from, to, origin, origin, size.region().data(), 0, nullptr,
                            nullptr),
            "copy an image");
  }
  void flush() const { require(cl().flush(queue.get()), "start the kernels"); }
  void finish() const { require(cl().finish(queue.get()), "finish the kernels"); }
};

/// On the first GPU, or else on the first device of any kind.
inline shared<cl_command_queue> new_default_queue() {
  cl_device_id device = first_device(CL_DEVICE_TYPE_GPU);
  if (!device) device = first_device(CL_DEVICE_TYPE_ALL);
  if (!device) fail("ingot: there is no OpenCL device; install a driver, or use the cpu backend");
  cl_int status = CL_SUCCESS;
  cl_context made = cl().create_context(nullptr, 1, &device, nullptr, nullptr, &status);
  require(status, "create a context");
  const shared<cl_context> context(made, cl().release_context);
  cl_command_queue queue = cl().create_queue(made, device, 0, &status);
  require(status, "create a queue");
  return {queue, cl().release_queue};
}

/// One for each queue in use. A null queue stands for the default one, which lives for ever.
inline std::shared_ptr<session> session_on(cl_command_queue queue) {
  struct registry {
    std::mutex lock;
    std::shared_ptr<session> by_default;
    std::map<cl_command_queue, std::weak_ptr<session>> known;
  };
  static registry& all = *new registry;
  const std::lock_guard guard(all.lock);
  if (!queue && !all.by_default) {
    all.by_default = std::make_shared<session>(new_default_queue().get());
    all.known[all.by_default->queue.get()] = all.by_default;
  }
  if (!queue) return all.by_default;
  std::erase_if(all.known, [](const auto& entry) { return entry.second.expired(); });
  std::shared_ptr<session> found = all.known[queue].lock();
  if (!found) all.known[queue] = found = std::make_shared<session>(queue);
  return found;
}

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI::on_opencl
