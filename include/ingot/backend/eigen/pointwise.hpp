// The pointwise primitives as Eigen expressions, on doubles and on 64-bit integers.
#pragma once

#include <Eigen/Core>
#include <ingot/backend/eigen/array.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI::on_eigen {

/// A stride known only at run time keeps Eigen to the C library's math, which is right over the
/// whole range. And as a type of ours, it puts the unit's baseline in every expression's symbol.
struct own_stride : Eigen::InnerStride<> {
  own_stride(Eigen::Index step = 1) : Eigen::InnerStride<>(step) {}
};

template <class Lane>
using line = Eigen::Map<Eigen::Array<Lane, Eigen::Dynamic, 1>, Eigen::Unaligned, own_stride>;

/// The lanes of a result and its operands. `out` may be one of the others.
struct operands {
  void *out, *a, *b, *c;
  i64 count;
};

template <class Lane>
struct lines {
  line<Lane> out, a, b, c;
  line<i64> mask;  ///< `a`, where that is a condition.

  lines(const operands& x)
      : out(static_cast<Lane*>(x.out), x.count),
        a(static_cast<Lane*>(x.a), x.count),
        b(static_cast<Lane*>(x.b), x.count),
        c(static_cast<Lane*>(x.c), x.count),
        mask(static_cast<i64*>(x.a), x.count) {}

  /// For what Eigen lacks, or leaves undefined.
  void each(Lane (*function)(Lane, Lane)) { out = a.binaryExpr(b, function); }
};
using reals = lines<double>;
using integers = lines<i64>;
using ring = lines<u64>;  ///< Integers that wrap.

// Python's `divmod`. Integer division by zero gives 0.

inline double real_remainder(double a, double b) {
  const double rest = std::fmod(a, b);
  return (rest < 0 && b > 0) || (rest > 0 && b < 0) ? rest + b : rest;
}
inline double real_quotient(double a, double b) {
  const double rest = std::fmod(a, b), toward_zero = std::round((a - rest) / b);
  if (b == 0 || a == 0) return a / b;
  if ((rest < 0 && b > 0) || (rest > 0 && b < 0)) return toward_zero - 1;
  return toward_zero == 0 ? 0 : toward_zero;
}
inline i64 whole_quotient(i64 a, i64 b) {
  if (b == 0 || b == -1) return static_cast<i64>(static_cast<u64>(a) * static_cast<u64>(b));
  return a / b - (a % b != 0 && (a ^ b) < 0);
}
inline u64 whole_remainder(u64 a, u64 b) {
  return b ? a - b * static_cast<u64>(whole_quotient(static_cast<i64>(a), static_cast<i64>(b))) : 0;
}

/// A negative power is 0, unless the base is 1 or -1.
inline u64 whole_power(u64 a, u64 b) {
  if (static_cast<i64>(b) < 0 && a != 1 && a != UINT64_MAX) return 0;
  return b == 0 ? 1 : whole_power(a * a, b / 2) * (b % 2 ? a : 1);
}

inline u64 scrambled(u64 z, u64) { return split_mix(z); }

/// Each function leaves its result in the lanes of its operands, yet to be rounded or wrapped.
struct pointwise_entry {
  op code;
  void (*on_reals)(const operands&);
  void (*on_integers)(const operands&);
};

/// Adapts a lambda on `lines` to an entry.
template <class Formula>
inline constexpr auto formula = +[](const operands& x) { Formula{}(x); };

template <class OnReals, class OnIntegers = std::nullptr_t>
constexpr pointwise_entry entry(op code, OnReals, OnIntegers = {}) {
  pointwise_entry made{code, nullptr, nullptr};
  if constexpr (std::is_class_v<OnReals>) made.on_reals = formula<OnReals>;
  if constexpr (std::is_class_v<OnIntegers>) made.on_integers = formula<OnIntegers>;
  return made;
}

