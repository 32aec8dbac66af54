// The parameters of a barrier or a loop, which run another compiled graph. A barrier is one step.
#pragma once

#include <ingot/backend/cpu/abi/parameters.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

/// For each of the callee's ports, where it lies, where it starts from, and its bytes; its memory;
/// the steps; and a value for each of its size terms, of which only the variables' are read.
class call_view {
  static constexpr int port_size = 2 * location::size + 1, memory_size = 3 * location::size;

  const i64* words_;
  const i64* memory_;

 public:
  static constexpr void add_port(parameter_list& out, location at, location first, i64 bytes) {
    out.add(at), out.add(first), out.add_extent(bytes);
  }
  static constexpr void add_run(parameter_list& out, location workspace, location plan,
                                location folded, i64 steps) {
    out.add(workspace), out.add(plan), out.add(folded), out.add_extent(steps);
  }

  INGOT_DETAIL_INLINE call_view(kernel_parameters p, int ports)
      : words_(p.words), memory_(p.words + i64{ports} * port_size) {}

  location port(i64 number) const { return location::read(words_ + number * port_size); }
  /// Only for a carry can this be another place.
  location first(i64 port) const {
    return location::read(words_ + port * port_size + location::size);
  }
  INGOT_DETAIL_INLINE i64 bytes(i64 port) const { return words_[(port + 1) * port_size - 1]; }
  location workspace() const { return location::read(memory_); }
  location plan() const { return location::read(memory_ + location::size); }
  /// For what it computes from the operands that stay the same. If those are frozen, the values may
  /// lie anywhere, and this is a table with a pointer for each slot.
  location folded() const { return location::read(memory_ + i64{2} * location::size); }
  INGOT_DETAIL_INLINE i64 steps() const { return memory_[memory_size]; }
  i64 size(int term) const { return memory_[memory_size + 1 + term]; }
};

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
