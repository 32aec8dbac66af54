// The parameters of a matrix product: a header, the extents of its loops, and its three parts.
//
// The loops are those of the batch, those of the rows, one of columns, and those of the depth.
#pragma once

#include <ingot/backend/cpu/abi/nest.hpp>
#include <ingot/backend/cpu/tuning.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

/// How a product's sums are formed. See `lanewise_columns`, `product_loops::is_small` and
/// `kernels/gemm/narrow.hpp`.
enum class product_method : std::uint8_t { plain, lanewise, winograd, small, widening, integer };

/// The microkernels that a product's sizes call for. The others are not compiled for it, since they
/// are most of a small program's code.
struct tile_shapes {
  bool low = true;   ///< For the last one or two rows. A tall one can stand in for them.
  bool tall = true;  ///< For more rows.
  /// The most columns after the last whole strip, which get narrow ones. Without any, whole strips
  /// stand in.
  i64 leftover = tuning::blocking::widest;
  /// A small product has one microkernel, for all of it.
  int rows = 0, columns = 0, depth = 0;
  dtype left = dtype::float32, right = dtype::float32;  ///< Of factors that are read narrow.
};

enum class product_part : std::uint8_t { left, right, result };

/// One of five things, each with operands that have a stride in each of the product's loops:
///   one operand, which is read or written in place, and for a factor perhaps at a `shift`;
///   a narrow factor, whose operands are its elements, its scales and its offsets;
///   a nest of two loops, whose operand 0 is a tile of the scratch area;
///   a `simple_epilogue`, whose operands are the result, the scale and the shift;
///   for a small product, the result and a matrix that is added, and the sign of the sums.
class part_view {
  enum field : std::uint8_t { operand_count, nest_size, is_transposed, is_shifted, header };
  const i64* words_;
  int loops_;

  const i64* after_operands() const { return operand(operands()).words; }

 public:
  static constexpr int largest_nest = 1024;
  /// For a copy of a nest's parameters.
  using nest_room = i64[largest_nest];

  part_view(const i64* words, int loops) : words_(words), loops_(loops) {}

  i64 operands() const { return words_[operand_count]; }
  operand_view<const i64> operand(i64 number) const {
    return {words_ + header + number * operand_view<i64>::size(loops_)};
  }
  bool has_nest() const { return words_[nest_size] > 0; }
  bool is_direct() const { return !has_nest() && operands() == 1; }
  /// Whether the nest's lanes run along the slower axis of the operand.
  bool transposed() const { return words_[is_transposed] != 0; }

  /// In elements: an int64 of the data, such as the start of a `narrow`, times a stride.
  i64 shift(void* const* buffers) const {
    if (!words_[is_shifted]) return 0;
    const operand_view<const i64> start{after_operands()};
    return static_cast<const i64*>(buffers[start.buffer()])[start.first()] * start.stride(0);
  }

  nest_view<i64> copy_nest(nest_room& room) const {
    std::memcpy(room, after_operands(), static_cast<std::size_t>(words_[nest_size]) * sizeof(i64));
    return {room, 2};
  }
  i64 sign() const { return after_operands()[0]; }
  /// The bounds of a simple epilogue.
  float low() const {
    return std::bit_cast<float>(static_cast<std::uint32_t>(after_operands()[0]));
  }
  float high() const {
    return std::bit_cast<float>(static_cast<std::uint32_t>(after_operands()[1]));
  }

  friend class product_writer;
};

template <class Word>
class product_view {
  // One that a prepack reads must be in `describe_packing`.
  enum field : std::uint8_t {
    batch_loop_count,
    row_loop_count,
    depth_loop_count,
    own_share,
    share_count,
    scratch,
    right_tile_start,
    panel_start,
    sums_start,
    carried_start,
    packed,
    adds_to_result,
    group_size,
    part_starts,
    header = part_starts + 3
  };
  Word* words_;

 public:
  constexpr explicit product_view(Word* words) : words_(words) {}

  constexpr Word& batch_loops() const { return words_[batch_loop_count]; }
  constexpr Word& row_loops() const { return words_[row_loop_count]; }
  constexpr Word& depth_loops() const { return words_[depth_loop_count]; }
  constexpr int loops() const {
    return static_cast<int>(batch_loops() + row_loops() + 1 + depth_loops());
  }
  constexpr i64 extent(int loop) const { return words_[header + loop]; }
  constexpr i64 columns() const { return words_[header + batch_loops() + row_loops()]; }
  constexpr const i64* extents() const { return words_ + header; }
  constexpr i64 rows() const {
    i64 count = 1;
    for (i64 i = 0; i < row_loops(); ++i) count *= extents()[batch_loops() + i];
    return count;
  }
  /// The terms that share the scales of narrow factors.
  constexpr Word& group() const { return words_[group_size]; }

