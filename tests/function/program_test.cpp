// `program<...>`, the cache of plans, shared frozen values, fallbacks and flushed denormals.
#include <cfenv>
#include <optional>

#include "support/allocations.hpp"
#include "support/guarded.hpp"
#include "support/isa.hpp"

using namespace ingot;
using namespace support;

namespace {

struct totals {
  tensor<float, 2> sum;
};

constexpr function accumulate = [](const auto& weight, auto& state, const auto& x,
                                   const auto& scale) {
  state.sum += x * weight * scale;
  return std::pair{let(state.sum), sum(state.sum)};
};
using accumulator =
    program<std::pair<tensor<float, 2>, tensor<float>>(totals&, const tensor<float, 2>&, float)>;

/// Its sizes are all derived from the run-time dims.
constexpr function edges = [](const auto& x) {
  const auto steps = flatten(conv2d(unsqueeze<0>(x), tensor<float, 1, 1, 1, 2>{{{{-1, 1}}}}));
  return concat<0>(steps, select<1, 0>(x));
};

ref::array edges_of(const ref::array& x) {
  const i64 width = x.sizes[1] - 1;
  return ref::concat(ref::flat(ref::window(x, 1, 1, width) - ref::window(x, 1, 0, width)),
                     ref::flat(ref::window(x, 1, 0, 1)), 0);
}

}  // namespace

TEST_CASE("a named program takes tensors, views and expressions, and allocates nothing") {
  totals state;
  const tensor<float, 2> x{1, 2};
  accumulator p = prepare(accumulate, frozen(tensor<float, 2>{1, 10}), state, x, 1.F);
  float memory[2] = {};
  view<float, 2> running(memory);
  tensor<float> total;
  CHECK(allocations_in([&] {
          p.into(std::tie(running, total), state, x, 1);
          p.into(std::tie(running, total), state, view<const float, 2>(x), 2);
        }) == 0);
  CHECK(holds(running, {3, 60}));
  CHECK(holds(total, {63}));
  CHECK(holds(p(state, -x, 3).first, {0, 0}));
  CHECK(p.stats().kernels > 0);
  CHECK(explain(p).find("frozen input 0") != std::string::npos);
}

TEST_CASE("a named program can be empty, copied and moved") {
  using scaler = program<tensor<float, rows>(view<const float, rows>)>;
  auto x = sample<tensor<float, rows>>(rows(5));
  scaler original;
  CHECK(!original);
  CHECK(fails([&] { original(x); }, {"empty"}));

  original = prepare(function{[](const auto& v) { return v * 2; }}, x);
  scaler copied = original, moved = std::move(original);
  original = scaler();
  x = sample<tensor<float, rows>>(rows(40));
  CHECK(agrees(copied(x), read(x) * 2));
  CHECK(copied.is_prepared(x));
  CHECK(!moved.is_prepared(x));
  CHECK(agrees(moved(x), read(x) * 2));

  program<void(tensor<float, rows>&)> clear = prepare(function{[](auto& v) { v = 0; }}, x);
  clear(x);
  CHECK(agrees(x, read(x) * 0));
}

TEST_CASE("programs share a frozen value, which outlives its model and its handle") {
  using weights = tensor<float, 300, 300>;
  const auto x = sample<tensor<float, 300>>();
  const auto w = sample<weights>();
  auto shared = std::optional(frozen(w));
  auto forward =
      prepare(function{[](const auto& m, const auto& v) { return sum<1>(m * v); }}, *shared, x);
  auto largest =
      prepare(function{[](const auto& m, const auto& v) { return max<1>(m * v); }}, *shared, x);
  shared.reset();
  CHECK(agrees(forward(x), ref::sum(read(w) * read(x), 1)));
  CHECK(agrees(largest(x), ref::max(read(w) * read(x), 1)));
}

TEST_CASE(
    "10,000 random sizes give right results, with no more plans or memory than the largest needs") {
  auto compiled = prepare(edges, matrix<float>(rows(40), cols(41)));
  tensor<float, dim<"all", 40 * 41>> out;
  int wrong = 0;
  long allocated = 0;
  for (int call = 0; call < 10'000; ++call) {
    const auto x = sample<matrix<float>>(rows(1 + draw(40)), cols(2 + draw(40)));
    allocated += allocations_in([&] { compiled.into(out, x); });
    wrong += !agrees(out, edges_of(read(x)));
  }
  CHECK(wrong == 0);
  CHECK(allocated == 0);
  CHECK(compiled.stats().plans == 16);
}

TEST_CASE("the cache evicts the plan that was used longest ago, and a bad size evicts none") {
  const auto of_height = [](int height) { return matrix<float>(rows(height + 1), cols(2)); };
  auto compiled = prepare(edges, of_height(0));
  for (int height = 1; height < 16; ++height) compiled(of_height(height));
  compiled(of_height(0));
  CHECK(fails([&] { compiled(matrix<float>(rows(3), cols(1))); }, {"\"cols\""}));
  CHECK(compiled.is_prepared(of_height(1)));
  compiled(of_height(16));
  CHECK(!compiled.is_prepared(of_height(1)));
  CHECK(compiled.is_prepared(of_height(0)));
  CHECK(compiled.is_prepared(of_height(2)));
}

