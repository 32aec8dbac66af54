// Tries a rule on instances of its own pattern, and says how it is wrong.
#pragma once

#include <ingot/rules/gradient.hpp>

#include <sstream>
#include <string>

#include "rules/checker/instantiate.hpp"
#include "rules/checker/meaning.hpp"

namespace checker {

/// The result of one trial.
struct finding {
  bool compared = false;
  std::string fault{};
};

inline double real(i64 bits) { return std::bit_cast<double>(bits); }

template <class... Part>
finding wrong(const Part&... parts) {
  std::ostringstream text;
  text.precision(17);
  (text << ... << parts);
  return {true, text.str()};
}

inline bool holds_op(const basic_pattern<op>& pattern, std::initializer_list<op> codes) {
  return std::any_of(pattern.terms, pattern.terms + pattern.size, [&](const term& t) {
    return t.is == term_kind::operation &&
           std::ranges::any_of(codes, [&](op c) { return t.ops.has(c); });
  });
}

/// An index is divided only by a size, and a kernel that runs has no size of zero.
inline bool divides_only_by_sizes(const trial& t) {
  return std::ranges::all_of(t.g.nodes.items, [&](const node& n) {
    return n.type != index_type || (n.op != op::floor_divide && n.op != op::remainder) ||
           (t.g[n.b].op == op::constant && t.sizes()(t.g[n.b].value) > 0);
  });
}

/// The C library's math is not correctly rounded in double, so an exact result may be its
/// neighbour.
inline bool is_as_accurate(op code, double a, double b) {
  return code >= op::exp && code <= op::pow && std::isfinite(a) && std::isfinite(b) && a != 0 &&
         b != 0 && std::nextafter(a, b) == b;
}

/// Every bit counts, except that any NaN may stand for any other.
inline finding compare_values(const trial& t, int before, int after, bool scalars,
                              bool keeps_error) {
  if (t.g[before].type != t.g[after].type)
    return wrong("%", after, " changes the type of %", before);
  const int mask = t.g[before].op == op::at ? t.g[before].b : 0;
  const auto value = [&](int id) {
    return scalars ? value_of_scalar(t, id, mask) : value_of_tensor(t, id);
  };
  const outcome expected = value(before);
  if (!expected && !keeps_error) return {};
  const outcome got = value(after);
  if (!expected) return got ? wrong("%", after, " loses the error of %", before) : finding{true};
  if (!got) return wrong("%", after, " goes out of range, and %", before, " does not");

  const bool reals = is_float(t.g.element(before));
  for (std::size_t i = 0; i < got->size(); ++i) {
    const i64 a = (*expected)[i], b = (*got)[i];
    if (a == b || (reals && std::isnan(real(a)) && std::isnan(real(b)))) continue;
    if (reals && is_as_accurate(t.g[before].op, real(a), real(b))) continue;
    return reals ? wrong("%", before, " has ", real(a), " where %", after, " has ", real(b))
                 : wrong("%", before, " has ", a, " where %", after, " has ", b);
  }
  return {!got->empty()};
}

/// A node's op in double, on copies of its operands whose elements can be nudged.
class finite_differences {
 public:
  finite_differences(trial& t, int id, int dout) : t_(t), copy_(t.g[id]) {
    for (int* operand : {&copy_.a, &copy_.b, &copy_.c}) {
      if (!*operand || !is_float(t.g.element(*operand))) continue;
      const outcome values = value_of_tensor(t, *operand);
      if (!values) return;
      *operand =
          t.input({make_type(dtype::float64, t.g.shape_id(*operand)), 0, false, 0, false}, *values);
    }
    copy_.type = make_type(dtype::float64, t.g.shape_id(id));
    // A graft is differentiated as if it were its second operand.
    result_ = copy_.op == op::graft ? copy_.b : t.g.add(copy_);
    weights_ = elements_of(dout);
    centre_ = elements_of(result_);
  }

  /// Of the weighted sum of the result. NaN at a corner, a step or a pole.
  double slope(int which, i64 element) {
    if (centre_.empty()) return NAN;
    const int operand = which == 0 ? copy_.a : which == 1 ? copy_.b : copy_.c;
    const i64 byte = t_.memories[t_.g[operand].value].first_byte + 8 * element;
    const double right = rise(byte, step) / step, left = rise(byte, -step) / -step;
    const bool smooth = std::abs(right - left) < 1e-4 && std::abs(right) < 100;
    return smooth ? (right + left) / 2 : NAN;
  }

 private:
  static constexpr double step = 1e-6;
  trial& t_;
  node copy_;
  int result_ = 0;
  std::vector<i64> weights_, centre_;

  /// None if an index is out of range.
  std::vector<i64> elements_of(int id) const {
    return value_of_tensor(t_, id).value_or(std::vector<i64>{});
  }

