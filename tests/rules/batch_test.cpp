// Tests the batched form of random graphs, and their sums, against one run for each sample.
#include <doctest/doctest.h>

#include <ingot/rules/batch_sum.hpp>
#include <ingot/rules/simplify.hpp>

#include "support/fuzzing.hpp"

using namespace support;

namespace {

/// Makes the outputs results, updates included. Returns their values, and leaves only the inputs.
std::vector<int> take_outputs(graph& g) {
  std::vector<int> values;
  for (const int output : g.outputs) values.push_back(g[output].a);
  g.ports.size = g.inputs, g.outputs = {};
  return values;
}

value input_of_shape(graph& g, const tuple& shape, dtype element) {
  const int type = make_type(element, g.tuples.intern(shape));
  g.ports.push({type, 0, false, 0, false});
  return {&g, g.add({op::input, type, 0, 0, 0, g.inputs++})};
}

void expect_close(const elements& got, const elements& want, double tolerance) {
  REQUIRE(got.size() == want.size());
  double scale = 1;
  for (const double x : want) scale = std::isfinite(x) ? std::max(scale, std::abs(x)) : scale;
  for (std::size_t i = 0; i < want.size(); ++i)
    if (std::isfinite(want[i]) && !(std::abs(got[i] - want[i]) <= tolerance * scale))
      FAIL("element " << i << " is " << got[i] << ", not " << want[i]);
}

/// Gives some inputs a batch, and compares. The example becomes the batched one, if there is one.
bool batch_and_compare(graph& g, call& given, int samples, dice& roll, census& seen) {
  const graph one = g.copy();
  const std::vector<int> values = take_outputs(g);
  batcher batched(g, samples);
  std::vector<call> each(samples, given);
  for (int id = 1; id < one.size(); ++id) {
    if (one[id].op != op::input || roll.one_in(3)) continue;
    batched.give(id, input_of_shape(g, batched.shape_for(g.shape(id)), g.element(id)).id);
    elements& all = given.inputs.emplace_back();
    for (int i = 0; i < samples; ++i) {
      elements& own = each[i].inputs[one[id].value];
      if (!own.empty()) std::rotate(own.begin(), own.begin() + i % std::ssize(own), own.end());
      all.insert(all.end(), own.begin(), own.end());
    }
  }
  for (const int id : values)
    if (!batched.can_batch(id)) return ++seen["stuck"], false;

  batch_sum summed(g, batched);
  for (const int id : values) add_result(g, batched(id));
  for (const int id : values)
    add_result(g, g.element(id) == dtype::float64 ? summed(id) : size_node(g, 0));
  validate(g);

  std::vector<elements> want(values.size()), sums(values.size());
  for (const call& sample : each) {
    const auto ports = try_interpret(one, sample);
    if (!ports) {
      CHECK(!try_interpret(g, given));
      return false;
    }
    for (int i = 0; i < one.outputs.size; ++i) {
      const elements& own = (*ports)[one[one.outputs[i]].value];
      want[i].insert(want[i].end(), own.begin(), own.end());
      sums[i].resize(own.size());
      for (std::size_t j = 0; j < own.size(); ++j) sums[i][j] += own[j];
    }
  }
  const std::vector<elements> got = interpret(g, given);
  for (std::size_t i = 0; i < values.size(); ++i) {
    expect_close(got[g.inputs + i], want[i], 1e-9);
    if (one.element(values[i]) == dtype::float64)
      expect_close(got[g.inputs + values.size() + i], sums[i], 1e-2);  // Through `half`, perhaps.
  }
  for (int id = 1; id < one.size(); ++id)
    if (batched.varies(id))
      ++seen[std::string(one.shape(id).size == max_rank ? "merged " : "") + name_of(one[id].op)];
  g.outputs.size = one.outputs.size, g.ports.size = g.inputs + one.outputs.size;
  compact(g);
  return true;
}

i64 largest_sum(const graph& g) {
  i64 largest = 0;
  for (int id = 1; id < g.size(); ++id)
    if (is_reduction(g[id].op) || is_opaque(g[id].op))
      largest = std::max(largest, count_of(g.shape(id)));
  return largest;
}

}  // namespace

TEST_CASE("a batched graph gives what each sample gives, up to and past the highest rank") {
  const seed_range seeds(300);
  census seen;
  for (int seed = seeds.first; seed < seeds.first + seeds.count; ++seed) {
    CAPTURE(seed);
    auto [g, given] = example_for(seed, seed % 4 == 0);
    differentiate(g);
    for (const int id : take_outputs(g)) add_result(g, id);
    compact(g);
    dice roll(seed);
    for (const int samples : {3, 1, 1, 1, 1, 2, 2, 1})
      if (!batch_and_compare(g, given, samples, roll, seen) || seed % 3 != 0) break;
  }
  for (const char* feature : {"gather", "scatter_add", "cumsum", "check", "pad", "permute",
                              "merged expand", "merged reduce_sum", "merged slice"})
    CHECK_MESSAGE(seen[feature] > 0, feature);
}

TEST_CASE("a shared matrix times each sample's vector is one matrix product") {
  graph g;
  const value w = input(g, {20, 30}), x = input(g, {1, 30}), all = input(g, {40, 1, 30});
  batcher batched(g, 40);
  batched.give(x.id, all.id);
  add_result(g, batched(linear(x, w).id));
  simplify(g);
  int products = 0;
  for (int id = 1; id < g.size(); ++id) products += is_matrix_product(g, id);
  CHECK(products == 1);
}

TEST_CASE("the sum of a shared weight's gradients never stores one for each sample") {
  graph g;
  const value w = input(g, {20, 30}), x = input(g, {2, 30}), all = input(g, {40, 2, 30});
  const value ids = input(g, {2, 1}, {.element = dtype::int64});
  const value all_ids = input(g, {40, 2, 1}, {.element = dtype::int64});
  const value loss = total(apply(op::tanh, linear(x, w))) + total(gather(w, ids, 0) * x);
  result(grad(loss, w)), result(x), result(all), result(ids), result(all_ids);
  differentiate(g);
  const std::vector<int> values = take_outputs(g);
  batcher batched(g, 40);
  batched.give(values[1], values[2]), batched.give(values[3], values[4]);
  add_result(g, batch_sum(g, batched)(values[0]));
  compact(g);
  CHECK(largest_sum(g) == 40 * 2 * 20);
}
