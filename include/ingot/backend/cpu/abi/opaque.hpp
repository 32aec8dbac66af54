// The parameters of the kernels that work on whole buffers: ingot's own, and the user's.
#pragma once

#include <ingot/backend/cpu/abi/parameters.hpp>
#include <ingot/core/argument.hpp>
#include <ingot/graph/attributes.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

/// A check, a running sum, a sort or a scatter. Operands `a`, `b` and `c` are those of its node.
struct opaque_parameters {
  location a, b, c, result;
  i64 axis;
  range_check check;
  bool by_runs;     ///< `b` is the first of consecutive positions.
  bool onto_zeros;  ///< `a` is zero, and has no memory.
  i64 rank;
  const i64* sizes;
  const i64* sizes_of_part;  ///< Of a scatter's `c`, or of a sort's result.

  /// The part has as many sizes as `a`, or none.
  constexpr void add_to(parameter_list& out, bool has_part) const {
    for (const location each : {a, b, c, result}) out.add(each);
    for (const i64 word :
         {axis, check.limit, static_cast<i64>(check.kind), i64{by_runs}, i64{onto_zeros}, rank})
      out.words.push(word);
    for (i64 i = 0; i < rank; ++i) out.add_extent(sizes[i]);
    for (i64 i = 0; i < rank && has_part; ++i) out.add_extent(sizes_of_part[i]);
  }

  static opaque_parameters read(kernel_parameters p) {
    const auto at = [&](int i) { return location::read(p.words + i * location::size); };
    const i64* const rest = p.words + 4 * location::size;
    return {at(0),
            at(1),
            at(2),
            at(3),
            rest[0],
            {rest[1], static_cast<check_kind>(rest[2])},
            rest[3] != 0,
            rest[4] != 0,
            rest[5],
            rest + 6,
            rest + 6 + rest[5]};
  }
};

/// The result of a kernel that the user wrote, and then each of its operands.
class custom_arguments {
  const i64* words_;

 public:
  static constexpr void add(parameter_list& out, location at, const tuple& shape) {
    out.add(at), out.words.push(shape.size);
    for (int i = 0; i < shape.size; ++i) out.add_extent(shape.at[i]);
  }

  explicit custom_arguments(kernel_parameters p) : words_(p.words) {}

  argument next(void* const* buffers) {
    const location at = location::read(words_);
    const i64* const sizes = words_ + location::size + 1;
    words_ = sizes + sizes[-1];
    return {at.in<char>(buffers), sizes, nullptr};
  }
};

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
