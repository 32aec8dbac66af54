// An OpenCL library that passes each call on to the real one, unless a test asks for a fault.
#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <optional>

#include "opencl/faults.hpp"
#include "opencl/inexact_source.hpp"

driver_faults& faults() {
  static driver_faults asked = [] {
    driver_faults first;
    first.is_gpu = first.no_doubles = first.is_inexact = is_on_phone();
    return first;
  }();
  return asked;
}

namespace {

template <class Function>
Function* real(Function*, const char* name) {
  return reinterpret_cast<Function*>(dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), name));
}

bool is_out_of_memory(cl_int* status) {
  int& left = faults().allocations_left;
  if (left == 0) return *status = CL_MEM_OBJECT_ALLOCATION_FAILURE, true;
  return left -= left > 0, false;
}

/// The real device that the decoy is a copy of. The address of this is the decoy's handle.
cl_device_id original = nullptr;
cl_device_id decoy() { return reinterpret_cast<cl_device_id>(&original); }

template <class T>
std::optional<T> limit(cl_device_info what) {
  if (!faults().answers.contains(what)) return std::nullopt;
  T first{};
  return std::memcpy(&first, faults().answers[what].data(), sizeof first), first;
}

std::optional<std::string> replaced_answer(cl_device_id device, cl_device_info what) {
  const driver_faults& asked = faults();
  const bool is_side = what == CL_DEVICE_IMAGE2D_MAX_WIDTH || what == CL_DEVICE_IMAGE2D_MAX_HEIGHT;
  if (asked.answers.contains(what) && asked.has_decoy == (device == decoy()))
    return asked.answers.at(what);
  if (what == CL_DEVICE_IMAGE_SUPPORT && asked.no_images) return bytes_of(cl_bool{CL_FALSE});
  if (what == CL_DEVICE_EXTENSIONS && asked.no_doubles) return bytes_of("");
  if (what == CL_DEVICE_DOUBLE_FP_CONFIG && asked.no_doubles)
    return bytes_of(cl_device_fp_config{});
  if (what == CL_DEVICE_SINGLE_FP_CONFIG && asked.is_inexact)
    return bytes_of(cl_device_fp_config{CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST});
  if (what == CL_DEVICE_TYPE && asked.is_gpu) return bytes_of(cl_device_type{CL_DEVICE_TYPE_GPU});
  if (is_side && asked.image_side) return bytes_of(asked.image_side);
  return std::nullopt;
}

class ledger {
  std::mutex lock_;
  std::map<cl_context, int> counts_;
  driver_references all_;

 public:
  void count(cl_context context, int change) {
    const std::lock_guard guard(lock_);
    counts_[context] += change, all_.to_contexts += change;
  }
  void note_release(auto info, auto handle, cl_uint of_context) {
    cl_context context = nullptr;
    info(handle, of_context, sizeof(cl_context), static_cast<void*>(&context), nullptr);
    const std::lock_guard guard(lock_);
    all_.late_releases += counts_[context] == 0;
  }
  driver_references totals() const { return all_; }
} contexts;

class memory_ledger {
  std::mutex lock_;
  std::map<cl_mem, std::size_t> sizes_;

 public:
  cl_mem add(cl_mem made) {
    const std::lock_guard guard(lock_);
    if (made) clGetMemObjectInfo(made, CL_MEM_SIZE, sizeof(std::size_t), &sizes_[made], nullptr);
    return made;
  }
  void remove(cl_mem released) {
    const std::lock_guard guard(lock_);
    sizes_.erase(released);
  }
  std::size_t total() {
    const std::lock_guard guard(lock_);
    std::size_t sum = 0;
    for (const auto& [memory, size] : sizes_) sum += size;
    return sum;
  }
} allocations;

}  // namespace

driver_references references() { return contexts.totals(); }
std::size_t bytes_on_device() { return allocations.total(); }

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room,
                      cl_device_id* devices, cl_uint* count) {
  const auto list = real(clGetDeviceIDs, __func__);
  if (faults().is_gpu) type = CL_DEVICE_TYPE_ALL;
  if (!faults().has_decoy) return list(platform, type, room, devices, count);
  const cl_int status = list(platform, type, 1, &original, nullptr);
  const cl_device_id both[] = {decoy(), original};
  if (devices) std::copy_n(both, std::min(room, 2U), devices);
  if (count) *count = 2;
  return status;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info what, std::size_t room, void* answer,
                       std::size_t* size) {
  const std::optional<std::string> bytes = replaced_answer(device, what);
  if (!bytes)
    return real(clGetDeviceInfo, __func__)(device == decoy() ? original : device, what, room,
                                           answer, size);
  if (bytes->empty() || (answer && room < bytes->size())) return CL_INVALID_VALUE;
  if (answer) bytes->copy(static_cast<char*>(answer), bytes->size());
  if (size) *size = bytes->size();
  return CL_SUCCESS;
}

