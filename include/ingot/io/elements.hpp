// Moves elements between a file's order and type and a tensor's.
#pragma once

#include <ingot/core/extent.hpp>
#include <ingot/io/catalogue.hpp>

#include <algorithm>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

/// State that few optimisers ever change. A checkpoint has it only if it is not all zeros.
template <class X>
concept absent_if_zero = X::ingot_absent_if_zero;

/// A tensor or a view, without its type.
struct tensor_memory {
  std::string name;
  dtype type;
  std::span<const i64> sizes;
  const i64* strides;  ///< Null if contiguous.
  char* data;

  u64 bytes() const {
    i64 count = size_of(type);
    for (const i64 size : sizes) count *= size;
    return static_cast<u64>(count);
  }
};

/// Visits a tensor's elements with the last axis fastest or, if `column_major`, the first.
class element_cursor {
  std::size_t rank_;
  i64 sizes_[max_rank]{}, steps_[max_rank]{}, at_[max_rank]{};  ///< The fastest axis first.
  char* first_;
  i64 offset_ = 0;

 public:
  element_cursor(const tensor_memory& t, bool column_major)
      : rank_(t.sizes.size()), first_(t.data) {
    i64 dense = 1;
    for (std::size_t axis = rank_; axis-- > 0; dense *= t.sizes[axis]) {
      const std::size_t i = column_major ? axis : rank_ - 1 - axis;
      sizes_[i] = t.sizes[axis],
      steps_[i] = (t.strides ? t.strides[axis] : dense) * size_of(t.type);
    }
  }

  char* next() {
    char* const current = first_ + offset_;
    for (std::size_t i = 0; i < rank_; at_[i++] = 0) {
      offset_ += steps_[i];
      if (++at_[i] < sizes_[i]) break;
      offset_ -= steps_[i] * sizes_[i];
    }
    return current;
  }
};

template <class T>
T element_at(const char* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

inline double real_at(dtype type, const char* from) {
  return type == dtype::float32   ? element_at<float>(from)
         : type == dtype::float64 ? element_at<double>(from)
         : type == dtype::int64   ? static_cast<double>(element_at<i64>(from))
         : type == dtype::float16 ? float{element_at<half>(from)}
                                  : float{element_at<bfloat16>(from)};
}

inline void put_real(dtype type, char* to, double value) {
  const auto put = [&](auto element) { std::memcpy(to, &element, sizeof element); };
  if (type == dtype::float32) put(convert<float>(value));
  else if (type == dtype::float64) put(value);
  else if (type == dtype::float16) put(half(value));
  else put(bfloat16(value));
}

/// Whether a finite value rounds to infinity. It compares bits, which -ffast-math leaves alone.
inline bool overflows(dtype type, double value) {
  // Half a step above the type's greatest value, where a tie rounds up.
  const u64 limit = type == dtype::float32   ? std::bit_cast<u64>(0x1.ffffffp127)
                    : type == dtype::float16 ? std::bit_cast<u64>(0x1.ffep15)
                    : type == dtype::bfloat  ? std::bit_cast<u64>(0x1.ffp127)
                                             : infinity_bits;
  return is_finite(value) && magnitude_bits(value) >= limit;
}

INGOT_DETAIL_COLD inline std::string spelled_real(double value) {
  char digits[32];
  std::snprintf(digits, sizeof digits, "%.9g", value);
  return digits;
}

inline i64 integer_at(dtype type, const char* from) {
  const auto length = static_cast<std::size_t>(size_of(type));
  const u64 bits = number_in({from, length}, 0, length), unused = 64 - 8 * length;
  if (type == dtype::boolean) return bits != 0;
  return type == dtype::uint8 ? static_cast<i64>(bits) : static_cast<i64>(bits << unused) >> unused;
}

/// Reads all of a stored tensor's bytes into `to`, which has its shape. With null `data` it writes
/// nothing, and so finds whatever would stop the real reading. It stops at a value that does not
/// fit the type, and returns that as text.
INGOT_DETAIL_NOINLINE inline std::string read_elements(const stored_tensor& from,
                                                       std::string_view key,
                                                       const tensor_memory& to) {
  region_reader in(from.bytes, key);
  const std::unique_ptr<char[]> buffer(new char[chunk_bytes]);
  while (in.position() < from.header)
    in.read(buffer.get(), at_most(from.header - in.position(), chunk_bytes));

  const bool same_type = from.type == to.type && to.type != dtype::boolean;
  const bool verbatim = same_type && !from.big_endian && !from.column_major && !to.strides;
  const bool widens = is_float(to.type) && size_of(to.type) > size_of(from.type);
  const bool only_reads = !to.data && (same_type || widens);
  const auto width = static_cast<std::size_t>(size_of(from.type));
  element_cursor cursor(to, from.column_major);
  for (u64 done = 0, total = from.bytes.size - from.header; done < total; done += chunk_bytes) {
    const u64 count = at_most(total - done, chunk_bytes);
    in.read(verbatim && to.data ? to.data + done : buffer.get(), count);
    if (verbatim || only_reads) continue;
    for (char* element = buffer.get(); element < buffer.get() + count; element += width) {
      if (from.big_endian) std::reverse(element, element + width);
      if (same_type) {
        std::memcpy(cursor.next(), element, width);
      } else if (is_float(to.type)) {
        const double value = real_at(from.type, element);
        if (overflows(to.type, value)) return spelled_real(value);
        if (to.data) put_real(to.type, cursor.next(), value);
      } else {
        const i64 value = integer_at(from.type, element);
        const char* const low_bytes = reinterpret_cast<const char*>(&value);
        if (integer_at(to.type, low_bytes) != value) return std::to_string(value);
        if (to.data)
          std::memcpy(cursor.next(), low_bytes, static_cast<std::size_t>(size_of(to.type)));
      }
    }
  }
  return {};
}

/// Gives `write` the elements in row-major order, a chunk at a time.
template <class Write>
void write_elements(const tensor_memory& from, Write write) {
  const auto width = static_cast<std::size_t>(size_of(from.type));
  element_cursor cursor(from, false);
  std::string gathered;
  for (u64 done = 0, total = from.bytes(); done < total; done += chunk_bytes) {
    const u64 count = at_most(total - done, chunk_bytes);
    for (gathered.clear(); from.strides && gathered.size() < count;)
      gathered.append(cursor.next(), width);
    write(std::string_view(from.strides ? gathered.data() : from.data + done, count));
  }
}

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
