// The parameters of a barrier, which runs another compiled graph.
#pragma once

#include <ingot/backend/cpu/abi/parameters.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

/// A location for each of the callee's ports; its memory; and a value for each of its size terms,
/// of which only the variables' are read.
class call_view {
  const i64* words_;
  const i64* memory_;

 public:
  static constexpr void add_memory(parameter_list& out, location workspace, location plan,
                                   i64 folded_buffer) {
    out.add(workspace), out.add(plan), out.words.push(folded_buffer);
  }

  call_view(kernel_parameters p, int ports)
      : words_(p.words), memory_(p.words + ports * location::size) {}

  location port(int number) const { return location::read(words_ + number * location::size); }
  location workspace() const { return location::read(memory_); }
  location plan() const { return location::read(memory_ + location::size); }
  /// For what it computes from frozen operands, or -1.
  i64 folded_buffer() const { return memory_[2 * location::size]; }
  i64 size(int term) const { return memory_[2 * location::size + 1 + term]; }
};

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
