// Partial loads and stores, and shuffles of bytes, for the sets with vectors of 16 bytes.

INGOT_DETAIL_LEAF vec from_quads(const quad* q) { return (vec::register_type)q[0]; }
INGOT_DETAIL_LEAF vec repeated_quad(const char* from) {
  return vec::load_unaligned(reinterpret_cast<const float*>(from));
}
template <int>
INGOT_DETAIL_LEAF quad quad_at(vec x) {
  return (quad)x.data;
}

#ifdef __aarch64__
INGOT_DETAIL_LEAF vec shuffled_bytes(vec x, const std::int8_t* control) {
  return (vec::register_type)vqtbl1q_u8((uint8x16_t)x.data, (uint8x16_t)vld1q_s8(control));
}
#elif defined(__ARM_NEON)
INGOT_DETAIL_LEAF vec shuffled_bytes(vec x, const std::int8_t* control) {
  const int8x8x2_t table{{vget_low_s8((int8x16_t)x.data), vget_high_s8((int8x16_t)x.data)}};
  return (vec::register_type)vcombine_s8(vtbl2_s8(table, vld1_s8(control)),
                                         vtbl2_s8(table, vld1_s8(control + 8)));
}
#elif defined(__wasm_simd128__)
INGOT_DETAIL_LEAF vec shuffled_bytes(vec x, const std::int8_t* control) {
  return (vec::register_type)wasm_i8x16_swizzle((v128_t)x.data, wasm_v128_load(control));
}
#else
INGOT_DETAIL_NOINLINE inline vec shuffled_bytes(vec x, const std::int8_t* control) {
  const auto in = (plain_vector<std::int8_t>)x.data;
  plain_vector<std::int8_t> out{};
  for (int i = 0; i < 16; ++i)
    if (control[i] >= 0) out[i] = in[control[i]];
  return (vec::register_type)out;
}
#endif

INGOT_DETAIL_NOINLINE inline vec load_few(const void* from, int count) {
  float each[width] = {};
  for (int i = 0; i < width - 1; ++i)
    if (i < count) __builtin_memcpy(each + i, static_cast<const float*>(from) + i, 4);
  return vec::load_unaligned(each);
}
INGOT_DETAIL_NOINLINE inline void store_few(void* to, vec x, int count) {
  float each[width];
  x.store_unaligned(each);
  for (int i = 0; i < width - 1; ++i)
    if (i < count) __builtin_memcpy(static_cast<float*>(to) + i, each + i, 4);
}
INGOT_DETAIL_LEAF vec load_first(const void* from, int count) {
  return count >= width ? vec::load_unaligned(static_cast<const float*>(from))
                        : load_few(from, count);
}
INGOT_DETAIL_LEAF void store_first(void* to, vec x, int count) {
  if (count >= width) x.store_unaligned(static_cast<float*>(to));
  else store_few(to, x, count);
}
