// Tests gradients of whole graphs to second order, and the conventions at ties and corners.
#include <doctest/doctest.h>

#include <ingot/graph/validate.hpp>
#include <ingot/rules/differentiate.hpp>

#include <functional>

#include "graph/builder.hpp"
#include "support/interpreter.hpp"

using namespace support;

namespace {

using formula = std::function<value(value)>;

/// `f` of one input.
elements evaluate(const formula& f, const elements& at, const tuple& shape) {
  graph g;
  result(f(input(g, shape)));
  differentiate(g);
  validate(g);
  return interpret(g, {{}, {at}})[1];
}
elements evaluate(const formula& f, const elements& at) {
  return evaluate(f, at, tuple_of({std::ssize(at)}));
}

formula gradient_of(const formula& f) {
  return [f](value given) {
    const value x = variable(given);
    return grad(total(f(x)), x);
  };
}

/// A scalar that depends on each element of `f` in a different, curved way.
formula scalar_of(const formula& f) {
  return [f](value x) {
    const value y = f(x), flat = reshape(y, tuple_of({count_of(y.shape())}));
    return total(apply(op::sin, flat * 0.5 + positions(flat, 0, dtype::float64)));
  };
}

void expect_slopes(const formula& scalar, const elements& at) {
  constexpr double step = 1e-5;
  const tuple shape = tuple_of({2, 3});
  const elements slopes = evaluate(gradient_of(scalar), at, shape);
  for (std::size_t i = 0; i < at.size(); ++i) {
    elements above = at, below = at;
    above[i] += step, below[i] -= step;
    const double rise = evaluate(scalar, above, shape)[0] - evaluate(scalar, below, shape)[0];
    CHECK(slopes[i] == doctest::Approx(rise / (2 * step)).epsilon(1e-5));
  }
}

void expect_two_orders(const formula& f, const elements& at) {
  expect_slopes(scalar_of(f), at);
  expect_slopes(scalar_of(gradient_of(scalar_of(f))), at);
}

value reversed(value x) { return slice(x, x.rank() - 1, -1, open_end, -1); }
value swapped(value x) { return slice(x, 0, -1, open_end, -1); }

/// Names position 0 twice, and position 1 never.
value picked(value x, int axis) {
  const value counter = positions(pad(x, axis, 0, 1), axis);
  const value ids = apply(op::remainder, counter, counter.filled(2)) * (axis ? 2 : 0);
  return gather(x, ids, axis);
}

/// Each takes a [2, 3] tensor with elements of both signs, away from every corner.
std::vector<formula> examples() {
  std::vector<formula> all{
      [](value x) { return apply(op::pow, x * x + 0.5, swapped(x)); },
      [](value x) { return apply(op::pow, x, x.filled(3)); },
      [](value x) { return where(x < swapped(x), x * x, -x); },
      [](value x) { return apply(op::cast, x); },
      [](value x) { return reshape(x, tuple_of({3, 2})); },
      [](value x) { return expand(unsqueeze(x, 1), tuple_of({2, 2, 2, 3})); },
      [](value x) { return permute(unsqueeze(x, 1) * unsqueeze(x, 2), tuple_of({1, 2, 0})); },
      [](value x) { return slice(x, 1, -1, open_end, -2); },
      [](value x) { return pad(slice(x, 1, 1, 3), 0, 1, 2); },
      [](value x) { return concat(x, x * x, 1); },
      [](value x) { return picked(x, 0); },
      [](value x) { return picked(x, 1); },
      [](value x) { return x.with(opaque(*x.g, op::cumsum, 1, x.id)); },
      [](value x) { return matmul(transpose(x), x); },
      [](value x) { return softmax(x, 0b10); },
      [](value x) { return layer_norm(x, 0b10, 1.0 / 3); },
      [](value x) {
        const value repeated = expand(sum(x, 0b01), x.shape());
        return repeated * x + apply(op::sin, repeated);
      }};
  for (const op code : {op::negate, op::abs, op::relu, op::exp, op::exp2, op::expm1, op::sin,
                        op::cos, op::tanh, op::erf, op::contiguous})
    all.emplace_back([code](value x) { return apply(code, x); });
  for (const op code : {op::sqrt, op::log, op::log2, op::log1p})
    all.emplace_back([code](value x) { return apply(code, x + 2); });
  for (const op code : {op::add, op::subtract, op::multiply, op::divide, op::remainder, op::maximum,
                        op::minimum, op::atan2})
    all.emplace_back([code](value x) { return apply(code, x, swapped(x)); });
  for (const op code : {op::reduce_sum, op::reduce_prod, op::reduce_max, op::reduce_min})
    for (const i64 axes : {0b01, 0b10, 0b11})
      all.emplace_back([code, axes](value x) { return reduce(code, x, axes); });
  return all;
}

elements slopes_of(op code, const elements& at) {
  return evaluate(gradient_of([code](value x) {
                    return is_reduction(code) ? reduce(code, x, 1) : apply(code, x);
                  }),
                  at);
}

}  // namespace

