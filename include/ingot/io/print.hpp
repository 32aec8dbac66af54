// `stream << tensor`: nested brackets and aligned columns, with the middle of long axes left out.
#pragma once

#include <ingot/ops/read.hpp>

#include <ostream>
#include <sstream>
#include <string>

namespace ingot {
namespace detail::inline INGOT_DETAIL_ABI {

template <class T>
class printer {
  /// A tensor with more elements shows only `edge` positions at each end of an axis.
  static constexpr i64 most_shown = 1000, edge = 3;

  const i64* sizes_;
  int rank_;
  bool summarise_;
  std::ostringstream cell_;
  std::size_t width_ = 0;
  std::string text_;

  void element(T value) {
    cell_.str("");
    if constexpr (std::same_as<T, bool>) cell_ << (value ? "true" : "false");
    else cell_ << +convert<element_t<widened(dtype_v<T>)>>(value);
    const std::string digits = cell_.str();
    width_ = digits.size() > width_ ? digits.size() : width_;
    text_.append(width_ - digits.size(), ' ').append(digits);
  }

  void axis(const T* first, int depth) {
    if (depth == rank_) return element(*first);
    i64 stride = 1;
    for (int i = depth + 1; i < rank_; ++i) stride *= sizes_[i];
    const auto below = static_cast<std::size_t>(rank_ - depth - 1);
    const std::string gap = "," + std::string(below, '\n') +
                            std::string(below ? static_cast<std::size_t>(depth) + 1 : 1, ' ');

    text_ += '[';
    for (i64 i = 0, size = sizes_[depth]; i < size; ++i) {
      if (i > 0) text_ += gap;
      if (summarise_ && i == edge && size > 2 * edge) text_ += "..." + gap, i = size - edge;
      axis(first + i * stride, depth + 1);
    }
    text_ += ']';
  }

 public:
  /// Numbers take their format from `like`.
  printer(const std::ostream& like, const i64* sizes, int rank, i64 count)
      : sizes_(sizes), rank_(rank), summarise_(count > most_shown) {
    cell_.flags(like.flags()), cell_.precision(like.precision()), cell_.imbue(like.getloc());
  }

  /// The first pass finds the width of a column.
  const std::string& print(const T* elements) {
    axis(elements, 0);
    text_.clear();
    axis(elements, 0);
    return text_;
  }
};

}  // namespace detail::inline INGOT_DETAIL_ABI

inline namespace INGOT_DETAIL_ABI {

/// Prints the elements, with the stream's precision and flags.
template <expression X>
std::ostream& operator<<(std::ostream& stream, const X& x) {
  const detail::tensor_for<X> value(x);
  detail::printer<dtype_of<X>> printer(stream, detail::access::storage(value).shape.values,
                                       detail::rank_of<X>, value.size());
  return stream << printer.print(value.data());
}

}  // namespace INGOT_DETAIL_ABI
}  // namespace ingot
