// Fourier transforms of real signals, whole and in short frames.
#pragma once

#include <ingot/ops/activation.hpp>
#include <ingot/ops/elementary.hpp>
#include <ingot/ops/padding.hpp>
#include <ingot/ops/window.hpp>

namespace ingot {

/// The options of `stft` and `istft`.
struct stft_options {
  std::int64_t n_fft = 0;               ///< The samples in a frame, and in the window.
  std::int64_t hop_length = n_fft / 4;  ///< From the start of one frame to that of the next.
  bool center = true;  ///< Frame i is centred on sample `i * hop_length` of the reflected signal.
};

namespace detail {

/// An axis counted from the back, from 1. One that the shape lacks has size 0.
template <class Shape>
constexpr extent from_back(int axis) {
  return axis <= Shape::rank ? extents_of<Shape>.axis[Shape::rank - axis] : extent(0);
}

template <extent Samples>
constexpr bool can_transform() {
  constexpr bool fits = Samples.is_fixed() && is_transform_size(Samples.size);
  static_assert(
      fits, "ingot: the size of a Fourier transform must be fixed, and a product of 2, 3 and 5");
  return fits;
}

struct rfft_formula {
  template <class X>
  constexpr auto operator()(const X& x) const {
    constexpr extent samples = from_back<shape_of<X>>(1);
    constexpr int axis = rank_of<X> - 1;
    if constexpr (!can_transform<samples>()) {
      return mistake{};
    } else if constexpr (rank_of<X> == max_rank) {
      return unsqueeze_op<0>{}(x);  // Reports that there is no room for another axis.
    } else {
      constexpr i64 bins = bins_for(samples.size);
      using flat = shape_from<with_axis(extents_in<X>, axis, 2 * bins)>;
      return regroup<axis, axis + 1, extents{2, {bins, 2}}>(
          primitive<form::fourier, dtype_of<X>, flat, static_cast<i64>(op::rfft), samples.size>(x));
    }
  }
};

template <i64 Samples>
struct irfft_formula {
  template <class X>
  constexpr auto operator()(const X& x) const {
    constexpr extent given = from_back<shape_of<X>>(2);
    constexpr bool is_spectrum =
        from_back<shape_of<X>>(1).is(2) && given.is_fixed() && given.size > 0;
    static_assert(is_spectrum,
                  "ingot::irfft: the spectrum must be [..., bins, 2], with a fixed number of bins");
    if constexpr (!is_spectrum) {
      return mistake{};
    } else if constexpr (!can_transform<Samples>()) {
      return mistake{};
    } else {
      constexpr int axis = rank_of<X> - 2;
      constexpr i64 bins = bins_for(Samples);
      const auto flat =
          regroup<axis, axis + 2, extents{1, {2 * bins}}>(pad_op<axis, 0, bins - given.size>{}(x));
      using signal = shape_from<with_axis(extents_in<decltype(flat)>, axis, Samples)>;
      return primitive<form::fourier, dtype_of<X>, signal, static_cast<i64>(op::irfft), Samples>(
          flat);
    }
  }
};

template <class T, i64 Size>
struct hann_window_op {
  /// The square of a sine, from the nearer end, keeps its precision where the window is small.
  constexpr auto operator()(const auto& zero) const {
    const auto i = positions_along<0>(full_op<T, shape<Size>>{}(zero));
    const auto steps = stated_cast_op<element_t<widened(dtype_v<T>)>>{}(minimum(i, Size - i));
    const auto sine = sin(steps * (3.141592653589793 / greater(Size, 1)));
    if constexpr (Size == 1) return full_op<T, shape<1>>{}(zero + 1);
    else return stated_cast_op<T>{}(sine * sine);
  }
};

template <stft_options Options, class Window>
constexpr bool frames_fit() {
  constexpr bool fits =
      Options.hop_length > 0 && Window::rank == 1 && from_back<Window>(1).is(Options.n_fft);
  if constexpr (!can_transform<Options.n_fft>()) {
    return false;
  } else {
    static_assert(fits, "ingot: stft and istft need a positive hop_length and a window of [n_fft]");
    return fits;
  }
}

template <stft_options Options>
struct stft_formula {
  static constexpr i64 margin = Options.center ? Options.n_fft / 2 : 0;
  static constexpr sliding hops{Options.hop_length, 1, 0, 0, false};

  template <class Signal>
  static constexpr bool fits() {
    constexpr extent time = from_back<Signal>(1);
    constexpr bool enough = time.size >= (Options.center ? margin + 1 : Options.n_fft) ||
                            (!time.is_fixed() && !time.size);
    constexpr bool all = enough && Signal::rank <= max_rank - 2;
    static_assert(all,
                  "ingot::stft: the signal must be [..., time] with at most 6 axes, and have n_fft "
                  "samples, or with center more than half as many");
    return all;
  }

  template <class X, class Window>
  constexpr auto operator()(const X& x, const Window& window) const {
    if constexpr (!frames_fit<Options, shape_of<Window>>()) {
      return mistake{};
    } else if constexpr (!fits<shape_of<X>>()) {
      return mistake{};
    } else {
      const auto padded = pad<-1, margin, margin>(x, reflect);
      const auto frames = windows_along<rank_of<X> - 1, hops, Options.n_fft>(padded);
      return transpose<-3, -2>(rfft_formula{}(frames * cast_op<dtype_of<X>>{}(window)));
    }
  }
};

template <stft_options Options>
struct istft_formula {
  static constexpr i64 size = Options.n_fft, hop = Options.hop_length;
  static constexpr i64 margin = Options.center ? size / 2 : 0;
  static constexpr sliding hops{hop, 1, 0, 0, false};
  /// PyTorch's bound, below which an envelope counts as zero.
  static constexpr double least_envelope = 1e-11;

