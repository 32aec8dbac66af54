// Finds the OpenCL library at run time, so that a binary also starts where there is none.
#pragma once

#include <ingot/core/error.hpp>
#include <ingot/system/process.hpp>
#include <ingot/system/shared_library.hpp>

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#include <CL/cl.h>

#include <span>
#include <string>

namespace ingot::detail::inline INGOT_DETAIL_ABI::on_opencl {

class loaded_library : public shared_library {
  void* (*look_up_)(const char*) = nullptr;

 public:
  explicit loaded_library(const std::filesystem::path& name) : shared_library(name) {
    // The library of a Pixel has to be switched on, and hands out its functions itself.
    if (void (*enable)() = symbol{address_of("enableOpenCL")}) enable();
    look_up_ = symbol{address_of("loadOpenCLPointer")};
  }

 protected:
  struct symbol {
    void* address;

    template <class Function>
    operator Function*() const {
      return reinterpret_cast<Function*>(address);
    }
  };

  symbol find(const char* name) {
    void* address = look_up_ ? look_up_(name) : address_of(name);
    if (!address && problem.empty()) problem = std::string("it has no ") + name;
    return {address};
  }
};

// Headers that are set for a later OpenCL call some of 1.2's functions deprecated.
INGOT_DETAIL_ALLOW_DEPRECATED
struct library : loaded_library {
  using loaded_library::loaded_library;

  decltype(&clGetPlatformIDs) platforms = find("clGetPlatformIDs");
  decltype(&clGetPlatformInfo) platform_info = find("clGetPlatformInfo");
  decltype(&clGetDeviceIDs) devices = find("clGetDeviceIDs");
  decltype(&clGetDeviceInfo) device_info = find("clGetDeviceInfo");
  decltype(&clRetainDevice) retain_device = find("clRetainDevice");
  decltype(&clReleaseDevice) release_device = find("clReleaseDevice");
  decltype(&clCreateContext) create_context = find("clCreateContext");
  decltype(&clRetainContext) retain_context = find("clRetainContext");
  decltype(&clReleaseContext) release_context = find("clReleaseContext");
  decltype(&clCreateCommandQueue) create_queue = find("clCreateCommandQueue");
  decltype(&clGetCommandQueueInfo) queue_info = find("clGetCommandQueueInfo");
  decltype(&clRetainCommandQueue) retain_queue = find("clRetainCommandQueue");
  decltype(&clReleaseCommandQueue) release_queue = find("clReleaseCommandQueue");
  decltype(&clFlush) flush = find("clFlush");
  decltype(&clFinish) finish = find("clFinish");

  decltype(&clCreateBuffer) create_buffer = find("clCreateBuffer");
  decltype(&clCreateImage) create_image = find("clCreateImage");
  decltype(&clGetMemObjectInfo) memory_info = find("clGetMemObjectInfo");
  decltype(&clGetImageInfo) image_info = find("clGetImageInfo");
  decltype(&clRetainMemObject) retain_memory = find("clRetainMemObject");
  decltype(&clReleaseMemObject) release_memory = find("clReleaseMemObject");
  decltype(&clEnqueueReadBuffer) read_buffer = find("clEnqueueReadBuffer");
  decltype(&clEnqueueWriteBuffer) write_buffer = find("clEnqueueWriteBuffer");
  decltype(&clEnqueueCopyBuffer) copy_buffer = find("clEnqueueCopyBuffer");
  decltype(&clEnqueueFillBuffer) fill_buffer = find("clEnqueueFillBuffer");
  decltype(&clEnqueueReadImage) read_image = find("clEnqueueReadImage");
  decltype(&clEnqueueWriteImage) write_image = find("clEnqueueWriteImage");
  decltype(&clEnqueueCopyImage) copy_image = find("clEnqueueCopyImage");

