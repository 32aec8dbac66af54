// Reads a panel of 8- or 16-bit weights as floats. `abi/narrow.hpp` has its layout.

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

  /// Adds `vectors` vectors of one row's sums, from column `n` of a strip on, to `sums`.
  INGOT_DETAIL_FRAME static void sum_strip(float* sums, const product_block<float>& job,
                                           const float* left, const char* in, i64 n) {
    for (const i64 *at = job.depth_at, *const last = at + job.depth; at != last;) {
      const float* const scales = reinterpret_cast<const float*>(in) + n;
      in += narrow_layout::row_of_words;
      vec total[vectors];
      INGOT_DETAIL_UNROLL(8)
        for (vec& each : total) each = vec(0.F);
      INGOT_DETAIL_UNROLL(1)
        for (const i64* const end = at + lesser(job.group, last - at); at != end;
             ++at, in += row_bytes) {
          INGOT_DETAIL_UNROLL(2)
            for (i64 byte = 0; byte < row_bytes; byte += tuning::cache_line)
              prefetch_at(in, tuning::weights_ahead + byte);
          const vec a(left[*at]);
          INGOT_DETAIL_UNROLL(8)
            for (int v = 0; v < vectors; ++v)
              total[v] = xsimd::fma(a, load_weights<Weight>(in + (n + v * width) * size_of(Weight)),
                                    total[v]);
        }
      INGOT_DETAIL_UNROLL(8)
        for (int v = 0; v < vectors; ++v)
          xsimd::fma(total[v], vec::load_unaligned(scales + v * width),
                     vec::load_unaligned(sums + v * width))
              .store_unaligned(sums + v * width);
    }
  }

  INGOT_DETAIL_ENTRY static void multiply_rows(const product_block<float>& job) {
    const i64 strip_bytes = narrow_layout{size_of(Weight), job.group, false}.strip_bytes(job.depth);
    const char* strip = reinterpret_cast<const char*>(job.panel);
    for (i64 n = 0; n < job.columns; n += columns, strip += strip_bytes)
      for (i64 r = 0; r < job.rows; ++r) {
        const i64 wide = lesser(columns, job.columns - n);
        float sums[columns] = {};
        for (i64 j = 0; j < wide; j += i64{vectors} * width)
          sum_strip(sums + j, job, job.left + job.row_at[r], strip, j);
        finish_edge(job, sums, columns, r, n, 1, wide);
      }
  }

  INGOT_DETAIL_ENTRY static void widen(float* out, const product_block<float>& job, i64 strip) {
    const i64 strip_bytes = narrow_layout{size_of(Weight), job.group, false}.strip_bytes(job.depth);
    const i64 depth = job.depth, group = job.group;
    for (i64 n = 0, wide = round_up(job.columns, strip); n < wide; n += strip) {
      const char* in = reinterpret_cast<const char*>(job.panel) + n / columns * strip_bytes;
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

  static constexpr widening_kernels kernels{&multiply_rows, &widen};
};
