// A 3x3 convolution with frozen weights by Winograd's F(2x2, 3x3): 16 products for 4 outputs,
// not 36.
//
// Each tile of 4x4 inputs becomes 16 values for each channel, and so does each window of weights.
// Those make 16 plain matrix products, whose results combine into the tile's 2x2 outputs. Larger
// tiles would round worse, and spread a NaN beyond its windows.
#pragma once

#include <ingot/backend/cpu/kernels/gemm/driver.hpp>

namespace ingot::detail::inline INGOT_DETAIL_KERNELS {

/// What an instruction set contributes. The 16 values of a tile lie `plane` apart.
struct winograd_kernels {
  /// Input (i, j) of the tile starts at `in + down[i] + across[j]`.
  void (*spread)(float* out, i64 plane, const float* in, const i64* down, const i64* across,
                 i64 channels);
  /// Writes two rows of outputs for some neighbouring tiles. Returns whether all are finite.
  bool (*combine)(float* out, const float* in, i64 plane, i64 tiles, i64 columns);
};

/// The product's last two loops of rows are the image's, and its depth is taps down, taps across
/// and channels.
template <std::same_as<float> T>
class winograd_product : blocked_product<T> {
  using base = blocked_product<T>;
  using base::at_, base::columns, base::depth, base::left, base::loops_, base::result, base::right,
      base::rows, base::scratch, base::simd_, base::strip_, base::p_;
  using blocking = tuning::blocking;
  using tiling = tuning::winograd;

  const winograd_kernels& transform_;
  const int across_ = loops_[rows].last, taps_ = loops_[depth].first;
  const i64 height_ = loops_[rows].extent[across_ - 1], width_ = loops_[rows].extent[across_];
  const i64 tiles_down_ = (height_ + 1) / 2, tiles_across_ = (width_ + 1) / 2;
  const i64 channels_ = loops_[depth].extent[taps_ + 2],
            pitch_ = round_up(channels_, tuning::most_lanes);

  struct tile_place {
    i64 row;  ///< Of the product, for the tile's first output.
    i64 y, x;
  };
  tile_place place_of(i64 tile) const {
    const i64 band = tile / tiles_across_, y = band % tiles_down_ * 2, x = tile % tiles_across_ * 2;
    return {(band / tiles_down_ * height_ + y) * width_ + x, y, x};
  }

  T* products() const { return scratch(p_.carried()); }
  T* inputs() const { return products() + 16 * tiling::plane(tiling::columns); }
  /// Of the current columns and depth, in one of the 16 products.
  T* weights(i64 which, i64 channel) const {
    return base::packed() + (at_[columns] * 16 + which * tiling::columns) * channels_ +
           channel * tiling::columns;
  }

  void spread_inputs(index_range tiles) {
    const i64* const stride = base::strides(left);
    const i64 y_step = stride[across_ - 1], x_step = stride[across_];
    at_[columns] = at_[depth] = 0;
    for (i64 t = tiles.first; t < tiles.end;) {
      const tile_place first = place_of(t);
      at_[rows] = first.row;
      const T* const in = base::address(left);
      // At an odd edge, inputs that do not exist would reach only outputs that do not.
      const i64 down[] = {0, y_step, 2 * y_step, (first.y + 1 < height_ ? 3 : 2) * y_step};
      for (i64 x = first.x; x < width_ && t < tiles.end; x += 2, ++t) {
        const i64 across[] = {0, x_step, 2 * x_step, (x + 1 < width_ ? 3 : 2) * x_step};
        transform_.spread(inputs() + (t - tiles.first) * pitch_, tiling::plane(pitch_),
                          in + (x - first.x) * x_step, down, across, channels_);
      }
    }
  }

  void multiply(i64 tiles, i64 wide) {
    i64 row_at[tiling::tiles], depth_at[blocking::depth];
    for (i64 t = 0; t < tiles; ++t) row_at[t] = t * pitch_;
    for (i64 k = 0; k < blocking::depth; ++k) depth_at[k] = k;
    for (i64 which = 0; which < 16; ++which)
      for (i64 c = 0; c < channels_; c += blocking::depth) {
        const i64 deep = lesser(blocking::depth, channels_ - c);
        product_block<T> job{.left = inputs() + which * tiling::plane(pitch_) + c,
                             .row_at = row_at,
                             .depth_at = depth_at,
                             .panel = weights(which, c),
                             .panel_step = strip_,
                             .strip_step = strip_ * deep,
                             .sums = products() + which * tiling::plane(tiling::columns),
                             .pitch = tiling::columns,
                             .rows = tiles,
                             .columns = round_up(wide, lesser(strip_, tuning::most_lanes)),
                             .depth = deep,
                             .accumulate = c > 0,
                             .plain_depth = true};
        base::fetch_next_panel(job, tiles);
        simd_.multiply(job);
      }
  }

