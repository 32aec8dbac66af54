// Arithmetic on sizes that may depend on run-time dims.
//
// A size is an i64: the number itself or, from `first_symbol` up, a term of a `size_table`. So
// static shapes cost nothing, and the same code serves both kinds.
#pragma once

#include <ingot/core/extent.hpp>
#include <ingot/core/list.hpp>
#include <ingot/graph/interval.hpp>

namespace ingot::detail {

inline constexpr i64 first_symbol = i64{1} << 62;

constexpr bool is_static(i64 size) { return size < first_symbol; }
constexpr int term_of(i64 size) { return static_cast<int>(size - first_symbol); }

struct size_term {
  enum class kind : std::uint8_t { variable, sum, product, quotient, least, most };

  kind is;
  /// Sizes. If one is static, it is `b`. A variable of a loop's body has in `a` the size that it
  /// is around the loop.
  i64 a, b;
  interval range;
  const char* name;  ///< Of the first dim that it depends on, for messages.
};

/// Equal expressions get the same term, so `==` on sizes proves equality (and `!=` nothing).
class size_table {
  using kind = size_term::kind;

 public:
  list<size_term> terms;

  /// A named dim is one variable wherever it occurs; each unnamed one is new.
  constexpr i64 variable(const extent& dim) {
    for (int i = 0; i < terms.size && !dim.is_unnamed(); ++i)
      if (terms[i].is == kind::variable && same_name(terms[i].name, dim.name))
        return first_symbol + i;
    return variable(dim.name, {0, dim.size ? dim.size : unlimited});
  }
  constexpr i64 variable(const char* name, interval range) {
    return first_symbol + terms.push({kind::variable, 0, 0, range, name});
  }

  constexpr interval range(i64 x) const {
    return is_static(x) ? interval{x, x} : terms[term_of(x)].range;
  }

  constexpr i64 plus(i64 x, i64 y) {
    if (x < first_symbol && y < first_symbol) return x + y;
    if (x < y) return plus(y, x);
    if (y == 0) return x;
    if (const size_term t = terms[term_of(x)]; t.is == kind::sum && is_static(t.b) && is_static(y))
      return plus(t.a, t.b + y);
    return term(kind::sum, x, y, range(x) + range(y));
  }

  constexpr i64 minus(i64 x, i64 y) { return x == y ? 0 : plus(x, times(y, -1)); }

  /// Keeps the static factor outermost.
  constexpr i64 times(i64 x, i64 y) {
    if (x < first_symbol && y < first_symbol) return x * y;
    if (x < y) return times(y, x);
    const factors p = factor(x), q = factor(y);
    const i64 scale = p.scale * q.scale;
    if (scale == 0) return 0;
    const i64 high = greater(p.symbol, q.symbol), low = lesser(p.symbol, q.symbol);
    const i64 symbol = low == 1 ? high : term(kind::product, high, low, range(high) * range(low));
    return scale == 1 ? symbol : term(kind::product, symbol, scale, range(symbol) * range(scale));
  }

  /// Whether `x` is provably a multiple of `y`.
  constexpr bool divides(i64 y, i64 x) { return x == 0 || exact_quotient(x, y) != 0; }

  /// Rounds down.
  constexpr i64 over(i64 x, i64 y) {
    if (is_static(x) && is_static(y)) return floored_quotient(x, y);
    if (const i64 quotient = exact_quotient(x, y)) return quotient;
    return x == 0 ? 0 : term(kind::quotient, x, y, range(x) / range(y));
  }

  constexpr i64 least(i64 x, i64 y) {
    const interval p = range(x), q = range(y);
    if (x == y || at_most(x, y)) return x;
    if (at_most(y, x)) return y;
    return term(kind::least, x, y, {lesser(p.low, q.low), lesser(p.high, q.high)});
  }

  constexpr i64 most(i64 x, i64 y) {
    const interval p = range(x), q = range(y);
    if (x == y || at_most(y, x)) return x;
    if (at_most(x, y)) return y;
    return term(kind::most, x, y, {greater(p.low, q.low), greater(p.high, q.high)});
  }

  constexpr i64 rounded_up(i64 x, i64 unit) { return times(over(plus(x, unit - 1), unit), unit); }

