// Lists the devices, and asks each whether it can run our kernels and what it can do.
#pragma once

#include <ingot/backend/opencl/library.hpp>
#include <ingot/backend/opencl/target.hpp>

#include <bit>
#include <vector>

namespace ingot::detail::inline INGOT_DETAIL_ABI::on_opencl {

/// On every platform. One whose driver fails has none.
inline std::vector<cl_device_id> devices_of(cl_device_type type) {
  const auto listed = []<class Handle>(Handle, auto function, auto... about) {
    cl_uint count = 0;
    if (function(about..., 0, nullptr, &count) != CL_SUCCESS) count = 0;
    std::vector<Handle> all(count);
    if (count > 0 && function(about..., count, all.data(), nullptr) != CL_SUCCESS) all.clear();
    return all;
  };
  std::vector<cl_device_id> all;
  for (cl_platform_id platform : listed(cl_platform_id{}, cl().platforms))
    for (cl_device_id device : listed(cl_device_id{}, cl().devices, platform, type))
      all.push_back(device);
  return all;
}

/// A question that the device does not answer gives 0 or no text, so that a broken device or an old
/// one counts as lacking the feature.
class device_facts {
  cl_device_id device_;

  template <class T>
  T number(cl_device_info what) const {
    T answer{};
    // NOLINTNEXTLINE(bugprone-sizeof-expression): some answers are handles
    const std::size_t size = sizeof answer;
    return cl().device_info(device_, what, size, static_cast<void*>(&answer), nullptr) ? T{}
                                                                                       : answer;
  }

  /// With a zero after the last.
  template <class T>
  std::vector<T> several(cl_device_info what) const {
    std::size_t size = 0;
    if (cl().device_info(device_, what, 0, nullptr, &size) != CL_SUCCESS) size = 0;
    std::vector<T> all(size / sizeof(T) + 1);
    if (cl().device_info(device_, what, size, all.data(), nullptr) != CL_SUCCESS) all = {T{}};
    return all;
  }

  std::string text(cl_device_info what) const { return several<char>(what).data(); }

  bool has_extension(const std::string& wanted) const {
    return (" " + text(CL_DEVICE_EXTENSIONS) + " ").find(" " + wanted + " ") != std::string::npos;
  }

  bool has_in_float(cl_device_fp_config wanted) const {
    return (number<cl_device_fp_config>(CL_DEVICE_SINGLE_FP_CONFIG) & wanted) == wanted;
  }

  /// Of an answer such as "OpenCL C 1.1 Mesa".
  static bool is_before_1_2(const std::string& version) {
    const std::size_t first = version.find_first_of("0123456789");
    const std::string from_number = first == std::string::npos ? "" : version.substr(first);
    return from_number.empty() || from_number.starts_with("1.0") || from_number.starts_with("1.1");
  }

 public:
  explicit device_facts(cl_device_id device) : device_(device) {}

  std::string name() const { return text(CL_DEVICE_NAME); }
  cl_platform_id platform() const { return number<cl_platform_id>(CL_DEVICE_PLATFORM); }
  u64 largest_allocation() const { return number<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE); }
  /// A kernel's own limit counts the work-items along all three axes, and ours use one.
  std::size_t largest_group() const {
    return several<std::size_t>(CL_DEVICE_MAX_WORK_ITEM_SIZES)[0];
  }

  /// Of the device and its driver.
  std::string identity() const {
    return name() + "\n" + text(CL_DEVICE_VERSION) + "\n" + text(CL_DRIVER_VERSION) + "\n" +
           ask_text(cl().platform_info, platform(), cl_platform_info{CL_PLATFORM_VERSION});
  }

  /// Why it cannot run our kernels, as the rest of a sentence about it; or nothing.
  std::string obstacle() const {
    if (!number<cl_bool>(CL_DEVICE_AVAILABLE)) return "is not available";
    for (const int what : {CL_DEVICE_VERSION, CL_DEVICE_OPENCL_C_VERSION})
      if (const std::string version = text(static_cast<cl_device_info>(what));
          is_before_1_2(version))
        return "is older than OpenCL 1.2 (it has \"" + version + "\")";
    if (!number<cl_bool>(CL_DEVICE_COMPILER_AVAILABLE)) return "has no compiler";
    if (text(CL_DEVICE_PROFILE) != "FULL_PROFILE" && !has_extension("cles_khr_int64"))
      return "has no 64-bit integers";
    if (!has_in_float(CL_FP_INF_NAN)) return "has no infinity or NaN";
    if (!has_in_float(CL_FP_ROUND_TO_NEAREST)) return "cannot round to nearest";
    if ((number<cl_bool>(CL_DEVICE_ENDIAN_LITTLE) != 0) !=
        (std::endian::native == std::endian::little))
      return "has another byte order than the host";
    return {};
  }

  target abilities() const {
    target can;
    can.has_images = number<cl_bool>(CL_DEVICE_IMAGE_SUPPORT);
    can.has_doubles = has_extension("cl_khr_fp64");
    can.has_fast_fma = has_in_float(CL_FP_FMA);
    can.rounds_divide_and_sqrt = has_in_float(CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT);
    const auto type = number<cl_device_type>(CL_DEVICE_TYPE);
    can.is_cpu = (type & CL_DEVICE_TYPE_CPU) && !(type & CL_DEVICE_TYPE_GPU);
    const auto width = number<cl_uint>(CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT);
    can.vector_width = !can.is_cpu || width < 8 ? 4 : width < 16 ? 8 : 16;
    can.local_bytes = static_cast<i64>(number<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE));
    can.image_width = static_cast<i64>(number<std::size_t>(CL_DEVICE_IMAGE2D_MAX_WIDTH));
    can.image_height = static_cast<i64>(number<std::size_t>(CL_DEVICE_IMAGE2D_MAX_HEIGHT));
    can.images_read = number<cl_uint>(CL_DEVICE_MAX_READ_IMAGE_ARGS);
    can.images_written = number<cl_uint>(CL_DEVICE_MAX_WRITE_IMAGE_ARGS);
    return can;
  }
};

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI::on_opencl
