// Elements as text: nested brackets and aligned columns, with the middle of long axes left out.
#pragma once

#include <ingot/core/config.hpp>
#include <ingot/core/scalar.hpp>

#include <string>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

/// `Spell` gives the digits of a number.
template <class T, class Spell>
class printer {
  /// A tensor with more elements shows only `edge` positions at each end of an axis.
  static constexpr i64 most_shown = 1000, edge = 3;

  Spell spell_;
  const i64* sizes_;
  int rank_;
  bool summarise_;
  std::size_t width_ = 0;
  std::string text_;

  void element(T value) {
    std::string digits;
    if constexpr (std::same_as<T, bool>) digits = value ? "true" : "false";
    else digits = spell_(+convert<element_t<widened(dtype_v<T>)>>(value));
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
  printer(Spell spell, const i64* sizes, int rank, i64 count)
      : spell_(spell), sizes_(sizes), rank_(rank), summarise_(count > most_shown) {}

  /// The first pass finds the width of a column.
  const std::string& print(const T* elements) {
    axis(elements, 0);
    text_.clear();
    axis(elements, 0);
    return text_;
  }
};

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