inline void apply(op code, bool on_reals, const operands& given) {
  constexpr auto same = [](ring x) { x.out = x.a; };
  // clang-format off
  static constexpr pointwise_entry table[] = {
    entry(op::cast,         [](reals x) { x.out = x.a; },             same),
    entry(op::negate,       [](reals x) { x.out = -x.a; },            [](ring x) { x.out = -x.a; }),
    entry(op::abs,          [](reals x) { x.out = x.a.abs(); },
                            [](ring x) { x.out = (x.mask < 0).select(-x.a, x.a); }),
    entry(op::relu,         [](reals x) { x.out = (x.a < 0).select(0, x.a); },
                            [](integers x) { x.out = x.a.max(0); }),
    entry(op::floor,        [](reals x) { x.out = x.a.floor(); },     same),
    entry(op::round,        [](reals x) { x.out = x.a.rint(); },      same),
    entry(op::add,          [](reals x) { x.out = x.a + x.b; }, [](ring x) { x.out = x.a + x.b; }),
    entry(op::subtract,     [](reals x) { x.out = x.a - x.b; }, [](ring x) { x.out = x.a - x.b; }),
    entry(op::multiply,     [](reals x) { x.out = x.a * x.b; }, [](ring x) { x.out = x.a * x.b; }),
    entry(op::multiply_add, [](reals x) { x.out = x.a * x.b + x.c; },
                            [](ring x) { x.out = x.a * x.b + x.c; }),
    entry(op::maximum,      [](reals x) { x.out = (x.a > x.b || x.a != x.a).select(x.a, x.b); },
                            [](integers x) { x.out = x.a.max(x.b); }),
    entry(op::minimum,      [](reals x) { x.out = (x.a < x.b || x.a != x.a).select(x.a, x.b); },
                            [](integers x) { x.out = x.a.min(x.b); }),
    entry(op::bit_and,      nullptr, [](ring x) { x.each([](u64 a, u64 b) { return a & b; }); }),
    entry(op::bit_or,       nullptr, [](ring x) { x.each([](u64 a, u64 b) { return a | b; }); }),
    entry(op::bit_xor,      nullptr, [](ring x) { x.each([](u64 a, u64 b) { return a ^ b; }); }),
    entry(op::less,         [](reals x) { x.out = (x.a < x.b).cast<double>(); },
                            [](integers x) { x.out = (x.a < x.b).cast<i64>(); }),
    entry(op::less_equal,   [](reals x) { x.out = (x.a <= x.b).cast<double>(); },
                            [](integers x) { x.out = (x.a <= x.b).cast<i64>(); }),
    entry(op::equal,        [](reals x) { x.out = (x.a == x.b).cast<double>(); },
                            [](integers x) { x.out = (x.a == x.b).cast<i64>(); }),
    entry(op::where,        [](reals x) { x.out = (x.mask != 0).select(x.b, x.c); },
                            [](ring x) { x.out = (x.mask != 0).select(x.b, x.c); }),
    entry(op::divide,       [](reals x) { x.out = x.a / x.b; }),
    entry(op::sqrt,         [](reals x) { x.out = x.a.sqrt(); }),
    entry(op::floor_divide, [](reals x) { x.each(real_quotient); },
                            [](integers x) { x.each(whole_quotient); }),
    entry(op::remainder,    [](reals x) { x.each(real_remainder); },
                            [](ring x) { x.each(whole_remainder); }),
    entry(op::scramble,     nullptr, [](ring x) { x.each(scrambled); }),
    entry(op::exp,          [](reals x) { x.out = x.a.exp(); }),
    entry(op::exp2,         [](reals x) { x.each([](double a, double) { return std::exp2(a); }); }),
    entry(op::expm1,        [](reals x) { x.out = x.a.expm1(); }),
    entry(op::log,          [](reals x) { x.out = x.a.log(); }),
    entry(op::log2,         [](reals x) { x.each([](double a, double) { return std::log2(a); }); }),
    entry(op::log1p,        [](reals x) { x.out = x.a.log1p(); }),
    entry(op::sin,          [](reals x) { x.out = x.a.sin(); }),
    entry(op::cos,          [](reals x) { x.out = x.a.cos(); }),
    entry(op::tanh,         [](reals x) { x.out = x.a.tanh(); }),
    entry(op::erf,          [](reals x) { x.each([](double a, double) { return std::erf(a); }); }),
    entry(op::atan2,        [](reals x) { x.each(std::atan2); }),
    entry(op::pow,          [](reals x) { x.each(std::pow); }, [](ring x) { x.each(whole_power); }),
  };
  // clang-format on
  for (const pointwise_entry& e : table)
    if (const auto function = on_reals ? e.on_reals : e.on_integers; e.code == code && function)
      return function(given);
  fail("ingot: the eigen backend has no %s for %s", name_of(code),
       on_reals ? "floats" : "integers");
}

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI::on_eigen
