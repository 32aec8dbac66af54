// Decides how much of each loop one work-item does at once.
#pragma once

#include <ingot/backend/opencl/choose_layouts.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI::on_opencl {

/// A value that this kernel cannot use as an image.
struct objection {
  int value = 0;
  const char* reason = "";

  explicit operator bool() const { return value != 0; }
};

inline objection not_whole_pixels(const graph& k, int access) {
  return {static_cast<int>(k[access].value), k[access].op == op::load
                                                 ? "a kernel cannot read it as whole aligned pixels"
                                                 : "it cannot be written as whole aligned pixels"};
}

/// Counter `l` becomes `unroll[l] * t + j`, with a copy of the body for each `j`. A work-item has
/// one `t` of each parallel loop.
class tiling {
  static constexpr i64 most_copies = 512;

  const loop_kernel& kernel_;
  const target& can_;

  i64 copies() const {
    i64 count = 1;
    for (const i64 factor : unroll) count = lesser(count * factor, INT32_MAX);
    return count;
  }

  /// Makes the factor a multiple of `unit`, or the whole extent.
  void raise(int loop, i64 unit) {
    const i64 extent = kernel_.extent(loop);
    unroll[loop] = std::lcm(unroll[loop], lesser(unit, most_copies + 1));
    if (extent < unroll[loop]) unroll[loop] = greater(extent, 1);
  }

  void raise_within(i64 budget, int loop, i64 unit) {
    const i64 before = unroll[loop];
    if (raise(loop, unit); copies() > budget) unroll[loop] = before;
  }

  /// Unrolls until every work-item meets the same lane of a pixel in each copy. A store also needs
  /// all the lanes, so the loops that fill a run of channels which ends inside a pixel go whole.
  void align_pixels(int access, int lanes) {
    const graph& k = kernel_.k;
    const affine channel(k, static_cast<int>(indices_of(k, access).at[lanes]));
    i64 ragged_run = 0;
    for (const affine::term& t : channel.terms)
      if (t.factor % pixel_lanes != 0) ragged_run = greater(ragged_run, std::abs(t.factor));
    for (const affine::term& t : channel.terms) {
      if (k[t.atom].op != op::loop) continue;
      const auto loop = static_cast<int>(k[t.atom].value);
      const bool goes_whole = k[access].op == op::store && std::abs(t.factor) < ragged_run;
      raise(loop, goes_whole ? greater(kernel_.extent(loop), 1)
                             : pixel_lanes / std::gcd(t.factor, i64{pixel_lanes}));
      if (t.factor == 1 && vector_loop < 0 && !has(kernel_.reduced, loop)) vector_loop = loop;
    }
  }

  /// As many as the registers hold; a divisor of the extent saves the last tile its conditions.
  i64 rows_of_tile(i64 extent) const {
    if (!can_.is_cpu || can_.uses_images() || !is_static(extent)) return 4;
    const i64 most = can_.vector_width == 16 ? 8 : 6;
    for (i64 rows = most; rows >= 4; --rows)
      if (extent % rows == 0) return rows;
    return extent <= most ? greater(extent, 1) : blocks_of(extent, blocks_of(extent, most));
  }

  void tile_product() {
    const i64 budget = can_.uses_images() ? most_copies : 2 * most_copies;
    const int loops = kernel_.k.loop_count;
    if (kernel_.lanes >= 0) {
      const lane_tile tile(can_, kernel_.extent(kernel_.lanes), kernel_.is_depthwise);
      raise_within(budget, kernel_.lanes, tile.lanes());
      vector_loop = kernel_.lanes, width = tile.width;
    }
    if (kernel_.rows) {
      const auto row = static_cast<int>(std::bit_width(kernel_.rows)) - 1;
      raise_within(budget, row, rows_of_tile(kernel_.extent(row)));
    }
    // Neighbouring windows overlap, so a tile whose taps are unrolled reads each element once.
    constexpr i64 widest_window = 7;
    int tap_loops = !kernel_.is_windowed   ? 0
                    : kernel_.is_depthwise ? 2
                    : can_.uses_images()   ? 0
                                           : 1;
    for (int l = loops - 1; l >= 0 && tap_loops > 0; --l)
      if (has(kernel_.reduced, l) && tap_loops-- && kernel_.extent(l) <= widest_window)
        raise_within(budget, l, greater(kernel_.extent(l), 1));
  }

