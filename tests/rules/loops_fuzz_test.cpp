// Makes random graphs the steps of loops, and compares those and their derivatives with the same
// steps written out.
#include <doctest/doctest.h>

#include <ingot/backend/cpu/compile/across_steps.hpp>
#include <ingot/rules/resolve.hpp>
#include <ingot/rules/simplify.hpp>

#include "support/fuzzing.hpp"

using namespace support;

namespace {

graph current_step;
graph step_of_barrier() { return current_step.copy(); }
constexpr routine barrier{.name = "step", .body = step_of_barrier, .barrier = true};

enum class transform : std::uint8_t { vjp, jvp, jacobian, second_order };

/// The choices for one example, which both ways of building it share.
struct recipe {
  struct level {
    int steps;
    step_order order;
  };
  std::vector<level> levels;  ///< The outermost first.
  int moving;                 ///< The input that each step gets another value for.
  int variable;
  bool calls;
  transform taken;
};

/// Builds the loops of a recipe around `current_step`. They go over, and carry, its moving input.
class example_builder {
  const recipe& how_;
  bool loops_;

  value in(int port) { return {&g, g.add({op::input, g.ports[port].type, 0, 0, 0, port})}; }

  /// Weights that tell the elements apart.
  static value pattern_like(value x) {
    value sum = x.filled(0.5);
    for (int axis = 0; axis < x.rank(); ++axis)
      sum = sum + positions(x, axis, dtype::float64) * (0.7 + axis);
    return apply(op::cos, sum);
  }

  /// One number from all that the random graph computes.
  value run_step(value x) {
    list<int> operands, outputs;
    size_mapping same(current_step.sizes.terms, g.sizes);
    for (int i = 0; i < current_step.sizes.terms.size; ++i)
      same.bind(first_symbol + i, first_symbol + i);
    for (int p = 0; p < g.inputs; ++p) operands.push(p == how_.moving ? x.id : in(p).id);
    call_site site(g, current_step, std::move(operands), std::move(same));
    if (loops_ && how_.calls) {
      const int made = site.add_call({&barrier, callee::part::forward, true, {}, {}}, true);
      while (outputs.size < current_step.outputs.size)
        outputs.push(site.result(made, outputs.size));
    } else {
      outputs = site.splice();
    }
    value all = total(x) * 0.1;
    for (const int id : outputs) all = all + total(apply(op::tanh, cast({&g, id}, dtype::float64)));
    return apply(op::sin, all);
  }

  /// The next carry, and the output. With steps in any order, the carry is only a capture.
  std::pair<value, value> step(std::size_t depth, value carry, value slice) {
    const value x = carry * slice,
                y = depth + 1 < how_.levels.size() ? total(loop(depth + 1, x)) : run_step(x);
    return {apply(op::tanh, x + y), y};
  }

  /// Each step's output, plus the sum of the last carry.
  value loop(std::size_t depth, value first) {
    const auto [steps, order] = how_.levels[depth];
    const value line{&g, iota(g, dtype::float64, g.tuples.intern({1, {steps}}), 0)};
    const value slices = apply(op::cos, line + apply(op::sin, total(first)));
    if (!loops_) {
      value outputs = line.filled(0), carry = first;
      for (int i = 0; i < steps; ++i) {
        const int t = order == step_order::reverse ? steps - 1 - i : i;
        const auto [next, y] = step(depth, carry, reshape(slice(slices, 0, t, t + 1), {}));
        outputs = outputs + pad(reshape(y, {1, {1}}), 0, t, steps - 1 - t);
        if (order != step_order::any) carry = next;
      }
      return outputs + total(carry);
    }
    scan_node made;
    made.steps = steps, made.order = order, made.carries = order != step_order::any;
    const auto bind = [&](value operand, int type) {
      made.operands.push(operand.id);
      return value{&g, made.parameters[made.parameters.push(new_parameter(g, type))]};
    };
    const value carry = made.carries ? bind(first, g[first.id].type) : first;
    const auto [next, y] = step(depth, carry, bind(slices, make_type(dtype::float64, 0)));
    if (made.carries) made.outputs.push(next.id);
    made.outputs.push(y.id);
    const int id = made.add_to(g);
    const value outputs{&g, made.result(g, id, made.carries, yield::stacked)};
    return outputs + total(made.carries ? first.with(made.result(g, id, 0, yield::last)) : first);
  }

  value derivative(derivative_kind kind, int type, value y, value x, value seed) {
    return {&g, g.add({op::grad, type, y.id, x.id, seed.id, static_cast<i64>(kind)})};
  }

 public:
  graph g = current_step.copy();

