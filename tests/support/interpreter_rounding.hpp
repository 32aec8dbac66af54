// Tells a wrong result from one that merely added its sums in another order.
//
// No fixed tolerance can: one bit of a sum decides a `floor`, a comparison or a tie for the
// maximum. So where a result differs from the reference, the reference runs again with noise of a
// few rounding errors on every sum. The difference is excused only if the noise moves that very
// element about as far.
#pragma once

#include <ingot/graph/build.hpp>

#include "support/random_graph_calls.hpp"

namespace support {

/// A graph with the tables of `g`, but no nodes or ports.
inline graph with_tables_of(const graph& g) {
  graph made;
  for (int i = 1; i < g.tuples.items.size; ++i) made.tuples.items.push(g.tuples.items[i]);
  for (const size_term& term : g.sizes.terms) made.sizes.terms.push(term);
  for (const requirement& r : g.requirements) made.requirements.push(r);
  for (const unsigned char byte : g.literals) made.literals.push(byte);
  return made;
}

/// A copy in which `change(copy, id)` stands in for each node.
inline graph copy_of(const graph& g, auto change) {
  graph made = with_tables_of(g);
  std::vector<int> now(g.size());
  for (int id = 1; id < g.size(); ++id) {
    const node n = g[id];
    now[id] = change(made, made.add({n.op, n.type, now[n.a], now[n.b], now[n.c], n.value}));
  }
  for (const port& p : g.ports) made.ports.push(p);
  for (const int output : g.outputs) made.outputs.push(now[output]);
  made.inputs = g.inputs;
  return made;
}
inline graph copy_of(const graph& g) {
  return copy_of(g, [](graph&, int id) { return id; });
}

inline bool depends_on_order(const node& n) {
  return is_float(element_of(n.type)) && (n.op == op::reduce_sum || n.op == op::reduce_prod ||
                                          n.op == op::cumsum || n.op == op::scatter_add);
}

/// What else than the order of sums may make a result differ.
enum class leeway : std::uint8_t {
  none,
  functions,  ///< A device has its own `exp`, `sin` and so on.
  halves      ///< That, and any `float` may have been kept as a `half`.
};

/// Node `id`, off by up to `unit` times `magnitude`.
inline int shaken(graph& g, int id, int magnitude, double unit, dice& roll) {
  int angle = g.number(roll.below(1000), id);
  for (int axis = 0; axis < g.shape(id).size; ++axis) {
    const int position = iota(g, g.element(id), g.shape_id(id), axis);
    angle = g.make(op::multiply_add, position, g.number(roll.below(1000), id), angle);
  }
  const int share = g.make(op::multiply, g.make(op::sin, angle), g.number(unit, id));
  return g.make(op::multiply_add, magnitude, share, id);
}

/// Node `id`, off by up to 8 roundings of the sum of its terms' magnitudes.
inline int with_noise(graph& g, int id, dice& roll, leeway allowed) {
  node n = g[id];
  const double unit = g.element(id) == dtype::float64 ? 0x1p-50 : 0x1p-21;
  const bool is_function = n.op >= op::exp && n.op <= op::pow && is_float(g.element(id));
  if (allowed == leeway::halves && g.element(id) == dtype::float32 && n.op != op::store &&
      n.op != op::constant && !is_movement(n.op) && roll.one_in(2))
    return g.cast(g.cast(shaken(g, id, id, 0x1p-11, roll), dtype::float16), dtype::float32);
  if (allowed != leeway::none && is_function) return shaken(g, id, id, unit, roll);
  if (!depends_on_order(n)) return id;
  n.a = g.make(op::abs, n.a), n.c = n.c ? g.make(op::abs, n.c) : 0;
  const int noisy = shaken(g, id, g.add(n), unit, roll);
  if (n.op != op::reduce_prod) return noisy;
  // A product whose large factors overflow, should they come first, could be anything.
  n.a = g.make(op::maximum, n.a, g.number(1, n.a));
  const int worst = g.add(n);
  return g.make(op::multiply_add, worst, g.number(0, id), noisy);
}

/// What the Eigen backend makes of one call of a graph.
class expectation {
  using port_values = std::optional<std::vector<elements>>;

  graph g_;
  call given_;
  port_values wanted_;
  leeway allowed_;

  static bool is_near(double got, double want, double slack) {
    return identical(got, want) || std::abs(got - want) <= slack;
  }

 public:
  expectation(const graph& g, const call& given, leeway allowed = leeway::none)
      : g_(copy_of(g)), given_(given), wanted_(try_interpret(g, given)), allowed_(allowed) {}

  bool fails_a_check() const { return !wanted_; }

  /// Throws unless `got` agrees. Returns whether it took noise to explain a difference.
  bool require(const port_values& got, const std::string& stage) const {
    if (got.has_value() != wanted_.has_value())
      complain(stage + (got ? ", a bad index goes unnoticed" : ", a check rejects good indices"));
    if (!got || !wanted_) return false;
    std::vector<elements> rest = *got;
    const auto excuse = [&](auto slack_of) {
      for (std::size_t p = 0; p < rest.size(); ++p)
        for (std::size_t i = 0; i < rest[p].size() && i < (*wanted_)[p].size(); ++i)
          if (const double want = (*wanted_)[p][i], slack = slack_of(p, i, want);
              !std::isfinite(slack) || is_near(rest[p][i], want, slack))
            rest[p][i] = want;
      return difference(rest, *wanted_).empty();
    };

    // The order also decides whether the maximum of 0.0 and -0.0 is one or the other.
    const auto is_extreme = [](node n) { return n.op == op::reduce_max || n.op == op::reduce_min; };
    if (std::ranges::any_of(g_.nodes.items, is_extreme)) excuse([](auto...) { return 0.0; });
    // Otherwise, without sums, every bit has to agree.
    if (allowed_ != leeway::none || std::ranges::any_of(g_.nodes.items, depends_on_order)) {
      if (excuse([](auto, auto, double x) {
            return std::isfinite(x) ? 1e-12 * (1 + std::abs(x)) : 0;
          }))
        return false;
      for (int trial = 0; trial < 100; ++trial) {
        dice roll(trial);
        const port_values noisy = try_interpret(
            copy_of(g_, [&](graph& g, int id) { return with_noise(g, id, roll, allowed_); }),
            given_);
        if (noisy && excuse([&](std::size_t p, std::size_t i, double x) {
              return identical((*noisy)[p][i], x) ? 0 : 2 * std::abs((*noisy)[p][i] - x);
            }))
          return true;
      }
    }
    if (const std::string wrong = difference(rest, *wanted_); !wrong.empty())
      complain(stage + ", " + wrong);
    return false;
  }
};

}  // namespace support
