// What crosses between a caller and a compiled graph.
#pragma once

#include <ingot/core/dtype.hpp>

namespace ingot {

/// What a call costs. The values may improve from one release to the next.
struct statistics {
  std::int64_t kernels = 0;  ///< Launches, copies and checks included.
  std::int64_t flops = 0;
  std::int64_t workspace_bytes = 0;
  std::int64_t plans = 0;        ///< The sets of run-time sizes that a program is ready for.
  std::int64_t image_reads = 0;  ///< In the source of the OpenCL kernels that a call launches.
  std::int64_t gated_reads = 0;  ///< Those of them that are under a condition.
};

namespace detail {

/// The caller's memory for one port.
struct argument {
  char* data;
  const i64* sizes;    ///< One for each axis.
  const i64* strides;  ///< In elements; null if contiguous.
};

/// As an argument's first stride, it says that `data` points to a handle of a device's memory.
inline constexpr i64 device_stride = INT64_MIN;

/// A tensor in a device's memory. `ingot_backend()` gives the options for a call there, and
/// `ingot_like<Result>` is the type in which such a call returns a tensor.
template <class X>
concept on_device = requires { bare<X>::ingot_on_device; };

template <class X>
concept is_device_output = on_device<X> && !std::is_const_v<std::remove_reference_t<X>>;

inline namespace INGOT_DETAIL_ABI {

inline bool is_on_device(const argument& given) {
  return given.strides && *given.strides == device_stride;
}

template <class Storage>
INGOT_DETAIL_INLINE argument argument_of(const Storage& storage) {
  return {const_cast<char*>(reinterpret_cast<const char*>(storage.data())), storage.shape.values,
          storage.strides()};
}

}  // namespace INGOT_DETAIL_ABI
}  // namespace detail
}  // namespace ingot
