// The parameters of a Fourier transform, and the memory that it works in.
#pragma once

#include <ingot/backend/cpu/abi/parameters.hpp>
#include <ingot/backend/cpu/tuning.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

struct fourier_parameters {
  i64 samples;
  location operand, result, scratch;
  i64 batch_axes;
  const i64* batch;  ///< The sizes of those axes.

  constexpr void add_to(parameter_list& out) const {
    out.words.push(samples);
    for (const location each : {operand, result, scratch}) out.add(each);
    out.words.push(batch_axes);
    for (i64 i = 0; i < batch_axes; ++i) out.add_extent(batch[i]);
  }

  static constexpr i64 samples_in(kernel_parameters p) { return p.words[0]; }

  static fourier_parameters read(kernel_parameters p) {
    const auto at = [&](int i) { return location::read(p.words + 1 + i * location::size); };
    const i64* const rest = p.words + 1 + 3 * location::size;
    return {samples_in(p), at(0), at(1), at(2), rest[0], rest + 1};
  }
};

/// In elements. The scratch area holds two signals, each as a plane of real parts and a plane of
/// imaginary ones, and then any twiddles that the compiler has not worked out.
struct fourier_layout {
  i64 samples;

  /// Of the complex transform. An even number of samples is taken in pairs.
  constexpr i64 points() const { return samples % 2 == 0 ? samples / 2 : samples; }
  /// A cache line more than it needs, so that the planes do not compete for the same sets.
  constexpr i64 plane() const { return round_up(points(), 16) + 16; }
  /// The twiddles that separate the two samples of the pairs, which follow those of the passes.
  constexpr i64 pair_twiddles() const { return samples % 2 == 0 ? points() / 2 + 1 : 0; }
  constexpr i64 table_size() const { return 2 * (points() + pair_twiddles()); }
  constexpr bool is_tabled() const { return samples <= tuning::longest_tabled_transform; }
  constexpr i64 scratch_size() const { return 4 * plane() + (is_tabled() ? 0 : table_size()); }
};

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
