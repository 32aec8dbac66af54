// Where the rows of one block of an `attend` kernel find their operands, and which keys they see.
#pragma once

#include <ingot/backend/cpu/abi/attention.hpp>

namespace ingot::detail::inline INGOT_DETAIL_KERNELS {

/// The keys that any of some rows sees, and those that all do.
struct visible_keys {
  index_range to_any, to_all;
};

/// Each table repeats its last row, to the end of a strip, or else once.
class attention_block {
  static constexpr i64 most = tuning::attention::rows;
  using role = attention_parameters::role;

  const attention_parameters& p_;
  i64 first_row_, padded_;

  i64 offset_of(const attention_operand& of, i64 row) const {
    i64 offset = 0;
    for (i64 i = p_.axes - 1; i > 0; row /= p_.sizes[i--])
      offset += row % p_.sizes[i] * of.row_strides[i];
    return offset + row * of.row_strides[0];
  }

  INGOT_DETAIL_NOINLINE void locate(const attention_operand& of, i64* out) const {
    const i64 length = p_.sizes[p_.axes - 1], stride = of.row_strides[p_.axes - 1];
    for (i64 i = 0; i < rows;) {
      const i64 end = lesser(rows, i + length - (first_row_ + i) % length);
      for (i64 at = offset_of(of, first_row_ + i); i < end; at += stride) out[i++] = at;
    }
    for (i64 i = rows; i < padded_; ++i) out[i] = out[rows - 1];
  }

  /// Each row's limit plus `shift`, within the keys that there are.
  void read_limits(role which, i64 shift, void* const* buffers, i64* out) const {
    const attention_operand of = p_.operand(which);
    if (!of.is_constant()) locate(of, out);
    for (i64 i = 0; i < padded_; ++i) {
      const i64 limit = of.is_constant() ? of.number : of.at.in<i64>(buffers)[out[i]];
      out[i] = lesser(greater(limit, -shift), p_.key_count - shift) + shift;
    }
  }

 public:
  i64 rows, rows_in_strips;  ///< A rest of up to `few` rows does not get a strip.
  i64 keys_at, values_at;
  i64 query_at[most], result_at[most], operand_at[attend_node::most_steps][most];
  i64 first_key[most], end_key[most];

  /// A group's blocks come from both ends in turn, so that under a causal mask any run of them is
  /// about as much work as another.
  INGOT_DETAIL_NOINLINE attention_block(const attention_parameters& p, void* const* buffers,
                                        i64 number, i64 strip, i64 few)
      : p_(p) {
    const i64 count = (p.group_rows + most - 1) / most, turn = number % count;
    const i64 start = (turn % 2 == 0 ? turn / 2 : count - 1 - turn / 2) * most;
    first_row_ = number / count * p.group_rows + start;
    rows = lesser(most, p.group_rows - start);
    rows_in_strips = rows % strip <= few ? rows - rows % strip : rows;
    padded_ = rows_in_strips < rows ? rows + 1 : round_up(rows, strip);
    keys_at = offset_of(p.operand(role::keys), first_row_);
    values_at = offset_of(p.operand(role::values), first_row_);
    locate(p.operand(role::queries), query_at), locate(p.operand(role::result), result_at);
    for (i64 i = 0; i < p.steps; ++i) locate(p.operand_of_step(i), operand_at[i]);
    read_limits(role::first, 0, buffers, first_key), read_limits(role::last, 1, buffers, end_key);
  }

  INGOT_DETAIL_NOINLINE visible_keys visible_to(i64 row, i64 count) const {
    visible_keys seen{{p_.key_count, 0}, {0, p_.key_count}};
    for (i64 i = row; i < row + count; ++i) {
      seen.to_any = {lesser(seen.to_any.first, first_key[i]), greater(seen.to_any.end, end_key[i])};
      seen.to_all = {greater(seen.to_all.first, first_key[i]), lesser(seen.to_all.end, end_key[i])};
    }
    return seen;
  }
};

}  // namespace ingot::detail::inline INGOT_DETAIL_KERNELS
