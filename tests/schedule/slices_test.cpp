// Which graphs can run a slice of their batch at a time, on random ones.
#include <doctest/doctest.h>

#include <ingot/backend/cpu/compile/slices.hpp>

#include "support/fuzzing.hpp"
#include "support/interpreter_schedule.hpp"

using namespace support;

namespace {

/// The most slices that the graph allows, and the ports that they cut.
batch_slices finest_slices(const graph& g) {
  const batch_axes axes(g);
  if (!axes.found) return {};
  batch_slices slices{0, {}};
  for (int id = 1; id < g.size(); ++id) {
    if (axes.axis_of(id) < 0) continue;
    slices.count = std::gcd(slices.count, g.shape(id).at[axes.axis_of(id)]);
    if (g[id].op == op::input || g[id].op == op::store)
      slices.ports.insert(static_cast<int>(g[id].value));
  }
  return slices;
}

/// The one result of `g`, joined from those of its slices.
elements result_by_slices(const graph& g, const call& given, const batch_slices& slices) {
  graph one = copy_of(g);
  keep_one_slice(one, slices.count);
  validate(one);
  elements joined;
  for (i64 s = 0; s < slices.count; ++s) {
    call own = given;
    for (int p = 0; p < g.inputs; ++p)
      if (const elements& whole = given.inputs[p]; slices.ports.has(p)) {
        const i64 each = std::ssize(whole) / slices.count;
        own.inputs[p] = elements(whole.begin() + s * each, whole.begin() + (s + 1) * each);
      }
    const elements part = interpret(one, own).at(one[one.outputs[0]].value);
    joined.insert(joined.end(), part.begin(), part.end());
  }
  return joined;
}

}  // namespace

TEST_CASE("the slices of a random graph give its result") {
  const auto [first, count] = seed_range(6000);
  census seen;
  for (int seed = first; seed < first + count; ++seed) {
    example e = example_for(seed, seed % 2 != 0);
    differentiate(e.g);
    for (const int output : e.g.outputs) {
      graph g = copy_of(e.g);
      g.outputs = {};
      g.outputs.push(output), compact(g);
      const batch_slices slices = finest_slices(g);
      if (slices.count < 2) continue;
      INFO("seed ", seed, "\n", graph_text(g));
      const elements wanted = interpret(g, e.given).at(g[g.outputs[0]].value);
      // The order of Eigen's sums depends on their shapes.
      REQUIRE(
          std::ranges::equal(result_by_slices(g, e.given, slices), wanted, [](double a, double b) {
            return identical(a, b) || std::abs(a - b) <= 1e-5 * (1 + std::abs(a));
          }));
      for (int id = 1; id < g.size(); ++id) ++seen[name_of(g[id].op)];
    }
  }
  if (count < 6000) return;
  for (const std::string name :
       {"reshape", "expand", "permute", "slice", "pad", "iota", "reduce_sum"})
    CHECK_MESSAGE(seen[name] >= 5, "too few graphs had a ", name);
}