 private:
  struct factors {
    i64 symbol, scale;  ///< `symbol` is 1 for a static size.
  };

  constexpr bool at_most(i64 x, i64 y) const {
    if (is_static(x) && is_static(y)) return x <= y;
    return range(x).high < unlimited && range(y).low > -unlimited && range(x).high <= range(y).low;
  }

  constexpr factors factor(i64 x) const {
    if (is_static(x)) return {1, x};
    const size_term& t = terms[term_of(x)];
    return t.is == kind::product && is_static(t.b) ? factors{t.a, t.b} : factors{x, 1};
  }

  /// 0 if `y` is not a factor of `x`.
  constexpr i64 exact_quotient(i64 x, i64 y) {
    const factors p = factor(x), q = factor(y);
    if (q.scale == 0 || p.scale % q.scale != 0) return 0;
    i64 symbol = q.symbol == 1 ? p.symbol : p.symbol == q.symbol ? 1 : 0;
    if (!symbol && p.symbol != 1) {
      const size_term& t = terms[term_of(p.symbol)];
      if (t.is == kind::product) symbol = t.a == q.symbol ? t.b : t.b == q.symbol ? t.a : 0;
    }
    return times(symbol, p.scale / q.scale);
  }

  constexpr i64 term(kind is, i64 a, i64 b, interval values) {
    for (int i = terms.size - 1; i >= 0; --i)
      if (terms.data[i].a == a && terms.data[i].b == b && terms.data[i].is == is)
        return first_symbol + i;
    return first_symbol + terms.push({is, a, b, values, terms[term_of(greater(a, b))].name});
  }
};

/// Restates sizes of one table in another, given what the variables are there. One that is not
/// given becomes a new variable.
class size_mapping {
  size_table& to_;
  list<size_term> from_;
  list<i64> values_;
  list<bool> known_;

 public:
  constexpr size_mapping(const list<size_term>& from, size_table& to)
      : to_(to), from_(from.borrow()), values_(from.size), known_(from.size) {}

  /// Does nothing unless `size` is a variable that has no value yet.
  constexpr void bind(i64 size, i64 value) {
    if (is_static(size) || known_[term_of(size)] ||
        from_[term_of(size)].is != size_term::kind::variable)
      return;
    known_[term_of(size)] = true, values_[term_of(size)] = value;
  }

  constexpr i64 operator()(i64 size) {
    if (is_static(size)) return size;
    const int i = term_of(size);
    if (known_[i]) return values_[i];
    using kind = size_term::kind;
    const size_term t = from_[i];
    known_[i] = true;
    if (t.is == kind::variable)
      return values_[i] = first_symbol + to_.terms.push({t.is, size, 0, t.range, t.name});
    const i64 a = (*this)(t.a), b = (*this)(t.b);
    return values_[i] = t.is == kind::sum        ? to_.plus(a, b)
                        : t.is == kind::product  ? to_.times(a, b)
                        : t.is == kind::quotient ? to_.over(a, b)
                        : t.is == kind::least    ? to_.least(a, b)
                                                 : to_.most(a, b);
  }
};

inline namespace INGOT_DETAIL_ABI {

constexpr i64 value_of(i64 size, const i64* values) {
  return size < first_symbol ? size : values[size - first_symbol];
}

/// Fills in `values` for the terms that are not variables. `terms[0]` is number `first`.
constexpr void evaluate_sizes(const size_term* terms, int count, int first, i64* values) {
  using kind = size_term::kind;
  for (int i = first; i < first + count; ++i) {
    const size_term& t = terms[i - first];
    if (t.is == kind::variable) continue;
    const i64 a = value_of(t.a, values), b = value_of(t.b, values);
    i64 result = t.is == kind::quotient ? floored_quotient(a, b)
                 : t.is == kind::least  ? lesser(a, b)
                                        : greater(a, b);
    if ((t.is == kind::sum && INGOT_DETAIL_ADD_OVERFLOWS(a, b, &result)) ||
        (t.is == kind::product && INGOT_DETAIL_MULTIPLY_OVERFLOWS(a, b, &result)) ||
        result >= unlimited)
      fail("ingot: a size computed from dim \"%s\" overflows", t.name);
    values[i] = result;
  }
}

}  // namespace INGOT_DETAIL_ABI
}  // namespace ingot::detail