TEST_CASE("sizes whose product overflows are an error that names the dim") {
  const float one = 1;
  const strided_view<const float, rows> tall(&one, {0}, rows(i64{1} << 40));
  constexpr function outer = [](const auto& x) { return sum(unsqueeze<1>(x) * x); };
  CHECK(fails([&] { outer(tall); }, {"\"rows\"", "overflows"}));
}

TEST_CASE("a fallback runs the body eagerly, makes no plan, and undoes a call that fails") {
  const i64 fewest = 4;
  const function f{[](const auto& table, auto& calls, const auto& ids) {
                     calls += 1;
                     return index_select<0>(table, ids);
                   },
                   fallback([fewest = fewest](const auto&, const auto&, const auto& ids) {
                     return ids.size() < fewest;
                   })};
  const tensor<float, 2> table{7, 8};
  tensor<int> calls;
  tensor<int, rows> ids(rows(4));
  auto compiled = prepare(f, frozen(table), calls, ids);
  ids.resize(rows(2)), ids(1) = 1;
  CHECK(holds(compiled(calls, ids), {7, 8}));
  CHECK(holds(f(table, calls, ids), {7, 8}));
  CHECK(compiled.stats().plans == 1);
  ids(0) = 2;
  CHECK(fails([&] { compiled(calls, ids); }, {"index 2"}));
  CHECK(calls() == 2);

  const function slope{[](const auto& x) { return grad(sum(x), x); },
                       fallback([](const auto&) { return true; })};
  CHECK(fails([&] { slope(table); }, {"grad"}));
}

#ifdef __wasm__
TEST_CASE("flush_denormals changes nothing where there is no such mode") {
  constexpr function f = [](const auto& x) { return x * 0.5; };
  const tensor<float, 2> x{0x1p-126F, 0x1p-130F};
  CHECK(holds(prepare(cpu{.flush_denormals = true}, f, x)(x), {0x1p-127, 0x1p-131}));
}
#else
TEST_CASE(
    "flush_denormals holds during a call, and the caller's mode comes back even after an error") {
  constexpr function f = [](const auto& x, const auto& ids) {
    return index_select<0>(x, ids) * 0.5;
  };
  const tensor<float, 2> x{0x1p-126F, 0x1p-130F};
  const tensor<int, 2> ids{0, 1}, bad{0, 2};
  auto flushing = prepare(cpu{.flush_denormals = true}, f, x, ids), exact = prepare(f, x, ids);
  std::fesetround(FE_DOWNWARD);
  CHECK(holds(flushing(x, ids), {0, 0}));
  CHECK(fails([&] { flushing(x, bad); }, {"index 2"}));
  CHECK(std::fegetround() == FE_DOWNWARD);
  std::fesetround(FE_TONEAREST);
  CHECK(
      (always_flushes ? holds(exact(x, ids), {0, 0}) : holds(exact(x, ids), {0x1p-127, 0x1p-131})));
}

TEST_CASE("flush_denormals keeps whichever of its bits the thread has set, also in place") {
  using control = detail::float_control;
  constexpr function f = [](const auto& x) { return flip<0>(x) * tensor<float, 2>{0x1p30F, 0.5F}; };
  const tensor<float, 2> x{0x1p-126F, 0x1p-130F};
  auto flushing = prepare(cpu{.flush_denormals = true}, f, x);
  const std::uint64_t usual = control::mode() & ~control::status_bits, all = control::flush_bits;
  for (const std::uint64_t bits : {std::uint64_t{0}, all & -all, all & (all - 1), all}) {
    tensor<float, 2> apart, same = x;
    control::set_mode(usual | bits);
    flushing.into(apart, x), flushing.into(same, same);
    const std::uint64_t after = control::mode() & ~control::status_bits;
    control::set_mode(usual);
    CHECK(after == (usual | bits));
    CHECK(holds(apart, {0, 0}));
    CHECK(holds(same, {0, 0}));
  }
}
#endif

TEST_CASE("a fallback treats views, numbers and sizes as the compiled body does") {
  const auto always = fallback([](const auto&...) { return true; });
  const function f{[](auto& state, const auto& x, const auto& i, const auto& j) {
                     const auto old = let(state);
                     const auto same = state;  // Of a view, this shows the new values.
                     state = x * (i / j);
                     return old + same + sum(i);
                   },
                   always};
  auto memory = sample<tensor<float, rows>>(rows(2));
  const auto before = read(memory), given = ref::array{{2}, {2, 4}};
  const float values[] = {2, 4, 6};
  view<float, rows> state(memory);
  CHECK(agrees(f(state, view<const float, rows>(values, rows(2)), 1, 2), before + given / 2 + 1));
  CHECK(fails([&] { f(memory, memory, 1, 2); }, {"overlaps"}));
  CHECK(fails([&] { f(memory, view<const float, rows>(values, rows(3)), 1, 2); }, {"must agree"}));
  CHECK(agrees(memory, given / 2));
}

TEST_CASE("a body that assigns, but not to a copy, serves views and tensors alike") {
  constexpr function advance = [](auto& level) {
    auto next = let(level);
    next *= 2;
    level = next + 1;
  };
  tensor<float, 2> own{1, 2};
  float memory[] = {3, 4};
  view<float, 2> shown(memory);
  prepare(advance, own)(shown);
  prepare(advance, shown)(own);
  CHECK(holds(own, {3, 5}));
  CHECK(holds(shown, {7, 9}));
}
