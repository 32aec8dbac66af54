// Reads a panel of 8- or 16-bit weights as floats. `abi/narrow.hpp` has its layout.

/// Called for each cache line of weights in turn, it prefetches the next window of memory.
INGOT_DETAIL_LEAF void prefetch_weights(const char* line) {
  constexpr u64 streams = tuning::weight_streams, each = tuning::weight_stream_bytes;
  const auto address = std::bit_cast<std::uintptr_t>(line);
  const u64 within = address % (streams * each), stream = within / tuning::cache_line % streams;
  prefetch_to_l2(address - within + (streams + stream) * each + within / streams);
}

template <dtype Weight>
INGOT_DETAIL_LEAF vec load_weights(const char* from) {
  vec x;
  if constexpr (Weight == dtype::float16 && isa.widens) {
    x = load_halves(reinterpret_cast<const element_t<Weight>*>(from));
  } else {
    load_plain<Weight, lanes::adjacent, false>(&x, from, 0, 1, width);
    if constexpr (!is_float(Weight)) x = xsimd::to_float(as<std::int32_t>(x));
  }
  return x;
}

template <dtype Weight>
struct widening {
  static constexpr i64 columns = narrow_layout::columns, row_bytes = columns * size_of(Weight);
  /// Eight sums keep the adders busy, and leave registers to widen in.
  static constexpr int vectors = lesser(8, columns / width);

  /// Adds `vectors` vectors of a row's sums, from column `n` of a strip on, to `sums`.
  INGOT_DETAIL_FRAME static void sum_strip(float* sums, const float* left, narrow_panel right,
                                           i64 n) {
    const char* in = right.first;
    for (const float* const last = left + right.depth; left != last;) {
      const float* const scales = reinterpret_cast<const float*>(in) + n;
      in += narrow_layout::row_of_words;
      vec total[vectors];
      INGOT_DETAIL_UNROLL(8)
        for (vec& each : total) each = vec(0.F);
      INGOT_DETAIL_UNROLL(1)
        for (const float* const end = left + lesser(right.group, last - left); left != end;
             ++left, in += row_bytes) {
          INGOT_DETAIL_UNROLL(2)
            for (i64 byte = 0; byte < row_bytes; byte += tuning::cache_line)
              prefetch_weights(in + byte);
          const vec a(*left);
          INGOT_DETAIL_UNROLL(8)
            for (int v = 0; v < vectors; ++v)
              total[v] = xsimd::fma(
                  a, load_weights<Weight>(in + (n + i64{v} * width) * size_of(Weight)), total[v]);
        }
      float* const to =
          unrelated(sums);  // Or they would be kept in registers, which are all taken.
      INGOT_DETAIL_UNROLL(8)
        for (i64 v = 0; v < vectors; ++v)
          xsimd::fma(total[v], vec::load_unaligned(scales + v * width),
                     vec::load_unaligned(to + v * width))
              .store_unaligned(to + v * width);
    }
  }

  static i64 strip_bytes(const narrow_panel& panel) {
    return narrow_layout{size_of(Weight), panel.group, false}.strip_bytes(panel.depth);
  }

  INGOT_DETAIL_ENTRY static void add_row(float* sums, const float* left, narrow_panel right) {
    for (i64 n = 0, step = strip_bytes(right); n < right.columns; n += columns, right.first += step)
      for (i64 j = 0; j < lesser(columns, right.columns - n); j += i64{vectors} * width)
        sum_strip(sums + n + j, left, right, j);
  }

  INGOT_DETAIL_ENTRY static void widen(float* out, narrow_panel right, i64 strip) {
    const i64 depth = right.depth, group = right.group, step = strip_bytes(right);
    for (i64 n = 0, wide = round_up(right.columns, strip); n < wide; n += strip) {
      const char* in = right.first + n / columns * step;
      const i64 within = n % columns;
      for (i64 k = 0; k < depth;) {
        const float* const scales = reinterpret_cast<const float*>(in) + within;
        in += narrow_layout::row_of_words;
        for (const i64 end = lesser(k + group, depth); k < end; ++k, in += row_bytes, out += strip)
          INGOT_DETAIL_UNROLL(4)
            for (i64 j = 0; j < panel_width<float>; j += width)
              if (j < strip)
                (load_weights<Weight>(in + (within + j) * size_of(Weight)) *
                 vec::load_unaligned(scales + j))
                    .store_unaligned(out + j);
      }
    }
  }

  static constexpr widening_kernels kernels{&add_row, &finish_edge<float>, &widen};
};
