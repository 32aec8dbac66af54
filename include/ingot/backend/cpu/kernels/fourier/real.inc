// The Fourier transforms of real signals, one at a time, by way of a complex transform.
//
// An even number of samples is taken as half as many complex points, and the bins of the even and
// the odd samples are separated afterwards. The inverse is the forward transform of the conjugate.

template <class T, int Lanes>
INGOT_DETAIL_NOINLINE INGOT_DETAIL_ENTRY void samples_to_points(const T* samples, T* z, i64 plane,
                                                                i64 points) {
  for (i64 i = 0; i < points; i = next_vector<Lanes>(i, points))
    complexes<T, Lanes>::load_pairs(samples + 2 * i).store(z + i, z + plane + i);
}

template <class T, int Lanes>
INGOT_DETAIL_NOINLINE INGOT_DETAIL_ENTRY void points_to_samples(const T* z, T* samples, i64 plane,
                                                                i64 points) {
  for (i64 i = 0; i < points; i = next_vector<Lanes>(i, points))
    complexes<T, Lanes>::load(z + i, z + plane + i).conjugate().store_pairs(samples + 2 * i);
}

/// From points k and `points - k` to those two bins. Between conjugates it also leads back.
template <class T, int Lanes>
INGOT_DETAIL_LEAF void separate(complexes<T, Lanes>& low, complexes<T, Lanes>& high,
                                complexes<T, Lanes> turn, T scale) {
  const complexes<T, Lanes> mirror = high.reversed().conjugate(), even = (low + mirror) * scale;
  const complexes<T, Lanes> odd = ((low - mirror) * scale).times_minus_i() * turn;
  low = even + odd, high = (even - odd).conjugate().reversed();
}

template <class T, int Lanes>
INGOT_DETAIL_NOINLINE INGOT_DETAIL_ENTRY void points_to_bins(const T* z, T* bins, i64 plane,
                                                             const T* twiddles, i64 points) {
  using values = complexes<T, Lanes>;
  const i64 half = points / 2;
  bins[0] = z[0] + z[plane], bins[2 * points] = z[0] - z[plane];
  bins[1] = bins[2 * points + 1] = 0;
  for (i64 i = 0; i < half; i = next_vector<Lanes>(i, half)) {
    const i64 k = i + 1, m = points - i - Lanes;
    values low = values::load(z + k, z + plane + k), high = values::load(z + m, z + plane + m);
    separate(low, high, values::load(twiddles + k, twiddles + half + 1 + k), T{0.5});
    low.store_pairs(bins + 2 * k), high.store_pairs(bins + 2 * m);
  }
}

template <class T, int Lanes>
INGOT_DETAIL_NOINLINE INGOT_DETAIL_ENTRY void bins_to_points(const T* bins, T* z, i64 plane,
                                                             const T* twiddles, i64 points) {
  using values = complexes<T, Lanes>;
  const i64 half = points / 2;
  const T scale = 1 / static_cast<T>(2 * points);
  z[0] = (bins[0] + bins[2 * points]) * scale, z[plane] = (bins[2 * points] - bins[0]) * scale;
  for (i64 i = 0; i < half; i = next_vector<Lanes>(i, half)) {
    const i64 k = i + 1, m = points - i - Lanes;
    values low = values::load_pairs(bins + 2 * k).conjugate();
    values high = values::load_pairs(bins + 2 * m).conjugate();
    separate(low, high, values::load(twiddles + k, twiddles + half + 1 + k), scale);
    low.store(z + k, z + plane + k), high.store(z + m, z + plane + m);
  }
}

template <class T, i64 Samples>
class real_transform {
  static constexpr fourier_layout layout{Samples};
  static constexpr i64 points = layout.points(), plane = layout.plane();
  static constexpr int widest = simd<T>::size;
  static constexpr fourier_plan plan{points, widest};
  static constexpr int lanes = points / 2 >= widest ? widest : 1;

  T* scratch_;
  const T* twiddles_;

  /// The passes go back and forth between the two signals of the scratch area.
  INGOT_DETAIL_INLINE T* before_pass(int i) const { return scratch_ + i % 2 * 2 * plane; }

  template <int I = 0>
  INGOT_DETAIL_INLINE void run_passes() const {
    if constexpr (I < plan.count) {
      constexpr fourier_pass pass = plan.passes[I];
      if constexpr (pass.lanes > pass.run)
        transposing_pass<T, pass.radix>(before_pass(I), before_pass(I + 1), plane, twiddles_,
                                        pass.rest);
      else
        pass_along_runs<T, pass.radix, pass.lanes, pass.rest == 1>(
            before_pass(I), before_pass(I + 1), plane, twiddles_ + pass.twiddles, pass.run,
            pass.rest);
      run_passes<I + 1>();
    }
  }

 public:
  INGOT_DETAIL_INLINE explicit real_transform(T* scratch)
      : scratch_(scratch), twiddles_(scratch + 4 * plane) {
    if constexpr (layout.is_tabled()) twiddles_ = twiddles_of<T, Samples, widest>.values;
    else fill_twiddles(scratch + 4 * plane, layout, plan);
  }

  INGOT_DETAIL_INLINE void forward(const T* samples, T* bins) const {
    T *const first = before_pass(0), *const last = before_pass(plan.count);
    if constexpr (Samples % 2 == 0) {
      samples_to_points<T, lanes>(samples, first, plane, points);
      run_passes();
      points_to_bins<T, lanes>(last, bins, plane, twiddles_ + 2 * points, points);
    } else {
      for (i64 i = 0; i < points; ++i) first[i] = samples[i], first[plane + i] = 0;
      run_passes();
      for (i64 k = 0; k <= points / 2; ++k)
        bins[2 * k] = last[k], bins[2 * k + 1] = last[plane + k];
      bins[1] = 0;
    }
  }

  INGOT_DETAIL_INLINE void inverse(const T* bins, T* samples) const {
    T *const first = before_pass(0), *const last = before_pass(plan.count);
    if constexpr (Samples % 2 == 0) {
      bins_to_points<T, lanes>(bins, first, plane, twiddles_ + 2 * points, points);
      run_passes();
      points_to_samples<T, lanes>(last, samples, plane, points);
    } else {
      constexpr T scale = 1 / static_cast<T>(Samples);
      first[0] = bins[0] * scale, first[plane] = 0;
      for (i64 k = 1; k <= points / 2; ++k) {
        const T re = bins[2 * k] * scale, im = bins[2 * k + 1] * scale;
        first[k] = first[points - k] = re;
        first[plane + k] = -im, first[plane + points - k] = im;
      }
      run_passes();
      std::memcpy(samples, last, sizeof(T) * Samples);
    }
  }
};

template <op Code, class T, i64 Samples>
INGOT_DETAIL_NOINLINE void run_fourier(kernel_parameters parameters, void* const* buffers) {
  constexpr i64 spectrum = 2 * (Samples / 2 + 1);
  const fourier_parameters p = fourier_parameters::read(parameters);
  i64 count = 1;
  for (i64 i = 0; i < p.batch_axes; ++i) count *= p.batch[i];
  if (count == 0) return;
  const T* const in = p.operand.in<T>(buffers);
  T* const out = p.result.in<T>(buffers);
  const real_transform<T, Samples> transform(p.scratch.in<T>(buffers));
  for (i64 i = 0; i < count; ++i) {
    if constexpr (Code == op::rfft) transform.forward(in + i * Samples, out + i * spectrum);
    else transform.inverse(in + i * spectrum, out + i * Samples);
  }
}
