// Divides a Fourier transform into passes, and works out their twiddles.
#pragma once

#include <ingot/backend/cpu/abi/fourier.hpp>
#include <ingot/backend/cpu/kernels/math/series.hpp>

namespace ingot::detail::inline INGOT_DETAIL_KERNELS {

/// One step of Stockham's algorithm, which needs no reordering at the end. It turns `run`
/// interleaved transforms of `radix * rest` points into `run * radix` of `rest` points.
struct fourier_pass {
  int radix, lanes;
  i64 run, rest;
  /// Where they start: for each output of a butterfly but the first, `rest` real parts and then
  /// `rest` imaginary ones.
  i64 twiddles;
};

/// The most lanes that `count` elements fill: a whole vector, half of one, or a single lane.
constexpr int lanes_within(i64 count, int widest) {
  return count >= widest ? widest : widest > 2 && count >= widest / 2 ? widest / 2 : 1;
}

/// The lanes of a pass lie along its run. The first pass has a run of 1, so if it can it takes as
/// many butterflies at once as each has points, and transposes their results.
struct fourier_plan {
  fourier_pass passes[40]{};
  int count = 0;

  constexpr fourier_plan(i64 points, int widest) {
    int square = widest;
    while (points % square != 0 || points / square < square) square /= 2;
    for (i64 run = 1, rest = points, twiddles = 0; rest > 1;) {
      const bool transposes = run == 1 && square > 1 && square >= widest / 2;
      const int radix = transposes ? square : radix_for(rest);
      rest /= radix;
      passes[count++] = {radix, transposes ? square : lanes_within(run, widest), run, rest,
                         twiddles};
      run *= radix, twiddles += 2 * rest * (radix - 1);
    }
  }

  /// The largest comes first, so that the runs soon fill a vector. 16 is better as 4 times 4.
  static constexpr int radix_for(i64 n) {
    if (n % 8 == 0 && n % 32 != 16) return 8;
    return n % 5 == 0 ? 5 : n % 4 == 0 ? 4 : n % 3 == 0 ? 3 : 2;
  }
};

struct unit_root {
  double re, im;
};

/// exp(-2 pi i k / n), for k in [0, n]. It is exact at each quarter of a turn.
constexpr unit_root root_of_unity(i64 k, i64 n) {
  const i64 quarters = (8 * k + n) / (2 * n);
  const double x =
      1.5707963267948966 * (static_cast<double>(4 * k - quarters * n) / static_cast<double>(n));
  double cosine = 0, sine = 0;
  for (int power = 16; power >= 0; power -= 2) {
    cosine = inverse_factorials[power] - x * x * cosine;
    sine = inverse_factorials[power + 1] - x * x * sine;
  }
  unit_root root{cosine, -x * sine};
  for (i64 i = 0; i < quarters; ++i) root = {root.im, -root.re};
  return root;
}

/// Writes the first `count` powers of exp(-2 pi i step / n): their real parts, then the imaginary
/// ones. Each is one product of two roots, which is cheaper than a series and does not drift.
template <class T>
constexpr void fill_powers(T* out, i64 count, i64 step, i64 n) {
  constexpr i64 most = 256;
  i64 block = 1;
  while (block < most && block * block < count) block *= 2;
  unit_root fine[most]{};
  for (i64 j = 0; j < block; ++j) fine[j] = root_of_unity(j * step % n, n);
  for (i64 first = 0; first < count; first += block) {
    const unit_root coarse = root_of_unity(first * step % n, n);
    T *const re = out + first, *const im = re + count;
    for (i64 j = 0, end = lesser(block, count - first); j < end; ++j) {
      re[j] = static_cast<T>(coarse.re * fine[j].re - coarse.im * fine[j].im);
      im[j] = static_cast<T>(coarse.re * fine[j].im + coarse.im * fine[j].re);
    }
  }
}

template <class T>
constexpr void fill_twiddles(T* table, fourier_layout layout, const fourier_plan& plan) {
  for (int i = 0; i + 1 < plan.count; ++i) {
    const fourier_pass& pass = plan.passes[i];
    for (i64 j = 1; j < pass.radix; ++j)
      fill_powers(table + pass.twiddles + 2 * (j - 1) * pass.rest, pass.rest, j,
                  pass.radix * pass.rest);
  }
  fill_powers(table + 2 * layout.points(), layout.pair_twiddles(), 1, layout.samples);
}

template <class T, i64 Samples, int Widest>
struct twiddle_table {
  static constexpr fourier_layout layout{Samples};
  alignas(alignment) T values[layout.table_size()]{};

  constexpr twiddle_table() {
    fill_twiddles(values, layout, fourier_plan(layout.points(), Widest));
  }
};

template <class T, i64 Samples, int Widest>
inline constexpr twiddle_table<T, Samples, Widest> twiddles_of{};

}  // namespace ingot::detail::inline INGOT_DETAIL_KERNELS
