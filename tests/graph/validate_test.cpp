// Tests that the validator names a bad node and says what is wrong with it.
#include <doctest/doctest.h>

#include <ingot/graph/validate.hpp>

#include <string>

#include "graph/builder.hpp"

using namespace support;

namespace {

struct fixture {
  graph g;
  int x = input(g, {2, 3}).id, tall = input(g, {3, 2}).id;
  int ints = input(g, {2, 3}, {dtype::int64}).id;
  int type = g[x].type;

  int shaped(std::initializer_list<i64> shape) {
    return make_type(dtype::float64, attribute(shape));
  }
  int attribute(std::initializer_list<i64> values) { return g.tuples.intern(tuple_of(values)); }

  /// Adds the node to a copy, between good ones.
  void expect_fault(const node& bad, const std::string& fault) const {
    graph copy;
    copy.nodes.items = g.nodes.items.borrow(), copy.tuples.items = g.tuples.items.borrow();
    const int id = copy.add(bad);
    copy.make(op::negate, x);
    const std::string message =
        "ingot: node " + std::to_string(id) + " (" + name_of(bad.op) + ") is invalid: " + fault;
    CHECK_THROWS_WITH_AS(validate(copy), message.c_str(), ingot::error);
  }
};

}  // namespace

TEST_CASE("a well-typed graph passes") {
  graph g;
  const value x = variable(input(g, {4, 3})), ids = input(g, {2, 1}, {dtype::int32});
  result(grad(total(softmax(gather(concat(x, slice(x, 0, 1, 3), 0), ids, 0), 2)), x));
  CHECK_NOTHROW(validate(g));
}

TEST_CASE_FIXTURE(fixture, "a node with misplaced operands is named") {
  expect_fault({op::negate, type, g.size(), 0, 0, 0}, "an operand comes after it");
  expect_fault({op::constant, type, x, 0, 0, 0}, "a leaf has an operand");
  expect_fault({op::negate, type, 0, 0, 0, 0}, "it has no operand");
  expect_fault({op::load, type, x, 0, 0, 0}, "it does not belong in a tensor graph");
}

TEST_CASE_FIXTURE(fixture, "an ill-typed sort is named") {
  expect_fault({op::argsort, g[ints].type, x, 0, 0, 1}, "its keys are no wide integers");
  expect_fault({op::argsort, type, ints, 0, 0, 1}, "it has the wrong type");
  expect_fault({op::argsort, g[ints].type, ints, 0, 0, 0},
               "its shape does not follow from its operand's");
}

TEST_CASE_FIXTURE(fixture, "an ill-typed pointwise node is named") {
  expect_fault({op::add, type, x, tall, 0, 0}, "an operand has another shape");
  expect_fault({op::add, type, x, ints, 0, 0}, "its operands differ in type");
  expect_fault({op::where, type, x, x, x, 0}, "its condition is no bool");
  expect_fault({op::less, type, x, x, 0, 0}, "it has the wrong type");
  expect_fault({op::negate, type, ints, 0, 0, 0}, "it has the wrong type");
}

TEST_CASE_FIXTURE(fixture, "a node that changes what it should keep is named") {
  expect_fault({op::reshape, type, ints, 0, 0, 0}, "it changes the element type");
  expect_fault({op::grad, type, x, tall, 0, 0}, "it differs from its variable");
}

TEST_CASE_FIXTURE(fixture, "a movement or reduction to an impossible shape is named") {
  for (const node bad :
       {node{op::reshape, shaped({5}), x, 0, 0, 0}, node{op::expand, shaped({4, 3}), x, 0, 0, 0},
        node{op::expand, shaped({2, 3, 4}), x, 0, 0, 0},
        node{op::permute, type, x, 0, 0, attribute({1, 0})},
        node{op::slice, shaped({2, 2}), x, 0, 0, attribute({0, 0, 1})},
        node{op::pad, shaped({3, 4}), x, 0, 0, attribute({1, 0, 1})},
        node{op::gather, shaped({1, 3}), x, ints, 0, 0},
        node{op::reduce_sum, shaped({2, 1}), x, 0, 0, 1},
        node{op::detach, shaped({3, 2}), x, 0, 0, 0}})
    expect_fault(bad, "its shape does not follow from its operand's");
}
