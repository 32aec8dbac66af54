// The rewrite of a transposed convolution as a direct one, on random geometries.
#include <doctest/doctest.h>

#include <ingot/backend/cpu/compile/direct_fold.hpp>
#include <ingot/graph/validate.hpp>
#include <ingot/graph/window.hpp>
#include <ingot/rules/simplify.hpp>
#include <random>

#include "support/interpreter.hpp"

using namespace support;

namespace {

/// A transposed convolution of small integers, whose sums are exact in any order.
struct example {
  graph g;
  call given;

  explicit example(unsigned seed) : roll_(seed) {
    const i64 terms = between(1, 3), channels = between(7, 9);
    const int image = input({6, {terms, 1, between(1, 5), 1, between(1, 5), 1}});
    const int weights = input({6, {terms, channels, 1, between(1, 3), 1, between(1, 4)}});
    const int shape = common_shape(g, g.shape_id(image), g.shape_id(weights));
    const int first = broadcast_to(g, image, shape), second = broadcast_to(g, weights, shape);
    int y = seed % 2 ? g.make(op::multiply, first, second) : g.make(op::multiply, second, first);
    y = permute(g, reduce(g, op::reduce_sum, y, 1), {6, {4, 5, 0, 1, 2, 3}});
    for (const int axis : {4, 0}) {
      const i64 count = g.shape(y).at[axis], taps = g.shape(y).at[axis + 1];
      sliding how{seed % 5 ? 1 : between(1, 2), between(1, 2), between(0, 3), between(-1, 3),
                  false};
      if (how.covered(g.sizes, count, taps) < 1) how.before = how.after = 0;
      y = regrouped(g, fold(g, y, axis, how), axis + 1, 1, {});
    }
    add_result(g, y);
  }

 private:
  std::mt19937 roll_;

  i64 between(i64 least, i64 most) {
    return least + static_cast<i64>(roll_() % 840) % (most - least + 1);
  }

  int input(const tuple& shape) {
    extents declared{shape.size, {}};
    for (int i = 0; i < shape.size; ++i) declared.axis[i] = shape.at[i];
    for (double& value : given.inputs.emplace_back(count_of(shape)))
      value = static_cast<double>(between(-9, 9));
    return add_input(g, dtype::float32, declared);
  }
};

}  // namespace

TEST_CASE("a direct convolution gives the sums of the transposed one that it replaces") {
  constexpr unsigned trials = 600;
  unsigned rewritten = 0;
  for (unsigned seed = 0; seed < trials; ++seed) {
    example e(seed);
    const elements wanted = interpret(e.g, e.given).back();
    rule_log fired;
    simplify(e.g), make_folds_direct(e.g, &fired), validate(e.g);
    rewritten += fired.size > 0;
    REQUIRE_MESSAGE(interpret(e.g, e.given).back() == wanted, "seed ", seed, "\n", graph_text(e.g));
  }
  CHECK(rewritten > trials / 5);
}
