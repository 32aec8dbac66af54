// What crosses between a caller and a compiled graph.
#pragma once

#include <ingot/core/dtype.hpp>

namespace ingot {

/// What a call costs. The values may improve from one release to the next.
struct statistics {
  std::int64_t kernels = 0;  ///< Launches, copies and checks included.
  std::int64_t flops = 0;
  std::int64_t workspace_bytes = 0;
  std::int64_t plans = 0;  ///< The sets of run-time sizes that a program is ready for.
};

namespace detail {

/// The caller's memory for one port.
struct argument {
  char* data;
  const i64* sizes;    ///< One for each axis.
  const i64* strides;  ///< In elements; null if contiguous.
};

inline namespace INGOT_DETAIL_ABI {

template <class Storage>
INGOT_DETAIL_INLINE argument argument_of(const Storage& storage) {
  return {const_cast<char*>(reinterpret_cast<const char*>(storage.data())), storage.shape.values,
          storage.strides()};
}

}  // namespace INGOT_DETAIL_ABI
}  // namespace detail
}  // namespace ingot
