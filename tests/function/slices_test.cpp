// A large batch, which the CPU runs a slice at a time.
#include "support/allocations.hpp"
#include "support/guarded.hpp"

using namespace ingot;
using namespace support;

namespace {

constexpr int batch = 6000, features = 8, hidden = 160;
constexpr i64 hidden_bytes = i64{batch} * hidden * 4;
using samples = tensor<float, batch, features>;

constexpr function layers = [](const auto& up, const auto& down, const auto& x) {
  return matmul(relu(matmul(x, up)), down) + x;
};
const auto up = sample<tensor<float, features, hidden>>();
const auto down = sample<tensor<float, hidden, features>>();
const auto x = sample<samples>();

const ref::array& hidden_values() {
  static const auto values =
      ref::map(ref::matmul(read(x), read(up)), [](double v) { return std::max(v, 0.0); });
  return values;
}
ref::array wanted() { return ref::matmul(hidden_values(), read(down)) + read(x); }

}  // namespace

TEST_CASE("a large batch needs the workspace of one slice, and no allocation") {
  auto program = prepare(layers, frozen(up), down, x);
  CHECK(program.stats().workspace_bytes < hidden_bytes / 2);
  CHECK(program.stats().flops >= i64{4} * batch * features * hidden);
  CHECK(explain(program).find("for each of 3 slices") != std::string::npos);
  samples y;
  CHECK(allocations_in([&] { program.into(y, down, x); }) == 0);
  CHECK(agrees(read(y), wanted(), 1e-4));

  auto shared = prepare(cpu{.threads = 3}, layers, frozen(up), down, x);
  CHECK(agrees(read(shared(down, x)), read(y)));
}

TEST_CASE("a result in slices may overlap any input") {
  auto program = prepare(layers, frozen(up), down, x);
  std::vector<float> memory(std::size_t{2} * batch * features);
  for (const int shift : {0, features, batch / 2 * features}) {
    INFO("shifted by ", shift);
    view<float, batch, features> in(memory.data()), out(memory.data() + shift);
    in = x;
    CHECK(allocations_in([&] { program.into(out, down, in); }) == 0);
    CHECK(agrees(read(out), wanted(), 1e-4));
  }
  view<float, hidden, features> weights(memory.data());
  view<float, batch, features> out(memory.data());
  weights = down;
  program.into(out, weights, x);
  CHECK(agrees(read(out), wanted(), 1e-4));
}

TEST_CASE("a batch whose rows depend on each other runs whole") {
  constexpr function mixed = [](const auto& w, const auto& v, const auto& in) {
    return matmul(softmax<0>(relu(matmul(in, w))), v);
  };
  auto program = prepare(mixed, up, down, x);
  CHECK(program.stats().workspace_bytes >= hidden_bytes);
  CHECK(agrees(read(program(up, down, x)),
               ref::matmul(ref::softmax(hidden_values(), 0), read(down)), 1e-4));
}

TEST_CASE("every slice runs, however little of it is left after simplifying") {
  constexpr function pooled = [](const auto& in, const auto& table) {
    return in + sum<1>(tanh(sum<2>(expand<1024, 512, 4>(table), keepdim)));
  };
  const auto table = sample<tensor<float, 512, 4>>();
  const auto in = sample<tensor<float, 1024, 1>>();
  const auto each = ref::map(ref::sum(read(table), 1), [](double v) { return std::tanh(v); });
  const auto want = read(in) + ref::sum(each, 0);

  auto program = prepare(pooled, in, table);
  CHECK(explain(program).find("slices") != std::string::npos);
  CHECK(agrees(read(program(in, table)), want, 1e-4));
  CHECK(agrees(read(pooled(in, table)), want, 1e-4));
  tensor<float, 1024, 1> eager;
  eager = 0;
  eager = in + sum<1>(tanh(sum<2>(expand<1024, 512, 4>(table), keepdim)));
  CHECK(agrees(read(eager), want, 1e-4));
}
