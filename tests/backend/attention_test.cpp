// Attention in tiles against loops in double, at sizes around its strips, blocks and tiles.
#include "support/allocations.hpp"
#include "support/guarded.hpp"

#include <functional>

using namespace ingot;
using namespace support;

namespace {

constexpr auto queries = dim<"queries">;
constexpr auto keys = dim<"keys">;
constexpr auto depth = dim<"depth">;
constexpr auto outputs = dim<"outputs">;
constexpr double tolerance = 5e-6;

/// From a query's product with a key, and the position of that among the scores.
using scoring = std::function<double(double product, const ref::ints& at)>;

/// The leading axes of `k` and `v` broadcast. `blind` is the result of a query that sees no key.
[[gnu::noinline]] ref::array attended(const ref::array& q, const ref::array& k, const ref::array& v,
                                      const scoring& score, double blind = 0) {
  const std::size_t last = q.rank() - 1;
  const i64 length = q.sizes[last], count = k.sizes[last - 1], width = v.sizes[last];
  ref::ints sizes = q.sizes;
  sizes[last] = 1;
  ref::reals result;
  ref::ints at(sizes.size());
  for (i64 row = 0; row < ref::count(sizes); ++row, at[last] = 0, ref::advance(at, sizes)) {
    i64 group = 0;
    for (std::size_t i = 0; i + 1 < last; ++i) group = group * k.sizes[i] + at[i] % k.sizes[i];
    ref::reals sums(width);
    const double* query = q.values.data() + row * length;
    double total = 0, *sum = sums.data();
    for (i64 j = 0; j < count; ++j) {
      const double *key = k.values.data() + (group * count + j) * length,
                   *value = v.values.data() + (group * count + j) * width;
      double product = 0;
      for (i64 i = 0; i < length; ++i) product += query[i] * key[i];
      at[last] = j;
      const double weight = std::exp(score(product, at));
      total += weight;
      for (i64 i = 0; i < width && weight != 0; ++i) sum[i] += weight * value[i];
    }
    for (const double each : sums)
      result.push_back(total == 0 && count > 0 ? blind : count > 0 ? each / total : 0);
  }
  sizes[last] = width;
  return {sizes, result};
}

scoring causal_from(i64 position, double length) {
  return [=](double product, const ref::ints& at) {
    return at.back() <= position + at[at.size() - 2] ? product / std::sqrt(length) : -inf;
  };
}

constexpr function causal = [](const auto& q, const auto& k, const auto& v) {
  return std::tuple{attention<{.causal = true}>(q, k, v)};
};

struct operands {
  tensor<float, 2, queries, depth> q;
  tensor<float, 2, keys, depth> k;
  tensor<float, 2, keys, outputs> v;