  template <class Spectrum>
  static constexpr bool fits() {
    constexpr bool all = from_back<Spectrum>(3).is(bins_for(size)) &&
                         !from_back<Spectrum>(2).is(0) && from_back<Spectrum>(1).is(2) &&
                         hop <= size;
    static_assert(
        all,
        "ingot::istft: the spectrum must be [..., n_fft / 2 + 1, frames, 2] with at least "
        "one frame, and hop_length at most n_fft");
    return all;
  }

  /// From [..., frames, n_fft] to [..., time], without the margins.
  template <class X>
  static constexpr auto overlap_add(const X& x) {
    constexpr int axis = rank_of<X> - 2;
    constexpr extent time =
        derived([](size_table& s, i64 count) { return s.most(hops.covered(s, count, size), 0); },
                extents_in<X>.axis[axis]);
    using summed = shape_from<spliced(extents_in<X>, axis, axis + 2, {2, {time, 1}})>;
    return pad_op<axis, -margin, -margin>{}(
        squeeze_op<-1>{}(primitive<form::fold, dtype_of<X>, summed, axis, hop, 1, 0, 0>(x)));
  }

  /// Zero, unless the envelope vanishes, which throws. Once a frame has all its neighbours, more
  /// frames only repeat the envelope. So the check reads nothing but the window.
  template <extent Frames, class Squares>
  static constexpr auto checked_zero(const Squares& squares) {
    constexpr i64 enough = 2 * ((size + hop - 1) / hop);
    constexpr i64 count = Frames.is_fixed() ? lesser(Frames.size, enough) : enough;
    const auto envelope = overlap_add(repeat_axis<0, count>(unsqueeze_op<0>{}(squares)));
    return primitive<form::check, int, shape<>, 1, static_cast<i64>(check_kind::envelope)>(
        cast<int>(any(envelope < least_envelope)));
  }

  template <class X, class Window>
  constexpr auto operator()(const X& x, const Window& given) const {
    if constexpr (!frames_fit<Options, shape_of<Window>>()) {
      return mistake{};
    } else if constexpr (!fits<shape_of<X>>()) {
      return mistake{};
    } else {
      const auto window = cast_op<dtype_of<X>>{}(given), squares = window * window;
      const auto frames = irfft_formula<size>{}(transpose<-3, -2>(x)) * window;
      // Only the shape of the sum matters: one signal's frames.
      const auto each_frame =
          expand_as<dtype_of<X>>(squares + checked_zero<from_back<shape_of<X>>(2)>(squares),
                                 positions_along<rank_of<X> - 3>(frames) + window);
      // The margins go first, since an envelope of zero there would give the gradient a NaN.
      return overlap_add(frames) / overlap_add(each_frame);
    }
  }
};

/// Computes `Formula` in the type that a signal and its window have in common.
template <class Formula>
struct windowed_op {
  template <class X, class Window>
  constexpr auto operator()(const X& x, const Window& window) const {
    return real_op<Formula>{}(cast_op<element_t<common_dtype<X, Window>()>>{}(x), window);
  }
};

}  // namespace detail

inline namespace INGOT_DETAIL_ABI {

/// The Fourier transform of real samples, from [..., n] to [..., n / 2 + 1, 2]. The last axis holds
/// the real and the imaginary part.
template <expression X>
constexpr auto rfft(X&& x) {
  return detail::lift<detail::real_op<detail::rfft_formula>>(std::forward<X>(x));
}

/// The inverse of `rfft`, from [..., bins, 2] to [..., N]. Missing bins are zeros, and extra ones
/// are left out.
template <std::int64_t N, expression X>
constexpr auto irfft(X&& x) {
  return detail::lift<detail::real_op<detail::irfft_formula<N>>>(std::forward<X>(x));
}

/// The periodic Hann window: the square of sin(pi i / N).
template <detail::element T, std::int64_t N>
constexpr auto hann_window() {
  constexpr bool fits = detail::is_float(detail::dtype_v<T>) && N >= 0;
  static_assert(fits, "ingot::hann_window: give a floating-point type and a size of 0 or more");
  if constexpr (!fits) return detail::mistake{};
  else return detail::lift<detail::hann_window_op<T, N>>(0);
}

/// The `rfft` of each frame times `window`, from [..., time] to [..., n_fft / 2 + 1, frames, 2].
template <stft_options Options, expression X, expression Window>
constexpr auto stft(X&& x, Window&& window) {
  return detail::lift<detail::windowed_op<detail::stft_formula<Options>>>(
      std::forward<X>(x), std::forward<Window>(window));
}

/// The inverse of `stft`. It throws if the overlapping windows leave a sample with no weight.
template <stft_options Options, expression X, expression Window>
constexpr auto istft(X&& spectrum, Window&& window) {
  return detail::lift<detail::windowed_op<detail::istft_formula<Options>>>(
      std::forward<X>(spectrum), std::forward<Window>(window));
}

}  // namespace INGOT_DETAIL_ABI
}  // namespace ingot