  void deliver(index_range tiles, i64 wide) {
    const i64 sums = p_.sums();
    for (i64 t = tiles.first, count = 0; t < tiles.end; t += count) {
      const tile_place first = place_of(t);
      count = lesser(tiles.end - t, tiles_across_ - first.x / 2);
      const bool finite =
          transform_.combine(scratch(sums), products() + (t - tiles.first) * tiling::columns,
                             tiling::plane(tiling::columns), count, wide);
      const i64 length = lesser(2 * count, width_ - first.x);
      for (i64 i = 0; i < 2 && first.y + i < height_; ++i) {
        const i64 row = first.row + i * width_;
        at_[rows] = row, at_[depth] = 0;
        // The differences would turn an infinity into NaN, so such outputs are summed directly.
        if (!finite) base::sum_block(static_cast<base&>(*this), row, row + length, wide);
        else
          base::run_nest(result, sums + i * 2 * count * tiling::columns, tiling::columns, rows,
                         length, columns, wide);
      }
    }
  }

  /// The 16 values for the window that starts at `window`, which go `plane` apart.
  void spread_weights(T* out, i64 plane, const T* window) const {
    const i64* const stride = base::strides(right) + taps_;
    const auto mix = [](double a, double b, double c, double* to, i64 step) {
      to[0] = a, to[step] = (a + b + c) / 2, to[2 * step] = (a - b + c) / 2, to[3 * step] = c;
    };
    double mixed[12], whole[16];
    for (i64 j = 0; j < 3; ++j) {
      const T* const column = window + j * stride[1];
      mix(double{column[0]}, double{column[stride[0]]}, double{column[2 * stride[0]]}, mixed + j,
          3);
    }
    for (i64 i = 0; i < 4; ++i)
      mix(mixed[3 * i], mixed[3 * i + 1], mixed[3 * i + 2], whole + 4 * i, 1);
    for (i64 i = 0; i < 16; ++i) out[i * plane] = static_cast<T>(whole[i]);
  }

 public:
  winograd_product(const product_kernels<T>& simd, const winograd_kernels& transform,
                   kernel_parameters parameters, void* const* buffers, const kernel_entry* nests)
      : base(simd, parameters, buffers, nests), transform_(transform) {
    base::prepacked_ = false;  // The packed weights are of no use to a direct sum.
  }

  /// Threads share out the same pieces that one thread would do, so the results have the same bits.
  INGOT_DETAIL_NOINLINE void run() {
    if (loops_[rows].size == 0) return;
    const i64 tiles = loops_[rows].size / (height_ * width_) * tiles_down_ * tiles_across_;
    const i64 blocks = (tiles + tiling::tiles - 1) / tiling::tiles;
    const i64 groups = (loops_[columns].size + tiling::columns - 1) / tiling::columns;
    const index_range own = share_of(blocks * groups, 1, p_.share(), p_.shares());
    for (i64 piece = own.first; piece < own.end; ++piece) {
      const index_range block = share_of(tiles, 1, piece / groups, blocks);
      if (piece == own.first || piece % groups == 0) spread_inputs(block);
      at_[columns] = piece % groups * tiling::columns;
      const i64 wide = lesser(tiling::columns, loops_[columns].size - at_[columns]);
      multiply(block.end - block.first, wide);
      deliver(block, wide);
    }
  }

  INGOT_DETAIL_NOINLINE void prepack() {
    constexpr i64 run = 16, plane = tiling::plane(tiling::columns);
    const i64 by_channel = base::stride(right, depth), by_column = base::stride(right, columns);
    for (at_[columns] = 0; at_[columns] < loops_[columns].size; at_[columns] += tiling::columns) {
      const i64 wide = lesser(tiling::columns, loops_[columns].size - at_[columns]);
      const T* const first = base::address(right);
      for (i64 c = 0; c < channels_; c += run) {
        const i64 count = lesser(run, channels_ - c), top = c - c % blocking::depth;
        for (i64 n = 0; n < wide; ++n)
          for (i64 k = 0; k < count; ++k)
            spread_weights(products() + k * wide + n, plane,
                           first + (c + k) * by_channel + n * by_column);
        for (i64 which = 0; which < 16; ++which)
          simd_.pack(weights(which, top) + (c - top) * strip_,
                     {products() + which * plane, wide, 1}, count, wide, strip_,
                     lesser(blocking::depth, channels_ - top));
      }
    }
  }
};

}  // namespace ingot::detail::inline INGOT_DETAIL_KERNELS
