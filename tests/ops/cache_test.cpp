// A cache that `update` writes in place and `attention` reads the live part of.
#include <sys/mman.h>

#include "support/allocations.hpp"
#include "support/guarded.hpp"

using namespace ingot;
using namespace support;

namespace {

constexpr auto tokens = dim<"tokens", 8>;

struct kv_cache {
  tensor<float, 2, 24, 5> k, v;
};

using chunk_of_tokens = tensor<float, 2, tokens, 5>;

constexpr function decode = [](auto& cache, const auto& q, const auto& k, const auto& v,
                               const auto& position) {
  cache.k = update<1>(cache.k, position, k);
  cache.v = update<1>(cache.v, position, v);
  return attention<{.causal = true}>(q, cache.k, cache.v, query_offset(position));
};

/// Of the queries from `position` on, in float64.
ref::array attended(const ref::array& q, const ref::array& k, const ref::array& v, i64 position,
                    bool causal) {
  const i64 heads = q.sizes[0], queries = q.sizes[1], depth = q.sizes[2];
  const auto at = [&](const ref::array& x, i64 head, i64 row, i64 column) {
    return x.values[static_cast<std::size_t>((head * x.sizes[1] + row) * depth + column)];
  };
  ref::reals result;
  for (i64 head = 0; head < heads; ++head)
    for (i64 i = 0; i < queries; ++i)
      for (i64 out = 0; out < depth; ++out) {
        double total = 0, weights = 0;
        for (i64 j = 0; j < position + (causal ? i + 1 : queries); ++j) {
          double score = 0;
          for (i64 d = 0; d < depth; ++d) score += at(q, head, i, d) * at(k, head, j, d);
          const double weight = std::exp(score / std::sqrt(static_cast<double>(depth)));
          total += weight * at(v, head, j, out), weights += weight;
        }
        result.push_back(total / weights);
      }
  return {q.sizes, result};
}

/// A page of zeros, and then one that cannot be touched.
struct fenced_page {
  static constexpr std::size_t bytes = 1 << 16;
  void* start = mmap(nullptr, 2 * bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

  fenced_page() { REQUIRE(mprotect(start, bytes, PROT_READ | PROT_WRITE) == 0); }
  fenced_page(const fenced_page&) = delete;
  fenced_page& operator=(const fenced_page&) = delete;
  ~fenced_page() { munmap(start, 2 * bytes); }
};

}  // namespace

TEST_CASE("a prompt and then single tokens attend to all before them, with no allocation") {
  kv_cache cache;
  cache.k = qnan, cache.v = qnan;
  auto step = prepare(decode, cache, chunk_of_tokens(tokens(1)), chunk_of_tokens(tokens(1)),
                      chunk_of_tokens(tokens(1)), 0);
  ref::array keys{{2, 0, 5}, {}}, values = keys;
  chunk_of_tokens out;
  for (i64 position = 0; const int count : {8, 1, 1, 0, 7, 6, 1}) {
    const auto q = sample<chunk_of_tokens>(tokens(count)),
               k = sample<chunk_of_tokens>(tokens(count)),
               v = sample<chunk_of_tokens>(tokens(count));
    keys = ref::concat(keys, read(k), 1), values = ref::concat(values, read(v), 1);
    CHECK(allocations_in([&] { step.into(out, cache, q, k, v, position); }) == 0);
    CHECK(agrees(out, attended(read(q), keys, values, position, true), 1e-5));
    position += count;
  }
  CHECK(agrees(cache.k, keys));

  const auto two = sample<chunk_of_tokens>(tokens(2));
  CHECK(fails([&] { step.into(out, cache, two, two, two, 23); }, {"24", "out of range"}));
  CHECK(fails([&] { step.into(out, cache, two, two, two, -1); }, {"-1", "out of range"}));
  CHECK(fails([&] { step.into(out, cache, two, two, two, INT64_MAX); }, {"offset"}));
  CHECK(agrees(cache.k, keys));
}

TEST_CASE("neither op touches the cache beyond its live part") {
  constexpr i64 depth = 16, live = fenced_page::bytes / sizeof(float) / depth;
  constexpr function step = [](auto& cache, const auto& x, auto& position) {
    cache = update<0>(cache, position, x);
    const auto result = attention(x, cache, cache, query_offset(position));
    position += 1;
    return result;
  };
  const fenced_page page;
  const view<float, 2 * live, depth> cache(static_cast<float*>(page.start));
  tensor<i64> position = live - 1;
  const auto x = sample<tensor<float, 1, depth>>();
  const auto result = step(cache, x, position);
  const auto filled = read(view<float, 1, live, depth>(cache.data()));
  CHECK(agrees(
      result,
      ref::reshape(attended(ref::reshape(read(x), {1, 1, depth}), filled, filled, live - 1, false),
                   {1, depth}),
      1e-5));
  CHECK(cache(live - 1, 3) == x(0, 3));
  CHECK(position() == live);
}

TEST_CASE("an offset that a kernel computes hides the rest of the cache too") {
  constexpr function f = [](const auto& q, const auto& k, const auto& lengths) {
    const auto offset = query_offset(sum(lengths));
    return std::tuple{attention(q, k, k, offset),
                      attention<{.causal = true}>(q, k, k, arange<int, 24>() < 99, offset)};
  };
  const auto q = sample<tensor<float, 2, 3, 5>>();
  auto k = sample<tensor<float, 2, 24, 5>>();
  k(0, 7, 0) = qnan, k(1, 23, 4) = inf;
  const auto got = guarded(f, q, k, tensor<int, 2>{1, 3});
  CHECK(agrees(got[0], attended(read(q), read(k), read(k), 4, false), 1e-5));
  CHECK(agrees(got[1], attended(read(q), read(k), read(k), 4, true), 1e-5));
}

TEST_CASE("an update in place waits for the readers of the old elements") {
  constexpr function shift = [](auto& line, const auto& start) {
    const auto old = let(line);
    line = update<0>(line, start, slice<0, 0, 3>(line));
    return flip<0>(old) + line;
  };
  tensor<float, 5> line{1, 2, 3, 4, 5};
  CHECK(holds(shift(line, 1), {6, 5, 5, 5, 6}));
  CHECK(holds(line, {1, 1, 2, 3, 5}));
}

TEST_CASE("eager updates and running sums may overwrite their operand") {
  auto big = sample<tensor<float, 40, 9>>();
  const auto before = read(big);
  big = update<0>(big, 1, slice<0, 0, 39>(big));
  CHECK(agrees(big, ref::concat(ref::window(before, 0, 0, 1), ref::window(before, 0, 0, 39), 0)));
  tensor<i64, 100> counts = ones<i64, 100>();
  counts = cumsum<0>(counts);
  CHECK(counts(99) == 100);
}