  /// Which of how many equal shares of the work to do.
  constexpr Word& share() const { return words_[own_share]; }
  constexpr Word& shares() const { return words_[share_count]; }

  /// The left tile is at its start. The next four are offsets into it, in elements.
  constexpr Word& scratch_buffer() const { return words_[scratch]; }
  constexpr Word& right_tile() const { return words_[right_tile_start]; }
  constexpr Word& panel() const { return words_[panel_start]; }
  constexpr Word& sums() const { return words_[sums_start]; }
  /// The second stage of long sums, or Winograd's transformed values.
  constexpr Word& carried() const { return words_[carried_start]; }
  /// It holds the whole right operand, packed; or it is -1.
  constexpr Word& packed_buffer() const { return words_[packed]; }
  /// Whether the sums are added to what a direct result holds.
  constexpr Word& accumulates() const { return words_[adds_to_result]; }

  /// `loop_count` is `loops()`, which the caller has at hand.
  part_view part(product_part which, int loop_count) const {
    return {words_ + words_[part_starts + static_cast<int>(which)], loop_count};
  }

  /// Whether the word at a position belongs to the right operand, which is all that a prepack
  /// reads.
  bool is_in_right_part(int position) const {
    return position >= words_[part_starts + static_cast<int>(product_part::right)] &&
           position < words_[part_starts + static_cast<int>(product_part::result)];
  }

  /// Calls `add` on the numbers that decide what a prepack writes. Products that agree in those,
  /// and in their prepack's entry, share one packed buffer. Loops that only the other parts tell
  /// apart count as one.
  void describe_packing(auto add) const {
    const part_view right = part(product_part::right, loops());
    const auto column_loop = static_cast<int>(batch_loops() + row_loops());
    add(group()), add(right.operands());
    for (i64 o = 0; o < right.operands(); ++o)
      add(right.operand(o).buffer()), add(right.operand(o).first());
    i64 steps = 1;
    for (int loop = 0; loop < loops(); ++loop) {
      const int kind = loop < batch_loops() ? 0 : loop == column_loop ? 1 : 2;
      if (kind > 0 && loop < column_loop) continue;
      bool continues = kind == 2 && loop + 1 < loops();
      for (i64 o = 0; continues && o < right.operands(); ++o)
        continues =
            right.operand(o).stride(loop) == right.operand(o).stride(loop + 1) * extent(loop + 1);
      steps *= extent(loop);
      if (continues) continue;
      add(kind), add(std::exchange(steps, 1));
      for (i64 o = 0; o < right.operands(); ++o) add(right.operand(o).stride(loop));
    }
  }

  friend class product_writer;
};

constexpr product_view<const i64> as_product(kernel_parameters p) {
  return product_view<const i64>(p.words);
}

/// After the header, the caller adds the extents. After `start_part` it adds the operands, and then
/// a shift, a nest or the bounds.
class product_writer {
  using view = product_view<i64>;
  parameter_list& out_;
  int part_ = 0;

 public:
  constexpr explicit product_writer(parameter_list& out) : out_(out) {
    out.words.grow_to(view::header);
    out.buffer_words.push(view::packed), out.buffer_words.push(view::scratch);
    header().shares() = 1;
  }

  /// Valid until something is added.
  constexpr view header() const { return view(out_.words.data); }

  constexpr void start_part(product_part which, int operands, bool transposed = false) {
    out_.words[view::part_starts + static_cast<int>(which)] = part_ = out_.size();
    out_.words.grow_to(part_ + part_view::header);
    out_.words[part_ + part_view::operand_count] = operands;
    out_.words[part_ + part_view::is_transposed] = transposed;
  }
  constexpr void add_shift(int buffer, i64 position, i64 stride) {
    out_.words[part_ + part_view::is_shifted] = 1;
    out_.add_buffer(buffer), out_.words.push(position), out_.words.push(stride);
  }
  constexpr void add_sign(i64 sign) { out_.words.push(sign); }
  constexpr void set_nest_size(int size) { out_.words[part_ + part_view::nest_size] = size; }
  constexpr void add_bounds(std::uint32_t low_bits, std::uint32_t high_bits) {
    out_.words.push(low_bits), out_.words.push(high_bits);
  }
};

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
