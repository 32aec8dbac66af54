// Partial loads and stores, for a set that has no instruction for them.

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
