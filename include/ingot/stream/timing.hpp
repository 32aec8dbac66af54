// How many frames of a value can be computed from the samples that a stream has had so far.
#pragma once

#include <ingot/core/list.hpp>
#include <ingot/core/scalar.hpp>

#include <numeric>

namespace ingot::detail {

/// Frames for each sample of the input, in lowest terms.
struct frame_rate {
  i64 frames, samples;

  constexpr frame_rate scaled(i64 times, i64 over) const {
    const i64 common = std::gcd(frames * times, samples * over);
    return {frames * times / common, samples * over / common};
  }
  /// Of the whole hops in so many samples.
  constexpr i64 frames_for(i64 count) const { return count / samples * frames; }
  constexpr bool operator==(const frame_rate&) const = default;
};

/// A count of frames, as a function of the counts `a` and `b` of earlier timings.
struct timing {
  enum class kind : std::uint8_t {
    input,
    scaled,  ///< (a * times + plus) / over, rounded down, and no less than 0.
    least,
    once,  ///< 1 when a has reached `plus`, and until then 0.
    gated  ///< a, but 0 while b is.
  };

  kind is;
  int a, b;
  i64 times, plus, over;
  frame_rate rate;

  constexpr bool operator==(const timing&) const = default;
};

/// Of a value that can be computed for any frame at any time.
inline constexpr int no_timing = -1;

/// Values whose timings get the same number can share a kernel, so each is put in a normal form.
class timing_table {
  using kind = timing::kind;

  constexpr int intern(const timing& wanted) {
    for (int i = 0; i < all.size; ++i)
      if (all.data[i] == wanted) return i;
    return all.push(wanted);
  }

  constexpr timing as_scaled(int id) const {
    return all[id].is == kind::scaled ? all[id] : timing{kind::scaled, id, 0, 1, 0, 1, {}};
  }

 public:
  static constexpr int input = 0;
  list<timing> all;

  constexpr timing_table() { all.push({kind::input, 0, 0, 1, 0, 1, {1, 1}}); }

  constexpr int scaled(int a, i64 times, i64 plus, i64 over) {
    const i64 common = std::gcd(times, over);
    times /= common, over /= common, plus = floored_quotient(plus, common);
    if (times == 1 && plus == 0 && over == 1) return a;
    // Two steps are one where the first neither rounds nor stops at 0, or the second hides that.
    if (const timing first = all[a]; first.is == kind::scaled) {
      if (first.over == 1 && first.plus >= 0)
        return scaled(first.a, first.times * times, first.plus * times + plus, over);
      if (times == 1 && plus < over)
        return scaled(first.a, first.times, first.plus + plus * first.over, first.over * over);
    }
    return intern({kind::scaled, a, 0, times, plus, over, all[a].rate.scaled(times, over)});
  }

  /// The two have one rate.
  constexpr int least(int a, int b) {
    if (a == b || a == no_timing || b == no_timing) return a == no_timing ? b : a;
    const timing x = as_scaled(a), y = as_scaled(b);
    if (x.a == y.a && x.times == y.times && x.over == y.over) return x.plus < y.plus ? a : b;
    if (a < b) std::swap(a, b);
    if (const timing later = all[a]; later.is == kind::least && (later.a == b || later.b == b))
      return a;
    return intern({kind::least, a, b, 1, 0, 1, all[a].rate});
  }

  constexpr int once(int a, i64 count) { return intern({kind::once, a, 0, 1, count, 1, {0, 1}}); }
  constexpr int gated(int a, int by) { return intern({kind::gated, a, by, 1, 0, 1, all[a].rate}); }
};

inline namespace INGOT_DETAIL_ABI {

/// `counts` has those of the earlier timings.
INGOT_DETAIL_INLINE i64 count_at(const timing& t, const i64* counts, i64 samples) {
  using kind = timing::kind;
  if (t.is == kind::input) return samples;
  const i64 a = counts[t.a];
  if (t.is == kind::scaled) return greater(a * t.times + t.plus, 0) / t.over;
  if (t.is == kind::least) return lesser(a, counts[t.b]);
  if (t.is == kind::once) return a >= t.plus;
  return counts[t.b] > 0 ? a : 0;
}

}  // namespace INGOT_DETAIL_ABI
}  // namespace ingot::detail
