// Products and convolutions with CLBlast, on operands that stay on the first OpenCL device.
#define CL_TARGET_OPENCL_VERSION 120
#include <clblast.h>

#include <stdexcept>

#include "../harness/contender.hpp"

namespace bench {
namespace {

template <class Status>
void require(Status status) {
  if (status != Status{})
    throw std::runtime_error("CLBlast or OpenCL gave " + std::to_string(static_cast<int>(status)));
}

/// Two operands and a result. A program runs one workload, so nothing is ever released.
struct on_device {
  cl_context context = nullptr;
  cl_command_queue queue = nullptr;
  cl_mem a = nullptr, b = nullptr, result = nullptr;

  cl_mem upload(const float* values, std::size_t count) const {
    cl_int status = CL_SUCCESS;
    cl_mem made = clCreateBuffer(context, CL_MEM_READ_WRITE, 4 * count, nullptr, &status);
    require(status);
    require(clEnqueueWriteBuffer(queue, made, CL_TRUE, 0, 4 * count, values, 0, nullptr, nullptr));
    return made;
  }

  on_device(std::span<const float> left, std::span<const float> right, std::span<float> output) {
    cl_platform_id platform = nullptr;
    cl_device_id device = nullptr;
    require(clGetPlatformIDs(1, &platform, nullptr));
    require(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr));
    context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    queue = clCreateCommandQueue(context, device, 0, nullptr);
    a = upload(left.data(), left.size()), b = upload(right.data(), right.size());
    result = upload(output.data(), output.size());
  }
};

job on_opencl(buffers& memory, const char* a, std::size_t a_count, const char* b,
              std::size_t b_count, std::size_t count, auto enqueue) {
  float* output = memory.output(count);
  on_device on({memory.input(a, a_count), a_count}, {memory.input(b, b_count), b_count},
               {output, count});
  job work = repeat([=]() mutable { require(enqueue(on)), require(clFinish(on.queue)); });
  work.publish = [=] {
    require(clEnqueueReadBuffer(on.queue, on.result, CL_TRUE, 0, 4 * count, output, 0, nullptr,
                                nullptr));
  };
  return work;
}

template <std::size_t M, std::size_t K = M, std::size_t N = M>
job product(buffers& memory) {
  return on_opencl(memory, "a", M * K, "b", K * N, M * N, [](on_device& on) {
    using clblast::Transpose;
    return clblast::Gemm(clblast::Layout::kRowMajor, Transpose::kNo, Transpose::kNo, M, N, K, 1.0F,
                         on.a, 0, K, on.b, 0, N, 0.0F, on.result, 0, N, &on.queue);
  });
}

template <std::size_t Batch, std::size_t In, std::size_t Out, std::size_t Window>
job convolution(buffers& memory) {
  static constexpr std::size_t side = 56, pixels = Batch * side * side, padding = Window / 2;
  return on_opencl(memory, "x", In * pixels, "weight", Out * In * Window * Window, Out * pixels,
                   [](on_device& on) {
                     return clblast::Convgemm<float>(clblast::KernelMode::kCrossCorrelation, In,
                                                     side, side, Window, Window, padding, padding,
                                                     1, 1, 1, 1, Out, Batch, on.a, 0, on.b, 0,
                                                     on.result, 0, &on.queue);
                   });
}

// It has no depthwise convolution.
const entries all(
    {
        {"opencl matmul 256", "CLBlast", product<256>},
        {"opencl matmul 200x500x330", "CLBlast", product<200, 500, 330>},
        {"opencl 3x3 32-32", "CLBlast", convolution<1, 32, 32, 3>},
        {"opencl 3x3 32-32, batch 2", "CLBlast", convolution<2, 32, 32, 3>},
        {"opencl 1x1 32-64", "CLBlast", convolution<1, 32, 64, 1>},
    },
    "CLBlast: " + std::to_string(CLBLAST_VERSION_MAJOR) + "." +
        std::to_string(CLBLAST_VERSION_MINOR) + ", untuned");

}  // namespace
}  // namespace bench
