// Pointwise kernels at every length around the vector widths, in every element type.
#include "support/fenced.hpp"
#include "support/guarded.hpp"

using namespace ingot;
using namespace support;

TEST_CASE("a fused map broadcasts rows, columns and numbers") {
  constexpr function f = [](const auto& x, const auto& row, const auto& column, const auto& k) {
    return std::tuple{relu(x * k + row) - column, x < row};
  };
  for (const int m : {0, 1, 3})
    for (int n = 0; n <= 133; ++n) {
      INFO(m, " by ", n);
      const auto x = sample<matrix<float>>(rows(m), cols(n));
      const auto row = sample<tensor<float, cols>>(cols(n));
      const auto column = sample<tensor<float, rows, 1>>(rows(m));
      const auto got = guarded(f, x, row, column, 1.5F);
      CHECK(agrees(got[0], ref::relu(read(x) * 1.5 + read(row)) - read(column)));
      CHECK(agrees(got[1], ref::less(read(x), read(row))));
    }
}

namespace {

template <int M, int N>
void check_fixed_map() {
  INFO(M, " by ", N);
  constexpr function f = [](const auto& x, const auto& row) { return std::tuple{x * row + x}; };
  const auto x = sample<tensor<float, M, N>>();
  const auto row = sample<tensor<float, N>>();
  CHECK(agrees(guarded(f, x, row)[0], read(x) * read(row) + read(x)));
}

/// Copies the elements to the start or the end of the pages.
template <class T>
view<const T, cols> place(const fenced_pages& pages, const tensor<T, cols>& x, bool at_end) {
  const std::size_t bytes = sizeof(T) * static_cast<std::size_t>(x.size());
  void* first = std::memcpy(pages.place(bytes, at_end), x.data(), bytes);
  return view<const T, cols>(static_cast<const T*>(first), cols(x.size()));
}

}  // namespace

TEST_CASE("a map of fixed size handles whole vectors and a tail") {
  check_fixed_map<1, 1>();
  check_fixed_map<5, 3>();
  check_fixed_map<3, 16>();
  check_fixed_map<2, 83>();
  check_fixed_map<3, 1029>();
}

TEST_CASE_TEMPLATE("each element type is loaded, stored and never read past its ends", T, double,
                   float, half, bfloat16, std::int8_t, std::uint8_t, std::int16_t, std::int32_t,
                   i64, bool) {
  constexpr function f = [](const auto& x) { return std::tuple{maximum(x, flip<0>(x))}; };
  const fenced_pages page(1024);
  for (int n = 0; n <= 70; ++n)
    for (const bool at_end : {false, true}) {
      INFO(n, " elements");
      const auto x = sample<tensor<T, cols>>(cols(n));
      CHECK(agrees(guarded(f, place(page, x, at_end))[0],
                   ref::maximum(read(x), ref::window(read(x), 0, n - 1, n, -1))));
    }
}

TEST_CASE("one kernel mixes elements of 1, 2, 4 and 8 bytes") {
  constexpr function f = [](const auto& mask, const auto& h, const auto& d, const auto& i) {
    return std::tuple{where(mask, h * d, i), cast<std::int16_t>(d * 100), cast<float>(i * i) < d};
  };
  for (const int n : vector_edges) {
    INFO(n, " elements");
    const auto mask = sample<tensor<bool, cols>>(cols(n));
    const auto h = sample<tensor<half, cols>>(cols(n));
    const auto d = sample<tensor<double, cols>>(cols(n));
    const auto i = sample_ids<tensor<i64, cols>>(3, cols(n));
    const auto got = guarded(f, mask, h, d, i);
    CHECK(agrees(got[0], ref::where(read(mask), read(h) * read(d), read(i))));
    CHECK(agrees(got[1], ref::map(read(d) * 100, std::trunc)));
    CHECK(agrees(got[2], ref::less(read(i) * read(i), read(d))));
  }
}

TEST_CASE_TEMPLATE("strided, padded and joined loads give the right lanes", T, float, double,
                   std::uint8_t) {
  constexpr function f = [](const auto& x) {
    return std::tuple{transpose(x), slice<1, 1, none, 3>(x), pad<0, 1, 2>(pad<1, 3, 18>(x), 7),
                      concat<1>(x, flip<1>(x))};
  };
  for (const int m : {0, 1, 17})
    for (const int n : vector_edges) {
      INFO(m, " by ", n);
      const auto x = sample<matrix<T>>(rows(m), cols(n));
      const ref::array a = read(x);
      const auto got = guarded(f, x);
      CHECK(agrees(got[0], ref::transpose(a)));
      CHECK(agrees(got[1], ref::window(a, 1, 1, (n + 1) / 3, 3)));
      CHECK(agrees(got[2], ref::window(ref::window(a, 1, -3, n + 21), 0, -1, m + 3, 1, 7)));
      CHECK(agrees(got[3], ref::concat(a, ref::window(a, 1, n - 1, n, -1), 1)));
    }
}

TEST_CASE("strides known only at run time may be negative, zero or one") {
  constexpr function f = [](const auto& x) { return std::tuple{x * 2, sum<1>(x)}; };
  const auto memory = sample<tensor<float, 4000>>();
  for (const int down : {-300, 0, 1, 257})
    for (const int along : {-3, -1, 0, 1, 2})
      for (const int n : vector_edges) {
        INFO(n, " columns, strides ", down, " and ", along);
        const strided_view<const float, rows, cols> x(&memory(2000), {down, along}, rows(3),
                                                      cols(n));
        const ref::array a = ref::generate(
            {3, n}, [&](const ref::ints& p) { return memory(2000 + p[0] * down + p[1] * along); });
        const auto got = guarded(f, x);
        CHECK(agrees(got[0], a * 2));
        CHECK(agrees(got[1], ref::sum(a, 1)));
      }
}

TEST_CASE_TEMPLATE("gathers read by data along either axis", T, float, i64) {
  constexpr function f = [](const auto& x, const auto& down, const auto& along) {
    return std::tuple{gather<0>(x, down), gather<1>(x, along), pad<1, 2, 3>(gather<1>(x, along))};
  };
  for (const int n : vector_edges) {
    INFO(n, " columns");
    const auto x = sample<matrix<T>>(rows(5), cols(n));
    const auto down = sample_ids<matrix<std::int32_t>>(5, rows(5), cols(n));
    const auto along = sample_ids<matrix<i64>>(n, rows(5), cols(n));
    const auto got = guarded(f, x, down, along);
    CHECK(agrees(got[0], ref::gather(read(x), 0, read(down))));
    CHECK(agrees(got[1], ref::gather(read(x), 1, read(along))));
    CHECK(agrees(got[2], ref::window(ref::gather(read(x), 1, read(along)), 1, -2, n + 5)));
  }
}

TEST_CASE("a reshape of a transpose divides positions within a vector") {
  constexpr function f = [](const auto& x) {
    return std::tuple{flatten(transpose(x)) + flatten(x)};
  };
  for (const int m : {0, 1, 3, 16, 19})
    for (const int n : vector_edges) {
      INFO(m, " by ", n);
      const auto x = sample<matrix<float>>(rows(m), cols(n));
      CHECK(agrees(guarded(f, x)[0], ref::flat(ref::transpose(read(x))) + ref::flat(read(x))));
    }
}