  decltype(&clCreateProgramWithSource) from_source = find("clCreateProgramWithSource");
  decltype(&clCreateProgramWithBinary) from_binary = find("clCreateProgramWithBinary");
  decltype(&clBuildProgram) build = find("clBuildProgram");
  decltype(&clGetProgramInfo) program_info = find("clGetProgramInfo");
  decltype(&clGetProgramBuildInfo) build_info = find("clGetProgramBuildInfo");
  decltype(&clReleaseProgram) release_program = find("clReleaseProgram");
  decltype(&clCreateKernel) create_kernel = find("clCreateKernel");
  decltype(&clGetKernelWorkGroupInfo) kernel_info = find("clGetKernelWorkGroupInfo");
  decltype(&clSetKernelArg) set_argument = find("clSetKernelArg");
  decltype(&clEnqueueNDRangeKernel) launch = find("clEnqueueNDRangeKernel");
  decltype(&clReleaseKernel) release_kernel = find("clReleaseKernel");
  decltype(&clGetEventInfo) event_info = find("clGetEventInfo");
  decltype(&clWaitForEvents) wait_for = find("clWaitForEvents");
  decltype(&clReleaseEvent) release_event = find("clReleaseEvent");

  bool has_platform() const {
    cl_uint count = 0;
    return problem.empty() && platforms(0, nullptr, &count) == CL_SUCCESS && count > 0;
  }
};
INGOT_DETAIL_END_ALLOWANCE

/// The first that has a platform; or else the first that is whole, or else the very first.
inline library best_library() {
  if (const auto chosen = path_in_environment("INGOT_OPENCL_LIBRARY").value_or(""); !chosen.empty())
    return library(chosen);
  library best(opencl_library_names[0]);
  for (const char* name : std::span(opencl_library_names).subspan(1)) {
    if (best.has_platform()) break;
    if (const library next(name); best.problem.empty() ? next.has_platform() : next.problem.empty())
      best = next;
  }
  return best;
}

struct running_library {
  library functions = best_library();
  threaded_process process;

  /// It is never unloaded or destroyed, since a static program may be the last to use it.
  static const running_library& only() {
    static const running_library* const found = new running_library;
    return *found;
  }
};

inline const library& library_if_any() { return running_library::only().functions; }

/// A forked child, for one, has the driver's state but none of its threads, so a call there would
/// wait for ever.
inline bool has_lost_its_threads() {
  return running_library::only().process.has_lost_its_threads();
}

inline const library& cl() {
  const library& found = library_if_any();
  if (!found.problem.empty())
    fail("ingot: cannot load the OpenCL library (%s); install one, or set INGOT_OPENCL_LIBRARY",
         found.problem.c_str());
  if (has_lost_its_threads())
    fail(
        "ingot: OpenCL does not survive a fork; fork before its first use, or use the cpu backend");
  return found;
}

inline const char* meaning_of(cl_int status) {
  switch (status) {
    case CL_DEVICE_NOT_AVAILABLE:
      return "the device is not available";
    case CL_COMPILER_NOT_AVAILABLE:
      return "the driver has no compiler";
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
    case CL_OUT_OF_RESOURCES:
      return "the device is out of memory or resources";
    case CL_OUT_OF_HOST_MEMORY:
      return "the host is out of memory";
    case CL_INVALID_BUFFER_SIZE:
    case CL_INVALID_IMAGE_SIZE:
      return "that is more than the device allows";
    case CL_IMAGE_FORMAT_NOT_SUPPORTED:
      return "the device lacks the image format";
    case CL_INVALID_COMMAND_QUEUE:
      return "the queue is not valid";
    case CL_INVALID_MEM_OBJECT:
      return "the memory object is not valid";
    default:
      return "the driver refused";
  }
}

/// `task` completes "OpenCL could not ...".
inline void require(cl_int status, const char* task) {
  if (status != CL_SUCCESS)
    fail("ingot: OpenCL could not %s: %s (error %d)", task, meaning_of(status), status);
}

/// The answer of one of the `clGet...Info` functions. `about` ends with the name of the question.
template <class T>
T ask(auto function, auto... about) {
  T answer{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): some answers are handles
  require(function(about..., sizeof(T), static_cast<void*>(&answer), nullptr), "answer a query");
  return answer;
}

inline std::string ask_text(auto function, auto... about) {
  std::size_t size = 0;
  require(function(about..., 0, nullptr, &size), "answer a query");
  std::string text(size + 1, '\0');
  require(function(about..., size, text.data(), nullptr), "answer a query");
  text.resize(text.find('\0'));
  return text;
}

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI::on_opencl
