// An OpenCL library that passes each call on to the real one, unless a test asks for a fault.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>

#include <algorithm>
#include <cstring>

#include "opencl/faults.hpp"

driver_faults& faults() {
  static driver_faults asked;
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

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room,
                      cl_device_id* devices, cl_uint* count) {
  return real(clGetDeviceIDs, __func__)(platform, faults().is_gpu ? CL_DEVICE_TYPE_ALL : type, room,
                                        devices, count);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info what, std::size_t room, void* answer,
                       std::size_t* size) {
  const cl_int status = real(clGetDeviceInfo, __func__)(device, what, room, answer, size);
  const bool is_side = what == CL_DEVICE_IMAGE2D_MAX_WIDTH || what == CL_DEVICE_IMAGE2D_MAX_HEIGHT;
  if (!answer) return status;
  if ((what == CL_DEVICE_IMAGE_SUPPORT && faults().no_images) ||
      (what == CL_DEVICE_EXTENSIONS && faults().no_doubles))
    std::memset(answer, 0, room);
  if (is_side && faults().image_side) *static_cast<std::size_t*>(answer) = faults().image_side;
  if (what == CL_DEVICE_TYPE && faults().is_gpu)
    *static_cast<cl_device_type*>(answer) = CL_DEVICE_TYPE_GPU;
  return status;
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, std::size_t size, void* host,
                      cl_int* status) {
  if (is_out_of_memory(status)) return nullptr;
  return real(clCreateBuffer, __func__)(context, flags, size, host, status);
}

cl_mem clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                     const cl_image_desc* shape, void* host, cl_int* status) {
  const std::size_t side = std::max(shape->image_width, shape->image_height);
  if (faults().no_images || (faults().image_side && side > faults().image_side))
    return *status = CL_INVALID_OPERATION, nullptr;
  if (is_out_of_memory(status)) return nullptr;
  return real(clCreateImage, __func__)(context, flags, format, shape, host, status);
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char** texts,
                                     const std::size_t* sizes, cl_int* status) {
  const char* broken = "#error the driver's own words\n";
  ++faults().sources;
  return real(clCreateProgramWithSource, __func__)(
      context, count, faults().breaks_source ? &broken : texts, sizes, status);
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
