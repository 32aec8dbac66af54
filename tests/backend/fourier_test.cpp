// Fourier transforms against sums in double, at sizes that reach every kind of pass.
#include "support/allocations.hpp"
#include "support/guarded.hpp"

using namespace ingot;
using namespace support;

namespace {

/// The largest error in a batch of transforms and of inverses, where terms are of size 1 and bins
/// of size sqrt(n). Of a long transform it looks at every `step`-th bin and sample.
[[gnu::noinline]] double worst_error(const ref::array& samples, const ref::array& transformed,
                                     const ref::array& bins, const ref::array& inverted) {
  const i64 n = samples.sizes[1], width = 2 * bins.sizes[1], step = n > 2000 ? 211 : 1;
  ref::reals cosine(n), sine(n);
  for (i64 i = 0; i < n; ++i)
    cosine[i] = std::cos(6.283185307179586 * i / n), sine[i] = std::sin(6.283185307179586 * i / n);
  double worst = 0;
  const auto compare = [&](double got, double sum) {
    const double error = std::abs(got - sum) / std::sqrt(n);
    worst = std::isnan(error) ? inf : std::max(worst, error);
  };
  for (i64 row = 0; row < samples.sizes[0]; ++row) {
    const double *x = &samples.values[row * n], *z = &bins.values[row * width];
    for (i64 k = 0; k <= n / 2; k += step) {
      double re = 0, im = 0;
      for (i64 i = 0; i < n; ++i) re += x[i] * cosine[i * k % n], im -= x[i] * sine[i * k % n];
      compare(transformed.values[row * width + 2 * k], re);
      compare(transformed.values[row * width + 2 * k + 1], im);
    }
    for (i64 i = 0; i < n; i += step) {
      double sum = 0;
      for (i64 k = 0; k <= n / 2; ++k)
        sum += 2 * k % n == 0 ? z[2 * k] * cosine[i * k % n]
                              : 2 * (z[2 * k] * cosine[i * k % n] - z[2 * k + 1] * sine[i * k % n]);
      compare(inverted.values[row * n + i] * n, sum);
    }
  }
  return worst;
}

template <int N>
constexpr function both_ways =
    [](const auto& samples, const auto& bins) { return std::tuple{rfft(samples), irfft<N>(bins)}; };

template <class T, int N>
void check_size() {
  INFO(N, " samples of ", sizeof(T), " bytes");
  const auto samples = sample<tensor<T, 2, N>>();
  auto bins = sample<tensor<T, 2, N / 2 + 1, 2>>();
  bins(1, 0, 1) = static_cast<T>(qnan);  // The inverse reads neither of these.
  if (N % 2 == 0) bins(1, N / 2, 1) = static_cast<T>(qnan);
  const auto [transformed, inverted] = guarded(both_ways<N>, samples, bins);
  // The sums in double are themselves off by about sqrt(n) roundings.
  const double bound = 16 * std::numeric_limits<T>::epsilon() + 1e-15 * std::sqrt(N);
  CHECK(worst_error(ref::of(samples), transformed, ref::of(bins), inverted) < bound);
}

template <class T, int... N>
void check_sizes() {
  (check_size<T, N>(), ...);
}

}  // namespace

TEST_CASE("transforms of float agree with the sums, with every radix and number of lanes") {
  check_sizes<float, 1, 2, 6, 36, 40, 75, 400, 512>();
}

TEST_CASE("so do those of double, and one too long for a table of twiddles") {
  check_sizes<double, 12, 45, 128, 17280>();
}

TEST_CASE("a prepared transform takes any batch, and does not allocate") {
  static constexpr function round_trip = [](const auto& x) { return irfft<512>(rfft(x)); };
  const auto x = sample<tensor<float, rows, 512>>(rows(3));
  tensor<float, rows, 512> y(rows(3));
  auto prepared = prepare(round_trip, x);
  CHECK(allocations_in([&] { prepared.into(y, x); }) == 0);
  CHECK(agrees(y, ref::of(x), 1e-6));
  CHECK(prepared(tensor<float, rows, 512>(rows(0))).size() == 0);
}

TEST_CASE("istft undoes stft for each sample of a vmap, with hops that hold whole vectors") {
  static constexpr function round_trip = [](const auto& signals) {
    const auto of_one = [](const auto& x) {
      constexpr stft_options frames{.n_fft = 36, .hop_length = 16};
      const auto window = hann_window<float, 36>();
      return istft<frames>(stft<frames>(x, window), window);
    };
    return vmap(of_one, signals);
  };
  const auto x = sample<tensor<float, 3, cols>>(cols(80));
  CHECK(agrees(round_trip(x), ref::of(x), 1e-5));
}
