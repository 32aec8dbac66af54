// Prepared programs: frozen arguments, copies, and calls that allocate nothing.
#include <optional>

#include "support/allocations.hpp"
#include "support/guarded.hpp"

using namespace ingot;
using namespace support;

namespace {

constexpr auto batch = dim<"batch", 64>;
using vec = tensor<float, 3>;
using inputs = tensor<float, batch, 20>;

struct mlp {
  nn::linear<20, 70> fc1;
  nn::linear<70, 5> fc2;
  constexpr auto operator()(const auto& x) const { return softmax(fc2(relu(fc1(x)))); }
};

ref::array expected(const mlp& m, const inputs& x) {
  const ref::array hidden = ref::relu(ref::linear(read(x), read(m.fc1.weight), read(m.fc1.bias)));
  return ref::softmax(ref::linear(hidden, read(m.fc2.weight), read(m.fc2.bias)), 1);
}

mlp seeded(int seed) {
  mlp model;
  nn::init(model, seed);
  return model;
}

constexpr function accumulate = [](auto& total, const auto& x, const auto& k) {
  total += x * k;
  return sum(total);
};

}  // namespace

TEST_CASE("the allocation counter sees a tensor's memory") {
  std::optional<inputs> x;
  CHECK(allocations_in([&] { x.emplace(batch(3)); }) > 0);
}

TEST_CASE("prepare runs nothing, and keeps neither its examples nor their values") {
  vec example{1, 1, 1}, total;
  auto program = prepare(accumulate, example, vec{5, 5, 5}, 9.F);
  CHECK(holds(program(total, vec{1, 2, 3}, 2.F), {12}));
  CHECK(holds(total, {2, 4, 6}));
  CHECK(holds(example, {1, 1, 1}));
}

TEST_CASE("a program takes tensors, views and expressions alike") {
  vec total;
  const vec x{1, 2, 3};
  auto program = prepare(cpu{}, accumulate, total, x, 1.F);
  program(view<float, 3>(total), view<const float, 3>(x), 1);
  program(total, strided_view<const float, 3>(&x(2), {-1}), 10.0);
  program(total, x * 2, tensor<float>(100));
  CHECK(holds(total, {231, 422, 613}));
}

TEST_CASE("into allocates nothing at any size within the bounds") {
  constexpr function f = [](const auto& m, const auto& x) { return m(x); };
  const mlp model = seeded(0);
  auto program = prepare(f, model, inputs(batch(2)));
  tensor<float, batch, 5> out(batch(2));
  for (const int n : {2, 64, 1, 0, 33, 64}) {
    INFO(n, " rows");
    const auto x = sample<inputs>(batch(n));
    CHECK(allocations_in([&] { program.into(out, model, x); }) == 0);
    CHECK(agrees(out, expected(model, x), 1e-6));
  }
}

TEST_CASE("into allocates nothing when it has to stage an output") {
  constexpr function f = [](const auto& x) { return flip<0>(x); };
  auto x = sample<inputs>(batch(64));
  const ref::array before = read(x);
  auto program = prepare(f, inputs(batch(1)));
  CHECK(allocations_in([&] { program.into(x, x); }) == 0);
  CHECK(agrees(x, ref::window(before, 0, 63, 64, -1)));

  inputs out(batch(64));
  const strided_view<float, batch, 20> backwards(&out(63, 0), {-20, 1}, batch(64));
  CHECK(allocations_in([&] { program.into(backwards, x); }) == 0);
  CHECK(agrees(out, ref::window(before, 0, 63, 64, -1)));
}

TEST_CASE("a program follows unbounded dims, and survives a call that fails") {
  constexpr function f = [](const auto& a, const auto& b) { return sum<0>(contiguous(a * b)); };
  const auto small = sample<matrix<float>>(rows(2), cols(3));
  const auto large = sample<matrix<float>>(rows(90), cols(70));
  auto program = prepare(f, small, small);
  CHECK(agrees(program(large, large), ref::sum(read(large) * read(large), 0)));
  for (int i = 0; i < 2; ++i) CHECK(fails([&] { program(small, large); }, {"rows", "2", "90"}));
  CHECK(agrees(program(large, large), ref::sum(read(large) * read(large), 0)));
  CHECK(agrees(program(small, small), ref::sum(read(small) * read(small), 0)));
}

TEST_CASE("a frozen model keeps the weights that it was given") {
  mlp model = seeded(1);
  auto net = freeze(model, inputs(batch(4)));
  nn::init(model, 2);
  tensor<float, batch, 5> out;
  for (const int n : {1, 7, 64}) {
    const auto x = sample<inputs>(batch(n));
    CHECK(allocations_in([&] { net.into(out, x); }) == 0);
    CHECK(agrees(out, expected(seeded(1), x), 1e-6));
  }
}

TEST_CASE("a copy of a program outlives the original, and a moved one says so") {
  const auto x = sample<inputs>(batch(9));
  std::optional original = freeze(seeded(1), inputs(batch(4)));
  auto second = *original;
  auto third = freeze(seeded(2), inputs(batch(4)));
  third = second;
  const auto moved = std::move(*original);
  CHECK(fails([&] { (*original)(x); }, {"moved"}));
  original.reset();

  tensor<float, batch, 5> out;
  CHECK(allocations_in([&] { second.into(out, x); }) == 0);
  CHECK(agrees(out, expected(seeded(1), x), 1e-6));
  CHECK(agrees(third(x), expected(seeded(1), x), 1e-6));
}

TEST_CASE("what depends only on frozen arguments is computed once") {
  constexpr function f = [](const auto& w, const auto& x, const auto& k) {
    return std::pair{x * sum<0>(contiguous(w * k)), w + 1};
  };
  const tensor<float, 2, 3> w{{1, 2, 3}, {4, 5, 6}};
  const vec x{1, 10, 100};
  auto program = prepare(f, frozen(w), x, frozen(2.F));
  for (int call = 0; call < 2; ++call) {
    const auto [product, folded] = program(x);
    CHECK(holds(product, {10, 140, 1800}));
    CHECK(holds(folded, {2, 3, 4, 5, 6, 7}));
  }
  CHECK(program.stats().kernels == 2);
}

TEST_CASE("a frozen argument may have a run-time dim, which calls must match") {
  constexpr function f = [](const auto& w, const auto& x) { return matmul(x, w * 2); };
  const auto w = sample<tensor<float, cols, 18>>(cols(11));
  const auto x = sample<matrix<float>>(rows(7), cols(11));
  auto program = prepare(f, frozen(w), x);
  CHECK(fails([&] { program(matrix<float>(rows(7), cols(12))); }, {"cols", "11", "12"}));
  CHECK(agrees(program(x), ref::matmul(read(x), read(w) * 2)));
}

TEST_CASE("a program's statistics follow the sizes of its last call") {
  constexpr function f = [](const auto& x) { return x * x; };
  auto program = prepare(f, inputs(batch(1)));
  program(inputs(batch(50)));
  CHECK(program.stats().kernels == 1);
  CHECK(program.stats().flops == 50 * 20);
}
