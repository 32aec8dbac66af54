// What a weight file holds, whatever its format, and what each format calls the element types.
#pragma once

#include <ingot/io/source.hpp>

#include <forward_list>
#include <map>
#include <vector>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

struct type_names {
  dtype type;
  std::string_view in_safetensors, in_numpy;
};

inline constexpr type_names file_types[] = {
    {dtype::boolean, "BOOL", "b1"}, {dtype::uint8, "U8", "u1"},  {dtype::int8, "I8", "i1"},
    {dtype::int16, "I16", "i2"},    {dtype::int32, "I32", "i4"}, {dtype::int64, "I64", "i8"},
    {dtype::float16, "F16", "f2"},  {dtype::bfloat, "BF16", {}}, {dtype::float32, "F32", "f4"},
    {dtype::float64, "F64", "f8"}};

constexpr const type_names& names_of(dtype type) { return file_types[static_cast<int>(type)]; }

struct stored_tensor {
  dtype type = dtype::uint8;
  std::string lacking;  ///< If ingot has no such type, what it is. Only an error if it is wanted.
  std::vector<i64> shape;
  region bytes{};
  u64 header = 0;  ///< The bytes of the region before the elements.
  bool column_major = false, big_endian = false;
  bool may_be_real = false;  ///< Integers in JSON, where a writer may spell 1.0 as 1.
};

template <class Value>
using by_name = std::map<std::string, Value, std::less<>>;

struct catalogue {
  std::string name;
  std::string parsed;  ///< The elements of a file that holds them as text.
  std::forward_list<byte_source> sources;
  by_name<stored_tensor> tensors;  ///< The array of a .npy file has the empty name.
  by_name<std::string> metadata;   ///< Where a value is a tensor's name, the key is tied to it.

  INGOT_DETAIL_NOINLINE stored_tensor& add(const byte_source& from, const std::string& key) {
    const auto [entry, is_new] = tensors.try_emplace(key);
    if (!is_new) refuse(from.name, {"duplicate key \"", shown(key), "\""});
    return entry->second;
  }
};

/// As many axes as NumPy allows.
inline constexpr std::size_t most_stored_axes = 64;

/// Checks that a tensor's shape accounts for exactly its bytes.
INGOT_DETAIL_COLD inline void check_size(const stored_tensor& t, std::string_view subject) {
  constexpr i64 widest = 8;  // It may be loaded into any type.
  i64 bytes = widest;
  bool empty = false;
  for (const i64 size : t.shape)
    if (size == 0) empty = true;
    else if (INGOT_DETAIL_MULTIPLY_OVERFLOWS(bytes, size, &bytes))
      refuse(subject, {"the size of the shape [", listed(t.shape), "] overflows"});
  const u64 wanted = empty ? 0 : static_cast<u64>(bytes / widest * size_of(t.type)),
            have = t.bytes.size - t.header;
  if (t.lacking.empty() && wanted != have)
    refuse(subject,
           {"the size of the data, ", have, " bytes, disagrees with the shape: ", name_of(t.type),
            "[", listed(t.shape), "] takes ", wanted, have < wanted ? "; is it cut short?" : ""});
}

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
