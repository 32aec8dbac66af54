// `sort` and `topk` on long rows, in place, and in maps, loops and streams. Expected values come
// from sorting pairs of a value and its position, or are worked by hand.
#include <numeric>

#include "support/allocations.hpp"
#include "support/guarded.hpp"

using namespace ingot;
using namespace support;

namespace {

/// The positions of each row's `kept` largest elements.
ref::array largest(const ref::array& x, i64 kept) {
  const i64 length = x.sizes[1];
  ref::reals all;
  for (i64 row = 0; row < x.sizes[0]; ++row) {
    const double* const values = x.values.data() + row * length;
    ref::ints order(length);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [=](i64 i) { return std::pair{-values[i], i}; });
    for (i64 i = 0; i < kept; ++i) all.push_back(static_cast<double>(order[i]));
  }
  return {{x.sizes[0], kept}, all};
}

constexpr function ranked = [](const auto& x) {
  const auto [values, indices] = topk<5>(x);
  return std::tuple{values, indices, std::get<1>(sort<1, {.descending = true}>(x))};
};

struct loudest_channel {
  constexpr auto operator()(const auto& x) const { return std::get<1>(topk<2, 0>(x)); }
};

}  // namespace

TEST_CASE("outside a function, the results are expressions") {
  const tensor<float, 6> x{2, qnan, -0.0, -qnan, 0, -ref::inf};
  const auto [values, indices] = sort(x);
  static_assert(std::same_as<dtype_of<decltype(indices)>, i64>);
  CHECK(holds(indices, {5, 2, 4, 0, 1, 3}));
  CHECK(holds(values, {-ref::inf, -0.0, 0, 2, qnan, qnan}));
}

TEST_CASE_TEMPLATE("rows of any length are ranked stably, and nothing is allocated", T, float,
                   i64) {
  for (const int length : {5, 6, 17, 50'000}) {
    auto x = sample<matrix<T>>(rows(3), cols(length));
    // In a rising row, every element displaces one that was kept.
    std::iota(x.data(), x.data() + length, T{});
    auto program = prepare(ranked, x);
    const auto [values, indices, all] = guarded(program, x);
    CHECK(agrees(indices, largest(read(x), 5)));
    CHECK(agrees(values, ref::gather(read(x), 1, indices)));
    CHECK(agrees(all, largest(read(x), length)));
    auto results = program(x);
    auto& [a, b, c] = results;
    CHECK(allocations_in([&, out = std::tie(a, b, c)] { program.into(out, x); }) == 0);
  }
}

TEST_CASE("a run-time dim that is shorter than K throws") {
  const matrix<float> x(rows(1), cols(4));
  CHECK(fails([&] { ranked(x); }, {"topk", "\"cols\" leaves 4", "K is 5"}));
}

TEST_CASE("a tensor can be assigned its own order") {
  auto x = sample<tensor<i64, 2, 100>>();
  const ref::array expected = largest(read(x) * -1, 100);
  constexpr function replace = [](auto& keys) { keys = std::get<1>(sort(keys)); };
  replace(x);
  CHECK(agrees(x, expected));
}

TEST_CASE("each sample of a map, and each step of a loop, has its own order and gradient") {
  constexpr function f = [](const auto& x) {
    const auto best = [](const auto& row) { return std::get<0>(topk<2>(row)); };
    const auto mapped = vmap(best, x);
    const auto step = [&](const auto& total, const auto& row) {
      return std::tuple{total + best(row), total};
    };
    const auto summed = std::get<0>(scan(step, zeros<float, 2>(), x));
    return std::tuple{mapped, grad(sum(mapped * mapped), x), summed, grad(summed[0], x)};
  };
  const auto [mapped, by_map, summed, by_loop] = f(tensor<float, 2, 3>{{1, 3, 2}, {5, 4, 5}});
  CHECK(holds(mapped, {3, 2, 5, 5}));
  CHECK(holds(by_map, {0, 6, 4, 10, 0, 10}));
  CHECK(holds(summed, {8, 7}));
  CHECK(holds(by_loop, {0, 1, 0, 1, 0, 0}));
}

TEST_CASE("a stream ranks the channels of each frame") {
  tensor<float, 3, cols> x(cols(2));
  std::ranges::copy(std::array{1.F, 6.F, 3.F, 4.F, 2.F, 5.F}, x.data());
  CHECK(holds(stream(loudest_channel{}, x)(x), {1, 0, 2, 2}));
}