cl_context clCreateContext(const cl_context_properties* properties, cl_uint count,
                           const cl_device_id* devices,
                           void (*notify)(const char*, const void*, std::size_t, void*), void* data,
                           cl_int* status) {
  if (devices[0] == decoy()) std::abort();
  if (faults().refuses_contexts) return *status = CL_DEVICE_NOT_AVAILABLE, nullptr;
  cl_context made =
      real(clCreateContext, __func__)(properties, count, devices, notify, data, status);
  return contexts.count(made, 1), made;
}

cl_int clRetainContext(cl_context context) {
  return contexts.count(context, 1), real(clRetainContext, __func__)(context);
}

cl_int clReleaseContext(cl_context context) {
  return contexts.count(context, -1), real(clReleaseContext, __func__)(context);
}

cl_int clReleaseCommandQueue(cl_command_queue queue) {
  contexts.note_release(clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT);
  return real(clReleaseCommandQueue, __func__)(queue);
}

cl_int clReleaseMemObject(cl_mem memory) {
  contexts.note_release(clGetMemObjectInfo, memory, CL_MEM_CONTEXT);
  allocations.remove(memory);
  return real(clReleaseMemObject, __func__)(memory);
}

cl_int clReleaseProgram(cl_program program) {
  contexts.note_release(clGetProgramInfo, program, CL_PROGRAM_CONTEXT);
  return real(clReleaseProgram, __func__)(program);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint axes,
                              const std::size_t* offsets, const std::size_t* items,
                              const std::size_t* group, cl_uint waits, const cl_event* awaited,
                              cl_event* event) {
  cl_ulong local = 0;
  clGetKernelWorkGroupInfo(kernel, nullptr, CL_KERNEL_LOCAL_MEM_SIZE, sizeof local, &local,
                           nullptr);
  if (local > limit<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE).value_or(local)) return CL_OUT_OF_RESOURCES;
  if (*group > limit<std::size_t>(CL_DEVICE_MAX_WORK_ITEM_SIZES).value_or(*group))
    return CL_INVALID_WORK_ITEM_SIZE;
  return real(clEnqueueNDRangeKernel, __func__)(queue, kernel, axes, offsets, items, group, waits,
                                                awaited, event);
}

cl_int clGetEventInfo(cl_event event, cl_event_info what, std::size_t room, void* answer,
                      std::size_t* size) {
  const cl_int status = real(clGetEventInfo, __func__)(event, what, room, answer, size);
  if (what == CL_EVENT_COMMAND_EXECUTION_STATUS && faults().kernels_fail)
    *static_cast<cl_int*>(answer) = CL_OUT_OF_RESOURCES;
  return status;
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, std::size_t size, void* host,
                      cl_int* status) {
  if (is_out_of_memory(status)) return nullptr;
  return allocations.add(real(clCreateBuffer, __func__)(context, flags, size, host, status));
}

cl_mem clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                     const cl_image_desc* shape, void* host, cl_int* status) {
  const std::size_t side = std::max(shape->image_width, shape->image_height);
  if (faults().no_images || (faults().image_side && side > faults().image_side))
    return *status = CL_INVALID_OPERATION, nullptr;
  if (is_out_of_memory(status)) return nullptr;
  return allocations.add(
      real(clCreateImage, __func__)(context, flags, format, shape, host, status));
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char** texts,
                                     const std::size_t* sizes, cl_int* status) {
  ++faults().sources;
  std::string source;
  for (cl_uint i = 0; i < count; ++i)
    source.append(texts[i], sizes && sizes[i] ? sizes[i] : std::strlen(texts[i]));
  if (faults().no_doubles && source.find("double") != std::string::npos)
    source = "#error this device has no 64-bit floats\n";
  if (faults().breaks_source) source = "#error the driver's own words\n";
  if (faults().is_inexact) source = support::made_inexact(source);
  const char* text = source.c_str();
  return real(clCreateProgramWithSource, __func__)(context, 1, &text, nullptr, status);
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint count, const cl_device_id* devices,
                                     const std::size_t* sizes, const unsigned char** binaries,
                                     cl_int* statuses, cl_int* status) {
  ++faults().binaries;
  if (faults().refuses_binaries) return nullptr;
  return real(clCreateProgramWithBinary, __func__)(context, count, devices, sizes, binaries,
                                                   statuses, status);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
