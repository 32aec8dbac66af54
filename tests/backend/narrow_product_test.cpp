// Products of 8- and 16-bit factors: the integer microkernels, and weights that are widened as they
// are read.
#include "support/guarded.hpp"

using namespace ingot;
using namespace support;

namespace {

using std::int32_t, std::int8_t, std::uint8_t;
constexpr auto depth = dim<"depth">;

template <class Tensor, class... Size>
Tensor extremes(Size... sizes) {
  using limits = std::numeric_limits<typename Tensor::value_type>;
  Tensor result = sample<Tensor>(sizes...);
  for (i64 i = 0; i < result.size(); ++i)
    if (const int kind = draw(4); kind < 3) result.data()[i] = kind ? limits::min() : limits::max();
  return result;
}

constexpr function both_ways = [](const auto& a, const auto& b, const auto& turned) {
  return std::tuple{matmul<int32_t>(a, b), linear<int32_t>(a, turned) + 1};
};

template <class Left, class Right>
void check_integers() {
  using left = tensor<Left, rows, depth>;
  using right = tensor<Right, depth, cols>;
  using turned = tensor<Right, cols, depth>;
  auto program = prepare(cpu{.threads = 2}, both_ways, left(rows(1), depth(1)),
                         right(depth(1), cols(1)), turned(cols(1), depth(1)));
  const int sizes[][3] = {{1, 1, 1},    {3, 0, 5},     {2, 3, 17},    {5, 64, 64},
                          {13, 70, 65}, {7, 257, 300}, {50, 515, 130}};
  for (const auto& [m, k, n] : sizes) {
    INFO(m, " by ", k, " by ", n);
    const auto a = extremes<left>(rows(m), depth(k));
    const auto b = extremes<right>(depth(k), cols(n));
    const auto c = extremes<turned>(cols(n), depth(k));
    const auto got = guarded(program, a, b, c);
    CHECK(agrees(got[0], ref::linear(read(a), ref::transpose(read(b)))));
    CHECK(agrees(got[1], ref::linear(read(a), read(c)) + 1));
  }

  // Each pair of terms has the largest sum, which overflows 16 bits.
  constexpr auto x = static_cast<Left>(std::is_signed_v<Left> ? -128 : 255);
  constexpr auto y = static_cast<Right>(std::is_signed_v<Right> ? -128 : 255);
  left a(rows(7), depth(4096));
  right b(depth(4096), cols(33));
  turned c(cols(33), depth(4096));
  std::fill_n(a.data(), a.size(), x), std::fill_n(b.data(), b.size(), y);
  const auto sums = read(std::get<0>(program(a, b, c)));
  CHECK(std::ranges::count(sums.values, 4096.0 * x * y) == 7 * 33);
}

/// Powers of two, so that every sum is exact.
template <class Tensor, class... Size>
Tensor scales(Size... sizes) {
  Tensor result = Tensor(sizes...);
  for (i64 i = 0; i < result.size(); ++i) result.data()[i] = static_cast<float>(1 << draw(3)) / 64;
  return result;
}

constexpr int row_counts[] = {0, 1, 2, 3, 6, 11, 53};

template <class Weight>
void check_widened() {
  constexpr function layer = [](const auto& w, const auto& b, const auto& x) {
    return std::tuple{relu(linear(x, w, b))};
  };
  const auto w = sample<tensor<Weight, 277, 259>>();
  const auto b = sample<tensor<float, 277>>();
  auto program =
      prepare(cpu{.threads = 2}, layer, frozen(w), frozen(b), tensor<float, rows, 259>(rows(1)));
  for (const int n : row_counts) {
    INFO(n, " rows");
    const auto x = sample<tensor<float, rows, 259>>(rows(n));
    CHECK(agrees(guarded(program, x)[0], ref::relu(ref::linear(read(x), read(w), read(b)))));
  }
}

}  // namespace

TEST_CASE("integer products are exact on extreme values") {
  check_integers<int8_t, int8_t>(), check_integers<uint8_t, int8_t>();
  check_integers<int8_t, uint8_t>(), check_integers<uint8_t, uint8_t>();
}

