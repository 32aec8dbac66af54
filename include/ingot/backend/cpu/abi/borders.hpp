// The list of the padded buffers that a kernel writes, which follows its other parameters.
#pragma once

#include <ingot/backend/cpu/abi/parameters.hpp>
#include <ingot/graph/attributes.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

/// One entry of the list. Its axes are in the order of memory.
class border_view {
  enum field : std::uint8_t { axis_count, buffer_number, element_bytes, header };
  enum axis_field : std::uint8_t { whole_size, first_inside, inside_size, per_axis };
  const i64* words_;

 public:
  static constexpr void add(parameter_list& out, i64 buffer, i64 element_size, const tuple& whole,
                            const tuple& corner, const tuple& inside) {
    out.words.push(whole.size), out.add_buffer(buffer), out.words.push(element_size);
    for (int i = 0; i < whole.size; ++i)
      for (const i64 word : {whole.at[i], corner.at[i], inside.at[i]}) out.words.push(word);
  }
  static constexpr void end_list(parameter_list& out) { out.words.push(0); }

  /// `start` is the size that the parameters had before the list.
  border_view(kernel_parameters p, i64 start) : words_(p.words + start) {}

  bool is_end() const { return rank() == 0; }
  border_view next() const { return {{words_}, header + per_axis * rank()}; }

  i64 rank() const { return words_[axis_count]; }
  i64 buffer() const { return words_[buffer_number]; }
  i64 element_size() const { return words_[element_bytes]; }
  i64 whole(i64 axis) const { return words_[header + per_axis * axis + whole_size]; }
  i64 corner(i64 axis) const { return words_[header + per_axis * axis + first_inside]; }
  i64 inside(i64 axis) const { return words_[header + per_axis * axis + inside_size]; }
};

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