  /// The results are the loop's, and one number that every transform can give: s J t.
  example_builder(const recipe& how, bool loops) : how_(how), loops_(loops) {
    g.ports.size = g.inputs, g.outputs = {};
    const value x = in(how.variable), y = loop(0, in(how.moving));
    const value s = pattern_like(y), t = pattern_like(x);
    const auto slope_of = [&](value of, value seed) {
      return total(derivative(derivative_kind::vjp, g[x.id].type, of, x, seed) * t);
    };
    result(y);
    if (how.taken == transform::second_order) {
      const value slope = slope_of(y, s);
      result(slope_of(slope, slope.filled(1)));
    } else if (!loops || how.taken == transform::vjp) {
      result(slope_of(y, s));
    } else if (how.taken == transform::jvp) {
      result(total(derivative(derivative_kind::jvp, g[y.id].type, y, x, t) * s));
    } else {
      const value all =
          derivative(derivative_kind::jacobian, type_of_jacobian(g, y.id, x.id), y, x, {});
      result(total(reshape(sum(all * t, -2), y.shape()) * s));
    }
    compact(g);
    resolve(g, inlining::all);
    if (g.parameters > 0) compute_across_steps(g);
  }
};

/// Empty if no input suits.
std::optional<recipe> recipe_for(const graph& step, dice& roll) {
  std::vector<int> reals;
  for (int p = 0; p < step.inputs; ++p)
    if (element_of(step.ports[p].type) == dtype::float64 &&
        step.shape_of_type(step.ports[p].type).size <= 4)
      reals.push_back(p);
  if (reals.empty()) return {};
  recipe how{};
  for (int depth = roll.among({1, 1, 2}); depth > 0; --depth) {
    const int steps = roll.among({0, 1, 2, 2, 3, 3, how.levels.empty() && depth == 1 ? 8 : 2});
    how.levels.push_back({steps, static_cast<step_order>(roll.below(3))});
  }
  how.moving = reals[roll.below(std::ssize(reals))];
  how.variable = reals[roll.below(std::ssize(reals))];
  how.calls = roll.one_in(2) && step.sizes.terms.size == 0;
  how.taken = static_cast<transform>(roll.below(4));
  return how;
}

/// A loop also checks an index that only a gradient would have read.
bool has_bad_index(const call& given) {
  graph g = current_step.copy();
  for (int id = 1; id < current_step.size(); ++id)
    if (g[id].op == op::check) add_result(g, id);
  return !try_interpret(g, given);
}

/// Gradients that pass through a narrow type are summed in another order.
double tolerance_for(const graph& g) {
  double tolerance = 1e-8;
  for (int id = 1; id < g.size(); ++id)
    if (const dtype type = g.element(id); is_float(type) && type != dtype::float64)
      tolerance = std::max(tolerance, type == dtype::float32 ? 1e-3 : 0.1);
  return tolerance;
}

}  // namespace

TEST_CASE("random loops and their derivatives are those of the steps written out") {
  const seed_range seeds(200);
  census seen;
  for (int seed = seeds.first; seed < seeds.first + seeds.count; ++seed) {
    CAPTURE(seed);
    auto [step, given] = example_for(seed);
    differentiate(step);
    list<int> values;
    for (const int output : step.outputs) values.push(step[output].a);
    return_outputs(step, values);
    dice roll(seed);
    const std::optional<recipe> how = recipe_for(step, roll);
    if (!how || step.size() > 120) continue;
    current_step = std::move(step);

    const example_builder looped(*how, true), plain(*how, false);
    if (has_bad_index(given)) continue;
    const std::vector<elements> got = interpret(looped.g, given), want = interpret(plain.g, given);
    bool finite = true;
    for (std::size_t p = given.inputs.size(); p < want.size(); ++p) {
      REQUIRE(got[p].size() == want[p].size());
      for (std::size_t i = 0; i < want[p].size(); ++i)
        if (std::isfinite(want[p][i]) && std::isfinite(got[p][i]))
          CHECK(got[p][i] == doctest::Approx(want[p][i]).epsilon(tolerance_for(current_step)));
        else finite = false;
    }
    if (!finite) ++seen["not finite"];
    if (!finite || want.back()[0] == 0) continue;
    ++seen["transform " + std::to_string(static_cast<int>(how->taken))];
    ++seen["order " + std::to_string(static_cast<int>(how->levels[0].order))];
    seen["nested"] += how->levels.size() > 1, seen["call"] += how->calls;
  }
  CHECK(seen["not finite"] <= seeds.count / 20);
  for (const char* feature : {"transform 0", "transform 1", "transform 2", "transform 3", "order 0",
                              "order 1", "order 2", "nested", "call"})
    CHECK_MESSAGE(seen[feature] >= seeds.count / 40, feature);
}