  /// The widest vector that divides a loop, or 1.
  int width_along(int loop) const {
    const i64 extent = kernel_.extent(loop);
    const i64 lanes = is_static(extent) && extent > 0 ? std::gcd(extent, can_.vector_width) : 1;
    return lanes < pixel_lanes ? 1 : static_cast<int>(lanes);
  }

  /// A map stores whole vectors. One that changes the layout also reads a run of its last loop.
  void tile_map(const table<layout>& layouts) {
    const graph& k = kernel_.k;
    const int store = kernel_.accesses[0], last = kernel_.k.loop_count - 1;
    const int lanes = layouts[k[store].value].lanes;
    const node channel = lanes < 0 ? node{} : k[static_cast<int>(indices_of(k, store).at[lanes])];
    vector_loop = channel.op == op::loop ? static_cast<int>(channel.value) : last;
    width = width_along(vector_loop);
    if (width > 1) raise(vector_loop, width), raise(last, lesser(width_along(last), pixel_lanes));
  }

  /// A long reduction is shared by a work-group, unless it is a product with work for many.
  void share_reduction() {
    constexpr i64 worth_sharing = 64, long_sum = 4096;
    i64 items = 1, steps = 1, longest = 0;
    bool is_unbounded = false;
    for (int l = 0; l < kernel_.k.loop_count; ++l) {
      const i64 most = kernel_.k.sizes.range(kernel_.extent(l)).high;
      const i64 trips = blocks_of(most == unlimited ? 256 : lesser(most, INT32_MAX), unroll[l]);
      i64& count = has(kernel_.reduced, l) ? steps : items;
      count = lesser(count * trips, INT32_MAX);
      if (!has(kernel_.reduced, l)) continue;
      is_unbounded = is_unbounded || most == unlimited;
      if (trips >= greater(longest, worth_sharing)) longest = trips, shared_loop = l;
    }
    if (kernel_.reductions == 0 || (kernel_.is_product && (items >= 16 || copies() > 16)))
      shared_loop = -1;
    if (shared_loop >= 0) group = longest >= long_sum ? 256 : 64;
    compensates = kernel_.is_product && shared_loop < 0 ? steps > 4 * long_sum
                                                        : is_unbounded || steps > group * long_sum;
  }

 public:
  table<i64> unroll;
  int vector_loop = -1, width = pixel_lanes;
  int shared_loop = -1;      ///< A reduced loop whose trips a work-group deals out.
  int group = 1;             ///< The most work-items that may share it.
  bool compensates = false;  ///< Sums are long enough to need Kahan's correction.
  objection problem;

  tiling(const loop_kernel& kernel, const table<layout>& layouts, const target& can)
      : kernel_(kernel), can_(can), unroll(kernel.k.loop_count, 1) {
    for (const int access : kernel.accesses) {
      const layout& how = layouts[kernel.k[access].value];
      if (how.is_image() && how.lanes >= 0) align_pixels(access, how.lanes);
      if (copies() <= most_copies) continue;
      problem = not_whole_pixels(kernel.k, access);
      return;
    }
    if (kernel.is_product && kernel.reductions == 1) tile_product();
    else if (!kernel.reduced && kernel.k.loop_count > 0 && copies() == 1) tile_map(layouts);
    if (vector_loop >= 0 && (width == 1 || unroll[vector_loop] % width != 0)) vector_loop = -1;
    share_reduction();
  }
};

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI::on_opencl