TEST_CASE("frozen bytes are summed in 16 bits only if they leave room") {
  constexpr function of_both = [](const auto& w, const auto& low, const auto& high) {
    return std::tuple{linear<int32_t>(low, w), linear<int32_t>(high, w)};
  };
  for (const int excess : {0, 1, -1}) {
    // The first rows have the largest sums of four that fit, and the last one perhaps a larger one.
    auto w = sample<tensor<int8_t, 70, 264>>();
    for (i64 i = 0; i < w.size(); ++i)
      w.data()[i] = static_cast<int8_t>(i < 264 ? 32 : i < 528 ? -32 : w.data()[i] / 4);
    for (const int k : {258, 259, 262, 263}) w(69, k) = static_cast<int8_t>(32 * excess);
    w(69, 263) = static_cast<int8_t>(33 * excess);
    auto program = prepare(of_both, frozen(w), tensor<int8_t, rows, 264>(rows(1)),
                           tensor<uint8_t, rows, 264>(rows(1)));
    for (const int n : row_counts) {
      INFO(n, " rows, and an excess of ", excess);
      auto low = extremes<tensor<int8_t, rows, 264>>(rows(n));
      auto high = extremes<tensor<uint8_t, rows, 264>>(rows(n));
      if (n > 0) std::fill_n(low.data(), 264, 127), std::fill_n(high.data(), 264, 255);
      const auto got = guarded(program, low, high);
      CHECK(agrees(got[0], ref::linear(read(low), read(w))));
      CHECK(agrees(got[1], ref::linear(read(high), read(w))));
    }
  }
}

TEST_CASE("frozen narrow weights multiply any number of rows") {
  check_widened<bfloat16>(), check_widened<half>();
  check_widened<int8_t>(), check_widened<uint8_t>();
}

TEST_CASE("scales apply to each group of terms") {
  constexpr function grouped = [](const auto& w, const auto& x, const auto& bytes, const auto& s) {
    const auto weights = flatten<1>(w.first * w.second);
    return std::tuple{linear(x, weights), linear(flatten<1>(bytes * s + s), weights)};
  };
  const std::pair w{sample<tensor<int8_t, 100, 9, 32>>(), scales<tensor<float, 100, 9, 1>>()};
  const ref::array weights = ref::reshape(read(w.first) * read(w.second), {100, 288});
  auto program = prepare(grouped, frozen(w), tensor<float, rows, 288>(rows(1)),
                         tensor<int8_t, rows, 9, 32>(rows(1)), tensor<float, rows, 9, 1>(rows(1)));
  for (const int n : row_counts) {
    INFO(n, " rows");
    const auto x = sample<tensor<float, rows, 288>>(rows(n));
    const auto bytes = extremes<tensor<int8_t, rows, 9, 32>>(rows(n));
    const auto s = scales<tensor<float, rows, 9, 1>>(rows(n));
    const auto got = guarded(program, x, bytes, s);
    CHECK(agrees(got[0], ref::linear(read(x), weights)));
    CHECK(
        agrees(got[1], ref::linear(ref::reshape((read(bytes) + 1) * read(s), {n, 288}), weights)));
  }
}

TEST_CASE("a convolution reads narrow weights, in groups too") {
  constexpr function convolve = [](const auto& w, const auto& x, const auto& bytes) {
    return std::tuple{conv1d<{.padding = 1, .groups = 2}>(x, w),
                      conv1d<{.padding = 1, .groups = 2}, int32_t>(bytes, w)};
  };
  const auto w = extremes<tensor<int8_t, 96, 62, 3>>();
  const auto bytes = extremes<tensor<uint8_t, 124, 21>>();
  const auto x = sample<tensor<float, 124, 21>>();
  auto program = prepare(convolve, frozen(w), x, bytes);
  const auto got = guarded(program, x, bytes);
  const auto expected = [&](const ref::array& in) {
    ref::array out = ref::window(in, 0, 0, 96) * 0;
    for (i64 i = 0; i < i64{96} * 21; ++i)
      for (i64 term = 0, o = i / 21; term < i64{62} * 3; ++term)
        if (const i64 t = i % 21 + term % 3 - 1; t >= 0 && t < 21)
          out.values[static_cast<std::size_t>(i)] +=
              w.data()[o * 62 * 3 + term] *
              in.values[static_cast<std::size_t>((o / 48 * 62 + term / 3) * 21 + t)];
    return out;
  };
  CHECK(agrees(got[0], expected(read(x))));
  CHECK(agrees(got[1], expected(read(bytes))));
}