  double rise(i64 byte, double by) {
    unsigned char* const place = t_.g.literals.data + byte;
    i64 bits = 0;
    std::memcpy(&bits, place, sizeof bits);
    write_value(place, dtype::float64, std::bit_cast<i64>(real(bits) + by));
    const std::vector<i64> moved = elements_of(result_);
    write_value(place, dtype::float64, bits);
    double total = 0;
    for (std::size_t i = 0; i < moved.size(); ++i)
      total += real(weights_[i]) * (real(moved[i]) - real(centre_[i]));
    return total;
  }
};

/// What rounding may do to a gradient, relative to 1 plus its size.
inline double tolerance_of(dtype type) {
  return type == dtype::float64   ? 1e-6
         : type == dtype::float32 ? 1e-4
         : type == dtype::float16 ? 0.02
                                  : 0.15;
}

inline finding compare_slopes(trial& t, int id, int dout, int partials) {
  const node of = t.g[id], given = t.g[partials];
  if (given.op != op::partials) return wrong("%", partials, " is no list of partials");
  finite_differences reference(t, id, dout);
  finding found;
  const int operands[] = {of.a, of.b, of.c}, gradients[] = {given.a, given.b, given.c};
  for (int which = 0; which < 3; ++which) {
    const int x = operands[which];
    if (!x || !is_float(t.g.element(x))) continue;
    const int dx = gradients[which] ? gradients[which] : t.g.number(0, x);
    if (t.g[dx].type != t.g[x].type) return wrong("%", dx, " has not the type of %", x);
    const outcome claimed = value_of_tensor(t, dx);
    const double tolerance = std::max(tolerance_of(t.g.element(x)), tolerance_of(t.g.element(id)));
    for (int sample = 0; sample < lesser(t.count(t.g.shape(x)), 4); ++sample) {
      const i64 i = t.pick.below(t.count(t.g.shape(x)));
      const double slope = reference.slope(which, i);
      if (std::isnan(slope)) continue;
      if (!claimed) return wrong("%", dx, " goes out of range");
      if (!(std::abs(real((*claimed)[i]) - slope) <= tolerance * (1 + std::abs(slope))))
        return wrong("%", dx, " has ", real((*claimed)[i]), " where the slope by %", x, " is ",
                     slope);
      found.compared = true;
    }
  }
  return found;
}

/// A rule for another kind of graph borrows the trial's nodes.
template <class Context>
int apply_in(graph& g, const basic_rule<Context>& rule, const match& start) {
  Context own;
  std::swap(g, static_cast<graph&>(own));
  const int result = apply_rule(own, rule, start);
  std::swap(g, static_cast<graph&>(own));
  return result;
}

template <class Context>
  requires std::derived_from<index_graph, Context>
int apply_in(index_graph& g, const basic_rule<Context>& rule, const match& start) {
  return apply_rule<Context>(g, rule, start);
}

template <class Context>
finding try_rule(trial& t, const basic_rule<Context>& rule, domain of) {
  // The floating-point policy frees the order of a sum or product.
  if (holds_op(rule.from, {op::reduce_sum, op::reduce_prod})) t.kind = floats::order_free;
  if (of == domain::gradients) t.kind = t.pick.among({floats::moderate, floats::positive});

  const int before = instantiation(t, of).root(rule.from);
  if (!before || !divides_only_by_sizes(t)) return {};
  match start{before, {}};
  int dout = 0;
  if (of == domain::gradients) {
    if (!is_float(t.g.element(before))) return {};
    t.kind = floats::moderate;
    dout = t.input({t.g[before].type, 0, false, 0, false},
                   t.draw_values(t.g.element(before), t.count(t.g.shape(before))));
    start.bound[notation::out.terms[0].slot] = before;
    start.bound[notation::dout.terms[0].slot] = dout;
  }
  const int after = apply_in(t.g, rule, start);
  if (!after || after == before) return {};
  if (dout) return compare_slopes(t, before, dout, after);
  return compare_values(t, before, after, of != domain::tensors, holds_op(rule.from, {op::check}));
}

struct report {
  int comparisons = 0;
  std::string fault{};  ///< Empty if the rule fired, and was right each time.
};

/// An index rule meets every instance; any other gets random ones until it has fired often enough.
/// `thinning` divides the number of random ones.
template <class Context>
report check_rule(const basic_rule<Context>& rule, domain of, int thinning = 1) {
  const int most_trials = 1'000'000 / thinning;
  const op_set<op> roots = rule.from.terms[0].ops;
  const int root_ops = std::min(std::popcount(roots.low) + std::popcount(roots.high), 40);
  const int enough = (of == domain::gradients ? 1000 * root_ops : 2000 + 500 * root_ops) / thinning;
  const bool exhaustive = of == domain::indices;

  choices pick(exhaustive);
  report result;
  for (int trials = 0; exhaustive || (trials < most_trials && result.comparisons < enough);
       ++trials) {
    trial t{pick};
    finding found;
    try {
      found = try_rule(t, rule, of);
    } catch (const std::exception& e) {
      found = wrong(e.what());
    }
    result.comparisons += found.compared;
    if (!found.fault.empty())
      return {result.comparisons, found.fault + ", in\n" + support::graph_text(t.g)};
    if (!pick.advance()) break;
  }
  if (result.comparisons == 0) result.fault = "it never fires";
  return result;
}

}  // namespace checker
