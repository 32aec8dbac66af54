// What a stream does around its model: blocks, copies, controls, hops and errors.
#include <ingot/ingot.hpp>

#include "support/allocations.hpp"
#include "support/compare.hpp"

using namespace ingot;
using namespace support;

namespace {

constexpr auto frames = dim<"frames">;
using mono = tensor<float, 1, frames>;

mono block(std::initializer_list<float> samples) {
  mono x(frames(samples.size()));
  std::copy(samples.begin(), samples.end(), x.data());
  return x;
}

/// y[t] = gain * (x[t + 1] + 10 x[t - 2])
struct echo {
  constexpr auto operator()(const auto& x, const auto& gain) const {
    return gain * (pad<-1, -1, 1>(x) + 10 * pad<-1, 2, -2>(x));
  }
};

struct pair_sums {
  constexpr auto operator()(const auto& x) const { return avg_pool1d<{.kernel = 2}>(x) * 2; }
};

struct doubled {
  constexpr auto operator()(const auto& x) const { return flatten<1, 2>(stack<2>(x, -x)); }
};

struct sidechain {
  constexpr auto operator()(const auto& x, const auto& key) const {
    return std::tuple{cumsum<0>(x) * key, pad<0, -1, 1>(key)};
  }
};

struct looked_up {
  tensor<float, 3> table{10, 20, 30};
  constexpr auto operator()(const auto& ids) const { return index_select<0>(table, ids); }
};

}  // namespace

TEST_CASE("blocks join to the whole result, and a control is read at each call") {
  auto live = stream(echo{}, mono(frames(2)), 1.F);
  CHECK(live.latency() == 1);
  CHECK(holds(live(block({1, 2}), 1.F), {0, 2}));
  CHECK(holds(live(block({}), 1.F), {}));
  CHECK(holds(live(block({3}), 2.F), {6}));
  CHECK(holds(live(block({4, 5, 6, 7, 8}), 1.F), {14, 25, 36, 47, 58}));
  live.reset();
  CHECK(holds(live(block({1, 2, 3, 4}), 1.F), {0, 2, 3, 14}));
}

TEST_CASE("a copy goes on from the same place, by itself") {
  program<mono(const mono&, float)> live = stream(echo{}, mono(frames(2)), 1.F);
  live(block({1, 2, 3}), 1.F);
  auto other = live;
  CHECK(other.latency() == 1);
  CHECK(holds(other(block({0, 0}), 1.F), {10, 20}));
  other.reset();
  CHECK(holds(live(block({4}), 1.F), {14}));
  CHECK(holds(other(block({4, 4}), 1.F), {0, 4}));
}

TEST_CASE("the output may be the input, in a block of several pieces too") {
  auto live = stream(echo{}, mono(frames(2)), 1.F);
  float samples[] = {1, 2, 3, 4, 5, 6};
  const view<float, 1, frames> five(samples, frames(5)), later(samples + 1, frames(5));
  CHECK(fails([&] { live.into(later, five, 1.F); }, {"overlap"}));
  CHECK(allocations_in([&] { live.into(five, five, 1.F), live.reset(); }) == 0);
  CHECK(holds(five, {0, 2, 3, 14, 25}));
  CHECK(fails([&] { live.into(view<float, 1, frames>(samples, frames(2)), block({1}), 1.F); },
              {"is 1", "2 in the view"}));
  CHECK(fails([] { stream(echo{}, mono(frames(0)), 1.F); }, {"no samples"}));
  CHECK(fails([] { stream(cpu{.threads = 2}, echo{}, mono(frames(2)), 1.F); }, {"pool"}));
}

TEST_CASE("with a lower rate a block is whole hops, and a refused one changes nothing") {
  auto live = stream(pair_sums{}, mono(frames(3)));
  CHECK(fails([&] { live(block({1, 2, 3})); }, {"3 samples", "hop of 2"}));
  CHECK(holds(live(block({1, 2, 3, 4, 5, 6})), {3, 7, 11}));
}

