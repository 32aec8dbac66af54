// The choices that make up one trial of a rule, and the element values that it draws.
#pragma once

#include <ingot/graph/build.hpp>

#include <cmath>
#include <cstring>
#include <vector>

#include "support/random_graph_calls.hpp"

namespace checker {

using namespace ingot::detail;

/// Either random, or every sequence of choices in turn.
class choices {
 public:
  explicit choices(bool exhaustive) : exhaustive_(exhaustive) {}

  int below(i64 end) {
    if (!exhaustive_) return dice_.below(end);
    if (used_ == path_.size()) path_.push_back({0, static_cast<int>(end)});
    return path_[used_++].taken;
  }
  int between(int low, int high) { return low + below(high - low + 1); }
  bool one_in(int n) { return below(n) == 0; }
  template <class T>
  T among(std::initializer_list<T> options) {
    return options.begin()[below(std::ssize(options))];
  }
  tuple order(int rank) { return dice_.order(rank); }
  u64 bits() {
    u64 all = 0;
    for (int i = 0; i < 4; ++i) all = all << 16 | static_cast<u64>(dice_.below(1 << 16));
    return all;
  }

  /// Starts the next trial, unless every sequence has had its turn.
  bool advance() {
    used_ = 0;
    while (!path_.empty() && ++path_.back().taken == path_.back().end) path_.pop_back();
    return !exhaustive_ || !path_.empty();
  }

 private:
  struct fork {
    int taken, end;
  };
  bool exhaustive_;
  support::dice dice_{1};
  std::vector<fork> path_;
  std::size_t used_ = 0;
};

enum class floats : std::uint8_t {
  any,         ///< Half of them at the edges of the type.
  order_free,  ///< Sums and products of these are the same in any order, to the bit.
  moderate,    ///< Finite, and below 2 in size, as finite differences need.
  positive     ///< Moderate too.
};

inline double draw_float(choices& pick, dtype type, floats kind) {
  const double fraction = std::ldexp(static_cast<double>(pick.bits() >> 11), -53);
  if (kind == floats::positive) return 0.25 + 1.75 * fraction;
  const double sign = pick.one_in(2) ? 1 : -1;
  if (kind == floats::moderate) return sign * 2 * fraction;
  const double special = pick.among<double>({0, 0, 1, INFINITY, NAN});
  if (kind == floats::order_free)
    return sign * (pick.one_in(8) ? special : pick.among({0.5, 1., 2.}));

  const int digits = type == dtype::float64   ? 53
                     : type == dtype::float32 ? 24
                     : type == dtype::float16 ? 11
                                              : 8;
  const int top = type == dtype::float64 ? 1023 : type == dtype::float16 ? 15 : 127;
  const double step = std::ldexp(1, 1 - digits), least_normal = std::ldexp(1, 1 - top);
  const double edge = pick.among({least_normal * step, least_normal * (1 - step), least_normal,
                                  std::ldexp(2 - step, top), 1 + step, 0.5, 2., 3.});
  const double anywhere = std::ldexp(1 + fraction, pick.between(1 - top - digits, top));
  return sign * pick.among({special, special, edge, 8 * fraction, 8 * fraction, anywhere});
}

/// An element, as a constant's `value` holds it.
inline i64 draw(choices& pick, dtype type, floats kind) {
  if (is_float(type))
    return cast_constant(std::bit_cast<i64>(draw_float(pick, type, kind)), dtype::float64, type);
  if (type == dtype::boolean) return pick.below(2);
  const u64 limit = u64{1} << (8 * size_of(type) - 1), nearby = pick.between(-2, 1);
  const u64 bits = pick.among<u64>({nearby + 1, limit + nearby, pick.bits() % 16 - 8, pick.bits()});
  return cast_constant(static_cast<i64>(bits), dtype::int64, type);
}

/// Writes a constant's `value` as an element.
inline void write_value(unsigned char* to, dtype type, i64 value) {
  const auto put = [to](auto element) { std::memcpy(to, &element, sizeof element); };
  const auto real = std::bit_cast<double>(value);
  if (type == dtype::float16) put(ingot::half(real));
  else if (type == dtype::bfloat) put(ingot::bfloat16(real));
  else if (type == dtype::float32) put(static_cast<float>(real));
  else std::memcpy(to, &value, size_of(type));
}

}  // namespace checker
