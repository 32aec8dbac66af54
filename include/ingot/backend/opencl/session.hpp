// A queue on one device: its memory, its transfers and its launches.
#pragma once

#include <ingot/backend/opencl/devices.hpp>
#include <ingot/backend/opencl/launches.hpp>

#include <algorithm>
#include <map>

namespace ingot::detail::inline INGOT_DETAIL_ABI::on_opencl {

/// Commands run in the order of the queue, which any thread may add to.
class session {
  static constexpr std::size_t origin[3] = {};

  mutable launches launched_;

  shared<cl_mem> own(cl_mem made, cl_int status, i64 bytes) const {
    if (status != CL_SUCCESS)
      require(status, ("allocate " + std::to_string(bytes) + " bytes").c_str());
    return owned(made, cl().release_memory, context);
  }

  /// Takes a reference to the queue, and to its context and its device, which may be a sub-device.
  void hold(cl_command_queue given) {
    auto* its_device =
        ask<cl_device_id>(cl().queue_info, given, cl_command_queue_info{CL_QUEUE_DEVICE});
    const device_facts facts(its_device);
    if (const std::string obstacle = facts.obstacle(); !obstacle.empty())
      fail("ingot: the OpenCL device of the queue, \"%s\", %s", facts.name().c_str(),
           obstacle.c_str());
    require(cl().retain_device(its_device), "keep the device");
    device = owned(its_device, cl().release_device);

    auto* its_context =
        ask<cl_context>(cl().queue_info, given, cl_command_queue_info{CL_QUEUE_CONTEXT});
    require(cl().retain_context(its_context), "keep the context");
    context = owned(its_context, cl().release_context, device);

    require(cl().retain_queue(given), "keep the queue");
    queue = owned(given, cl().release_queue, context);
  }

 public:
  shared<cl_device_id> device;
  shared<cl_context> context;
  shared<cl_command_queue> queue;
  target can;
  u64 largest_allocation = 0;
  std::size_t largest_group = 1;
  std::string name, build_options = "-cl-std=CL1.2 -w";
  std::string identity;  ///< Of the device and its driver.

  std::mutex programs_lock;
  std::map<std::string, shared<cl_program>> programs;  ///< Recent ones, by their source.

  explicit session(cl_command_queue given) {
    if (ask<cl_command_queue_properties>(cl().queue_info, given,
                                         cl_command_queue_info{CL_QUEUE_PROPERTIES}) &
        CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
      fail("ingot: the OpenCL queue must run its commands in order");
    hold(given);
    const device_facts facts(device.get());
    name = facts.name(), identity = facts.identity(), can = facts.abilities();
    largest_allocation = facts.largest_allocation(), largest_group = facts.largest_group();
    if (can.rounds_divide_and_sqrt) build_options += " -cl-fp32-correctly-rounded-divide-sqrt";
  }
  session(const session&) = delete;
  session& operator=(const session&) = delete;
  /// Deleting a context may cut its commands short, and this may be the last reference to it.
  ~session() { drain(); }

  // These wait where nobody is left to hear of a failure.

  void drain() const {
    if (is_driver_running()) library_if_any().finish(queue.get());
  }
  void drain_this_thread() const {
    const shared<cl_event> latest = launched_.latest_of_this_thread();
    if (cl_event event = latest.get()) library_if_any().wait_for(1, &event);
  }

  /// Filled with zeros, which also makes a driver that allocates late fail now. OpenCL has no empty
  /// buffer, so it gets a few bytes.
  shared<cl_mem> new_buffer(i64 bytes) const {
    const auto size = static_cast<std::size_t>(round_up(greater(bytes, 1), 16));
    cl_int status = CL_INVALID_BUFFER_SIZE;
    cl_mem made = size > largest_allocation ? nullptr
                                            : cl().create_buffer(context.get(), CL_MEM_READ_WRITE,
                                                                 size, nullptr, &status);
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
    cl_mem made =
        cl().create_image(context.get(), CL_MEM_READ_WRITE, &format, &shape, nullptr, &status);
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
    launched_.require_no_failure();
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
    launched_.require_no_failure();
  }
  void copy(cl_mem from, i64 start, cl_mem to, i64 its_start, i64 bytes) const {
    if (bytes == 0) return;
    require(cl().copy_buffer(queue.get(), from, to, static_cast<std::size_t>(start),
                             static_cast<std::size_t>(its_start), static_cast<std::size_t>(bytes),
                             0, nullptr, nullptr),
            "copy a tensor");
  }
  void copy(cl_mem from, cl_mem to, image_size size) const {
    require(cl().copy_image(queue.get(), from, to, origin, origin, size.region().data(), 0, nullptr,
                            nullptr),
            "copy an image");
  }

  void launch(cl_kernel kernel, std::size_t items, std::size_t group) const {
    cl_event event = nullptr;
    require(cl().launch(queue.get(), kernel, 1, nullptr, &items, &group, 0, nullptr, &event),
            "launch a kernel");
    launched_.add(owned(event, cl().release_event, queue));
  }
  void flush() const {
    require(cl().flush(queue.get()), "start the kernels");
    launched_.require_no_failure();
  }
  void finish() const {
    require(cl().finish(queue.get()), "finish the kernels");
    launched_.require_no_failure();
  }
};

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI::on_opencl
