// The values of the Eigen backend: strided arrays that hold floats as double and the rest as i64.
#pragma once

#include <ingot/backend/interface.hpp>
#include <cmath>
#include <ingot/graph/graph.hpp>
#include <ingot/storage/block.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI::on_eigen {

/// Copies share their elements, so a movement op changes only `shape`, `strides` and `first`.
struct array {
  tuple shape{}, strides{};  ///< An axis along which nothing varies has stride 0.
  i64 first = 0;
  shared_memory block;

  static constexpr i64 lane_bytes = 8;

  i64 count() const {
    i64 product = 1;
    for (int i = 0; i < shape.size; ++i) product *= shape.at[i];
    return product;
  }
  template <class Lane>
  Lane* lanes() const {
    return reinterpret_cast<Lane*>(block.data());
  }

  /// Calls `visit(i, position)` for the `i`-th element in row-major order.
  void for_each(auto visit) const {
    const int last = shape.size ? shape.size - 1 : 0;
    const i64 end = count(), length = shape.size ? shape.at[last] : 1, step = strides.at[last];
    i64 index[max_rank] = {};
    for (i64 i = 0, row = first; i < end; i += length) {
      for (i64 j = 0; j < length; ++j) visit(i + j, row + j * step);
      for (int k = last - 1; k >= 0; index[k--] = 0) {
        if (row += strides.at[k]; ++index[k] < shape.at[k]) break;
        row -= strides.at[k] * shape.at[k];
      }
    }
  }
};

/// Row-major unless `strides` are given. It has no memory of its own.
inline array laid_out(const tuple& shape, const i64* strides = nullptr) {
  array x{shape, {shape.size, {}}, 0, {}};
  for (i64 i = shape.size - 1, step = 1; i >= 0; --i) {
    x.strides.at[i] = shape.at[i] == 1 ? 0 : strides ? strides[i] : step;
    if (INGOT_DETAIL_MULTIPLY_OVERFLOWS(step, shape.at[i], &step) ||
        step >= unlimited / array::lane_bytes)
      fail("ingot: a tensor is too large for the eigen backend");
  }
  return x;
}

inline array zeroed(const tuple& shape) {
  array x = laid_out(shape);
  x.block = shared_memory(x.count() * array::lane_bytes);
  std::memset(x.block.data(), 0, static_cast<std::size_t>(x.block.size()));
  return x;
}

/// Copies one element of either kind.
inline void copy_lane(i64* to, const i64* from) { std::memcpy(to, from, array::lane_bytes); }

/// A row-major copy.
inline array packed(const array& x) {
  array result = zeroed(x.shape);
  i64 *to = result.lanes<i64>(), *from = x.lanes<i64>();
  x.for_each([=](i64 i, i64 at) { copy_lane(to + i, from + at); });
  return result;
}

inline array permuted(const array& x, const tuple& order) {
  array result = x;
  for (int i = 0; i < order.size; ++i)
    result.shape.at[i] = x.shape.at[order.at[i]], result.strides.at[i] = x.strides.at[order.at[i]];
  return result;
}

template <class T>
using lane_for = std::conditional_t<std::is_integral_v<T>, i64, double>;

/// An element as its lane, or back. The hardware would change a signalling NaN, which `bitcast`
/// sees.
template <class To, class From>
To converted(From x) {
  if constexpr (std::same_as<To, double> && !std::same_as<From, double> &&
                !std::is_integral_v<From>) {
    if (const float y = x; is_nan(y)) {
      const u64 bits = std::bit_cast<std::uint32_t>(y);
      return std::bit_cast<double>(bits >> 31 << 63 | u64{7} << 60 | (bits & 0x7fffffff) << 29);
    }
  } else if constexpr (std::same_as<From, double> && sizeof(To) < 8 && !std::is_integral_v<To>) {
    if (const auto bits = std::bit_cast<u64>(x); is_nan(x) && (bits >> 29 & 0x7fffff))
      return std::bit_cast<float>(
          static_cast<std::uint32_t>(bits >> 63 << 31 | (bits >> 29 & 0x7fffffff)));
  }
  return static_cast<To>(x);
}

/// Reads elements of `type` from memory of any alignment.
inline array load(dtype type, const array& layout, const void* memory) {
  array x = zeroed(layout.shape);
  with_element(type, [&]<class T>(T element) {
    layout.for_each([&, to = x.lanes<lane_for<T>>()](i64 i, i64 at) {
      std::memcpy(&element, static_cast<const char*>(memory) + at * i64{sizeof(T)}, sizeof(T));
      to[i] = converted<lane_for<T>>(element);
    });
  });
  return x;
}

/// `x` is row-major.
inline void store(dtype type, const array& layout, void* memory, const array& x) {
  with_element(type, [&]<class T>(T element) {
    layout.for_each([&, from = x.lanes<lane_for<T>>()](i64 i, i64 at) {
      element = converted<T>(from[i]);
      std::memcpy(static_cast<char*>(memory) + at * i64{sizeof(T)}, &element, sizeof(T));
    });
  });
}

/// The value of type `T` that a cast gives, in its lane.
template <class T, class Lane>
lane_for<T> nearest(Lane x) {
  if constexpr (std::is_integral_v<T> && !std::same_as<T, bool> && std::same_as<Lane, double>) {
    constexpr i64 top = sizeof(T) == 8 ? INT64_MAX : INT32_MAX;
    constexpr double end = sizeof(T) == 8 ? 0x1p63 : 0x1p31;
    return nearest<T>(x >= end ? top : x <= -end ? -top - 1 : x == x ? static_cast<i64>(x) : 0);
  } else {
    return converted<lane_for<T>>(converted<T>(x));
  }
}

/// Rounds or wraps `count` lanes of the kind that holds `from`, so that they are values of `to`.
inline void cast_in_place(void* lanes, i64 count, dtype from, dtype to) {
  const auto cast_each = [=]<class Lane, class T>(Lane x, T) {
    for (char *at = static_cast<char*>(lanes), *end = at + count * 8; at != end; at += 8) {
      std::memcpy(&x, at, 8);
      const lane_for<T> y = nearest<T>(x);
      std::memcpy(at, &y, 8);
    }
  };
  with_element(to, [&](auto as) { is_float(from) ? cast_each(0.0, as) : cast_each(i64{}, as); });
}

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI::on_eigen