TEST_CASE("a fixed block gives a fixed result") {
  auto live = stream(frozen(doubled{}), tensor<float, 1, 2>());
  const tensor<float, 1, 4> y = live(tensor<float, 1, 2>{{1, 2}});
  CHECK(holds(y, {1, -1, 2, -2}));
}

TEST_CASE("several signals and results share one latency, along any axis") {
  constexpr auto n = dim<"n", 2>;
  auto live = stream<0>(sidechain{}, tensor<float, n, 2>(n(2)), tensor<float, n, 1>(n(2)));
  const float x[] = {1, 2, 3, 4}, key[] = {1, 10};
  const view<const float, n, 2> both(x, n(2));
  const view<const float, n, 1> keys(key, n(2));
  const auto [first, first_key] = live(both, keys);
  const auto [second, second_key] = live(both, keys);
  CHECK(holds(first, {0, 0, 1, 2}));
  CHECK(holds(first_key, {0, 10}));
  CHECK(holds(second, {40, 60, 5, 8}));
  CHECK(holds(second_key, {1, 10}));
  CHECK(fails([&] { live(both, view<const float, n, 1>(key, n(1))); },
              {"2 samples", "1 in another"}));
}

TEST_CASE("after a failure half way, a stream refuses calls until it is reset") {
  auto live = stream(looked_up{}, tensor<int, 2>());
  CHECK(fails([&] { live(tensor<int, 2>{0, 3}); }, {"index 3"}));
  CHECK(fails([&] { live(tensor<int, 2>{0, 1}); }, {"reset"}));
  live.reset();
  CHECK(holds(live(tensor<int, 2>{2, 1}), {30, 20}));
}

TEST_CASE("fixed blocks of whole hops need no wait for a hop") {
  constexpr auto held = [](const auto& x) { return doubled{}(pair_sums{}(x)); };
  CHECK(stream(held, mono(frames(2))).latency() == 1);
  auto live = stream(held, tensor<float, 1, 2>());
  CHECK(live.latency() == 0);
  CHECK(holds(live(tensor<float, 1, 2>{{1, 2}}), {3, -3}));
  CHECK(holds(live(tensor<float, 1, 2>{{3, 4}}), {7, -7}));
}

TEST_CASE("a table that is indexed by the number of a frame is not read before frame 0") {
  constexpr auto faded = [](const auto& x, const auto& gains) {
    return x * pad<0, 2, -2>(index_select<0>(gains, arange_like<0>(x)));
  };
  const tensor<float, 3> gains{1, 2, 3};
  auto live = stream(faded, tensor<float, frames>(frames(3)), gains);
  tensor<float, frames> x(frames(3));
  x(2) = 5;
  CHECK(holds(live(x, gains), {0, 0, 5}));
}

TEST_CASE("a program works in place on interleaved channels, and may write to one of them") {
  constexpr auto swapped = [](const auto& x) { return flip<0>(pad<1, 1, -1>(x)); };
  program<tensor<float, 2, frames>(strided_view<const float, 2, frames>)> live =
      stream(swapped, tensor<float, 2, frames>(frames(2)));
  float samples[] = {1, 2, 3, 4, 5, 6};
  const strided_view<float, 2, frames> both(samples, {1, 2}, frames(3));
  CHECK(allocations_in([&] { live.into(both, both); }) == 0);
  CHECK(holds(view<float, 6>(samples), {0, 0, 2, 1, 4, 3}));

  auto mixed =
      stream([](const auto& x) { return sum<0>(x, keepdim); }, tensor<float, 2, frames>(frames(1)));
  mixed.into(strided_view<float, 1, frames>(samples + 1, {1, 2}, frames(3)), both);
  CHECK(holds(view<float, 6>(samples), {0, 0, 2, 3, 4, 7}));
}

TEST_CASE("frames of two samples are regrouped as frames of three") {
  constexpr auto thirds = [](const auto& x) { return reshape<2, -1, 3>(stack<2>(x, x * 10)); };
  auto live = stream(thirds, tensor<float, 2, 3>());
  CHECK(holds(live(tensor<float, 2, 3>{{1, 2, 3}, {4, 5, 6}}),
              {1, 10, 2, 20, 3, 30, 4, 40, 5, 50, 6, 60}));
}
