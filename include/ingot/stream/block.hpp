// A block of a signal in the caller's memory, whose time axis may be anywhere.
#pragma once

#include <ingot/storage/footprint.hpp>
#include <ingot/stream/timing.hpp>

#include <cstring>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

/// Has a row along time for each element of a frame.
template <int Rank, i64 Bytes>
class signal_block {
  /// The frames that are transposed together, which then stay in the cache.
  static constexpr i64 tile = 16;

  const argument& given_;
  int axis_;
  i64 strides_[Rank] = {};  ///< In bytes.
  i64 rows_ = 1;

 public:
  static constexpr i64 each = Bytes;

  INGOT_DETAIL_INLINE signal_block(const argument& given, int axis) : given_(given), axis_(axis) {
    for (i64 i = Rank - 1, dense = 1; i >= 0; dense *= given.sizes[i--]) {
      strides_[i] = Bytes * (given.strides ? given.strides[i] : dense);
      rows_ *= i == axis ? 1 : given.sizes[i];
    }
  }

  i64 step() const { return strides_[axis_]; }

  /// Calls `visit(number, first element)` on each row.
  INGOT_DETAIL_INLINE void for_each_row(auto visit) const {
    i64 index[Rank] = {}, offset = 0;
    for (i64 row = 0; row < rows_; ++row) {
      visit(row, given_.data + offset);
      for (int i = Rank - 1; i >= 0; index[i--] = 0) {
        if (i == axis_) continue;
        offset += strides_[i];
        if (++index[i] < given_.sizes[i]) break;
        offset -= strides_[i] * given_.sizes[i];
      }
    }
  }

  footprint footprint_of_row(const char* row) const {
    const i64 start = address_of({const_cast<char*>(row), {}, {}}),
              last = (given_.sizes[axis_] - 1) * step();
    return {start + lesser(last, 0), start + greater(last, 0) + Bytes};
  }

  /// Copies `count` frames from `first` on to where they lie one after another, or back.
  template <bool Inwards>
  void transfer(i64 first, i64 count, char* frames) const {
    const auto move = [](char* theirs, char* ours, i64 bytes) {
      std::memcpy(Inwards ? ours : theirs, Inwards ? theirs : ours,
                  static_cast<std::size_t>(bytes));
    };
    const i64 apart = step(), frame_bytes = rows_ * Bytes;
    if (rows_ > 0 && apart == frame_bytes && (rows_ == 1 || !given_.strides))
      return move(given_.data + first * apart, frames, count * apart);
    for (i64 from = 0; from < count; from += tile)
      for_each_row([=, to = lesser(from + tile, count)](i64 row, char* start) {
        for (i64 t = from; t < to; ++t)
          move(start + (first + t) * apart, frames + t * frame_bytes + row * Bytes, Bytes);
      });
  }
};

/// Whether writing the first part of `out` could change samples of `in` that come later.
template <class Out, class In>
bool overtakes(const Out& out, const In& in, frame_rate rate) {
  const i64 direction = in.step() < 0 ? -1 : 1, pace = out.step() * direction;
  const bool keeps_behind = pace > 0 && pace * rate.frames <= in.step() * direction * rate.samples;
  bool found = false;
  out.for_each_row([&](i64, const char* written) {
    in.for_each_row([&](i64, const char* read) {
      const footprint to = out.footprint_of_row(written), from = in.footprint_of_row(read);
      const i64 lead = direction > 0 ? to.first - from.first : from.end - to.end;
      found = found || (to.first < from.end && from.first < to.end &&
                        (!keeps_behind || lead + Out::each > pace));
    });
  });
  return found;
}

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
