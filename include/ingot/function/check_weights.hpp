// Refuses a snapshot whose weights do not fit its precision, and says which one it is.
#pragma once

#include <ingot/function/walk.hpp>
#include <ingot/rules/find_weights.hpp>
#include <ingot/backend/interface.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

template <class Source>
inline constexpr exact_array<weight_demand, Source::value.ports.size> weight_demands{
    demands_on_weights(Source::value.borrow()).data};

/// The first of `count` floats whose magnitude is not below `limit`, or `count`. Floats of one sign
/// are in the order of their bits, with NaN last.
template <class T>
INGOT_DETAIL_NOINLINE i64 first_beyond(const T* values, i64 count, T limit) {
  using bits = typename nth<sizeof(T) / 4, std::int16_t, std::int32_t, i64>::type;
  const auto room = [last = static_cast<bits>(std::bit_cast<bits>(limit) - 1)](const T& value) {
    bits pattern = 0;
    std::memcpy(&pattern, &value, sizeof pattern);
    return static_cast<bits>(last - (pattern & std::numeric_limits<bits>::max()));
  };
  constexpr i64 block = 256;  // A loop of fixed length is vectorised even at -O2.
  i64 done = 0;
  for (; done + block <= count; done += block) {
    bits signs = 0;
    for (i64 i = 0; i < block; ++i) signs = static_cast<bits>(signs | room(values[done + i]));
    if (signs < 0) break;
  }
  while (done < count && room(values[done]) >= 0) ++done;
  return done;
}

template <class T>
INGOT_DETAIL_COLD void check_weight(std::string_view key, const T* values, i64 count,
                                    weight_demand demand, precision to) {
  const double overflow =
      demand == weight_demand::fits ? overflow_of(to) : std::bit_cast<double>(u64{0x7ff} << 52);
  const i64 at = first_beyond(values, count, convert<T>(overflow));
  if (at == count) return;
  const std::string name = key.empty() ? "the tensor" : std::string(key);
  const auto value = convert<double>(values[at]);
  if (!is_finite(value))
    fail("ingot::frozen: %s cannot be rounded, since its element %lld is %g", name.c_str(),
         0LL + at, value);
  fail("ingot::frozen: %s does not fit %s, since its element %lld is %g", name.c_str(),
       to == precision::half       ? "half"
       : to == precision::bfloat16 ? "bfloat16"
                                   : "int8 with a float scale",
       0LL + at, value);
}

/// `demands` has one for each tensor of the snapshot.
template <class X>
void check_weights(const X& snapshot, const weight_demand* demands, precision to) {
  const auto check = [&]<class Leaf>(std::string_view key, const Leaf& leaf) {
    if constexpr (is_float(element_type_of<Leaf>))
      if (*demands != weight_demand::none)
        check_weight(key, leaf.data(), leaf.size(), *demands, to);
    ++demands;
  };
  std::string path;
  visit_named(check, snapshot, path);
}

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