  operands(i64 rows, i64 count, i64 length, i64 width)
      : q(sample<decltype(q)>(queries(rows), depth(length))),
        k(sample<decltype(k)>(keys(count), depth(length))),
        v(sample<decltype(v)>(keys(count), outputs(width))) {}
};

TEST_CASE("causal attention is right around the edges of strips, blocks and tiles") {
  const i64 sizes[][4] = {{1, 1, 1, 1},     {2, 5, 3, 2},    {3, 3, 16, 64}, {4, 9, 17, 33},
                          {5, 7, 8, 5},     {7, 7, 4, 7},    {8, 20, 9, 8},  {9, 9, 5, 9},
                          {17, 11, 6, 3},   {33, 97, 7, 13}, {64, 64, 4, 6}, {103, 100, 20, 70},
                          {200, 195, 3, 4}, {0, 4, 3, 3},    {20, 0, 3, 3},  {3, 0, 3, 3}};
  for (const auto& size : sizes) {
    INFO(size[0], " queries and ", size[1], " keys");
    const operands x(size[0], size[1], size[2], size[3]);
    CHECK(agrees(guarded(causal, x.q, x.k, x.v)[0],
                 attended(read(x.q), read(x.k), read(x.v), causal_from(0, size[2])), tolerance));
  }
}

TEST_CASE("a causal mask skips the values that it hides, and a NaN score spoils only its row") {
  operands x(20, 300, 4, 4);
  x.v(0, 299, 0) = qnan, x.q(1, 7, 0) = qnan;
  CHECK(agrees(guarded(causal, x.q, x.k, x.v)[0],
               attended(read(x.q), read(x.k), read(x.v), causal_from(0, 4)), tolerance));
}

TEST_CASE("the workspace grows with the length, and threads change no bit and allocate nothing") {
  const operands x(700, 700, 4, 4), tenth(70, 70, 4, 4);
  auto alone = prepare(causal, x.q, x.k, x.v);
  CHECK(alone.stats().workspace_bytes <=
        11 * prepare(causal, tenth.q, tenth.k, tenth.v).stats().workspace_bytes);
  auto [result] = alone(x.q, x.k, x.v);
  const ref::array expected = read(result);
  auto shared = prepare(cpu{.threads = 3}, causal, x.q, x.k, x.v);
  auto again = sample<decltype(result)>(queries(700), outputs(4));
  CHECK(allocations_in([&] { shared.into(std::tie(again), x.q, x.k, x.v); }) == 0);
  CHECK(agrees(again, expected));
}

TEST_CASE("a softmax that is written by hand runs in tiles, with all that comes before it") {
  constexpr function f = [](const auto& q, const auto& turned, const auto& v, const auto& bias,
                            const auto& mask, const auto& padding) {
    const auto products = matmul(q, turned);
    const auto capped = tanh(products * 0.125F) * 4 + bias;
    return std::tuple{matmul(softmax(where(padding, -inf, where(mask, capped, -2))), v)};
  };
  const auto q = sample<tensor<float, 2, 21, 5>>();
  const auto turned = sample<tensor<float, 2, 5, 101>>();
  const auto v = sample<tensor<float, 2, 101, 6>>();
  const auto bias = sample<tensor<float, 21, 101>>();
  const auto mask = sample<tensor<bool, 2, 21, 101>>();
  auto padding = sample<tensor<bool, 2, 1, 101>>();
  for (i64 j = 0; j < 101; ++j) padding(1, 0, j) = true;
  const ref::array biases = read(bias), masks = read(mask), pads = read(padding);
  const scoring score = [&](double product, const ref::ints& at) {
    return pads.at(at) != 0    ? -inf
           : masks.at(at) != 0 ? std::tanh(product / 8) * 4 + biases.at(at)
                               : -2;
  };
  const ref::array k =
      ref::generate({2, 101, 5}, [&](const ref::ints& at) { return turned(at[0], at[2], at[1]); });
  auto program = prepare(f, q, turned, v, bias, mask, padding);
  CHECK(agrees(guarded(program, q, turned, v, bias, mask, padding)[0],
               attended(read(q), k, read(v), score, qnan), tolerance));
  CHECK(program.stats().kernels == 1);
}

TEST_CASE("a sliding window is never stored, and heads are read where a product left them") {
  constexpr function f = [](const auto& x) {
    const auto [q, k, v] = chunk<3>(transpose<0, 1>(reshape<-1, 6, 16>(x * 0.5F)));
    const auto key = arange_like<0>(x);
    const auto query = unsqueeze<1>(key);
    const auto scores = matmul(q, transpose(k)) / 3 + where(key > query, -INFINITY, 0.F);
    return std::tuple{matmul(softmax(where(query - key < 10, scores, -INFINITY)), v)};
  };
  const auto x = sample<tensor<float, 403, 96>>();
  const auto part = [&](i64 which) {
    return ref::generate({2, 403, 16}, [&](const ref::ints& at) {
      return x(at[1], (2 * which + at[0]) * 16 + at[2]) / 2;
    });
  };
  const scoring score = [](double product, const ref::ints& at) {
    return at[2] <= at[1] && at[1] - at[2] < 10 ? product / 3 : -inf;
  };
  auto program = prepare(f, x);
  CHECK(agrees(guarded(program, x)[0], attended(part(0), part(1), part(2), score), tolerance));
  CHECK(program.stats().workspace_bytes < x.size() * 4 + 403 * 403 / 2);
}

TEST_CASE("a window may be as wide as an int64") {
  constexpr function f = [](const auto& x, const auto& ahead) {
    const auto key = arange_like<1>(x);
    const auto scores = matmul(x, transpose(x));
    return matmul(softmax(where(key - unsqueeze<1>(key) <= ahead, scores, -INFINITY)), x);
  };
  const auto x = sample<tensor<float, 1, 40, 16>>();
  const scoring score = [](double product, const ref::ints&) { return product; };
  CHECK(agrees(f(x, INT64_MAX), attended(read(x), read(x), read(x), score), tolerance));
}

TEST_CASE("the heads may come after the positions, and a triangle is a causal mask") {
  constexpr function f = [](const auto& q, const auto& k) {
    const auto scores = einsum<"qhd,khd->hqk">(q, k) * 0.5F + triu<1>(full<float, 200, 200>(-inf));
    return std::tuple{einsum<"hqk,khd->qhd">(softmax(scores), k)};
  };
  const auto q = sample<tensor<float, 200, 3, 4>>(), k = sample<tensor<float, 200, 3, 4>>();
  const auto turned = [](const ref::array& x) {
    return ref::generate({x.sizes[1], x.sizes[0], 4},
                         [&](const ref::ints& at) { return x.at({at[1], at[0], at[2]}); });
  };
  auto program = prepare(f, q, k);
  CHECK(agrees(turned(guarded(program, q, k)[0]),
               attended(turned(read(q)), turned(read(k)), turned(read(k)), causal_from(0, 4)),
               tolerance));
  CHECK(program.stats().workspace_bytes < 200 * 200 * 4);
}

TEST_CASE("grouped queries attend to the live part of a cache, in a barrier") {
  static constexpr function attend{
      [](const auto& q, const auto& k, const auto& v, const auto& mask, const auto& position) {
        return attention<{.causal = true}>(q, k, v, mask, query_offset(position));
      },
      precompile};
  constexpr function f = [](const auto& q, const auto& k, const auto& v, const auto& mask,
                            const auto& position) {
    return std::tuple{attend(q, k, v, mask, position)};
  };
  const auto k = sample<tensor<float, 2, 1, 256, 16>>();
  auto v = sample<tensor<float, 2, 1, 256, 35>>();
  auto mask = sample<tensor<bool, 3, 1, 256>>();
  mask(1, 0, 0) = false, v(0, 0, 255, 0) = qnan;
  const ref::array masks = read(mask);
  for (const auto& [count, position] : {std::pair<i64, i64>{1, 0}, {1, 200}, {2, 95}, {23, 170}}) {
    INFO(count, " queries from ", position);
    const auto q = sample<tensor<float, 2, 3, queries, 16>>(queries(count));
    const scoring plain = causal_from(position, 16);
    const scoring score = [&](double product, const ref::ints& at) {
      return masks.at(at) != 0 ? plain(product, at) : -inf;
    };
    CHECK(agrees(guarded(f, q, k, v, mask, tensor<i64>(position))[0],
                 attended(read(q), read(k), read(v), score), tolerance));
  }
  const auto q = sample<tensor<float, 2, 3, queries, 16>>(queries(2));
  CHECK_THROWS(f(q, k, v, mask, tensor<i64>(255)));
}

TEST_CASE("one token's grouped queries, in a scan, share one pass over their keys") {
  constexpr function f = [](const auto& steps, const auto& k, const auto& bias) {
    const auto step = [&](const auto& count, const auto& q) {
      return std::tuple{count, attention(q, k, k, bias)};
    };
    return std::tuple{std::get<1>(scan(step, tensor<int>(0), steps))};
  };
  const auto steps = sample<tensor<float, 2, 2, 3, 1, 16>>();
  const auto k = sample<tensor<float, 2, 1, 99, 16>>();
  const auto bias = sample<tensor<float, 99>>();
  const ref::array whole = ref::reshape(read(k), {1, 2, 1, 99, 16}), biases = read(bias);
  const scoring score = [&](double product, const ref::ints& at) {
    return product / 4 + biases.at(at);
  };
  auto program = prepare(f, steps, k, bias);
  CHECK(agrees(guarded(program, steps, k, bias)[0], attended(read(steps), whole, whole, score),
               tolerance));
  CHECK(program.stats().kernels == 2);  // The scale, and attention.
}

}  // namespace