TEST_CASE("first and second derivatives agree with finite differences") {
  for (int number = 0; const formula& f : examples()) {
    CAPTURE(number);
    expect_two_orders(f, {0.7, -1.3, 0.45, 1.1, 0.9, -0.6});
    ++number;
  }
}

TEST_CASE("a product has the right derivatives at one, two and three zeros") {
  const formula product = [](value x) { return reduce(op::reduce_prod, x, 0b10); };
  expect_two_orders(product, {0, 2, 3, 0, -2, 0});
  expect_two_orders(product, {0, 0, 0, 1, 2, 3});
}

TEST_CASE("corners have no slope") {
  CHECK(slopes_of(op::relu, {-1, 0, 2}) == elements{0, 0, 1});
  CHECK(slopes_of(op::abs, {-1, 0, 2}) == elements{-1, 0, 1});
}

TEST_CASE("elements that tie share the gradient") {
  CHECK(slopes_of(op::reduce_max, {3, 1, 3}) == elements{0.5, 0, 0.5});
  CHECK(slopes_of(op::reduce_min, {-infinity, 1, -infinity}) == elements{0.5, 0, 0.5});
  CHECK(slopes_of(op::reduce_max, {3, not_a_number, 1}) == elements{0, 1, 0});
  for (const op code : {op::maximum, op::minimum}) {
    const double above = code == op::maximum;
    CHECK(evaluate(gradient_of([code](value x) { return apply(code, x, x.filled(1)); }),
                   {0, 1, 2}) == elements{1 - above, 0.5, above});
  }
}

TEST_CASE("a power of zero has no NaN in its gradient") {
  const formula power = [](value x) { return slice(apply(op::pow, x, reversed(x)), 0, 0, 1); };
  CHECK(evaluate(gradient_of(power), {0, 0}) == elements{0, 0});
  CHECK(evaluate(gradient_of(power), {0, 2}) == elements{0, 0});
  CHECK(evaluate(gradient_of(power), {0, 1}) == elements{1, 0});
}

TEST_CASE("steps, integers and detach pass no gradient on") {
  for (const op code : {op::floor, op::round, op::detach})
    CHECK(slopes_of(code, {1.25, -2.75}) == elements{0, 0});
  const formula truncated = [](value x) { return cast(cast(x, dtype::int32), x.element()) * x; };
  CHECK(evaluate(gradient_of(truncated), {2.5}) == elements{2});
}

TEST_CASE("a gradient passes through a narrower float") {
  const formula narrow = [](value x) { return cast(x, dtype::float32) * 3; };
  CHECK(evaluate(gradient_of(narrow), {1, 2}) == elements{3, 3});
}

TEST_CASE("a variable that the result does not depend on has a gradient of zeros") {
  const formula unrelated = [](value given) {
    const value x = variable(given), y = total(x * x), first = grad(y, x);
    return first + grad(y, variable(first));
  };
  CHECK(evaluate(unrelated, {1, 2}) == elements{2, 4});
}

TEST_CASE("one result has gradients for a variable and for another computed from it") {
  const formula both = [](value given) {
    const value x = variable(given), square = variable(x * x), y = total(square * x);
    return concat(grad(y, x), grad(y, square), 0);
  };
  CHECK(evaluate(both, {2}) == elements{12, 2});
}

TEST_CASE("an inner gradient does not confuse its variable with an equal outer one") {
  const formula nested = [](value x) { return x * gradient_of([x](value y) { return x + y; })(x); };
  CHECK(evaluate(gradient_of(nested), {1}) == elements{1});
}

TEST_CASE("gradients nest to any order") {
  formula f = [](value x) { return x * x * x * x; };
  for (const double derivative : {32, 48, 48, 24, 0}) {
    f = gradient_of(f);
    CHECK(evaluate(f, {2}) == elements{derivative});
  }
}
