// The parameters of a barrier or a loop, which run another compiled graph.
#pragma once

#include <ingot/backend/cpu/abi/parameters.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

/// The number of steps; the bytes of each of the body's ports; and where each carry starts from.
class loop_view {
  const i64* words_;
  int ports_;

 public:
  static constexpr void add(parameter_list& out, i64 steps, const list<i64>& bytes) {
    out.add_extent(steps);
    for (const i64 each : bytes) out.add_extent(each);
  }

  INGOT_DETAIL_INLINE loop_view(const i64* words, int ports) : words_(words), ports_(ports) {}

  INGOT_DETAIL_INLINE i64 steps() const { return words_[0]; }
  INGOT_DETAIL_INLINE i64 bytes(int port) const { return words_[1 + port]; }
  location first(int carry) const {
    return location::read(words_ + 1 + ports_ + carry * location::size);
  }
};

/// A location for each of the callee's ports; its memory; and a value for each of its size terms,
/// of which only the variables' are read. A `loop_view` may follow.
class call_view {
  const i64* words_;
  const i64* memory_;
  int ports_;

 public:
  static constexpr void add_memory(parameter_list& out, location workspace, location plan,
                                   i64 folded_buffer) {
    out.add(workspace), out.add(plan), out.words.push(folded_buffer);
  }

  call_view(kernel_parameters p, int ports)
      : words_(p.words), memory_(p.words + ports * location::size), ports_(ports) {}

  location port(int number) const { return location::read(words_ + number * location::size); }
  location workspace() const { return location::read(memory_); }
  location plan() const { return location::read(memory_ + location::size); }
  /// For what it computes from frozen operands, or -1.
  i64 folded_buffer() const { return memory_[2 * location::size]; }
  i64 size(int term) const { return memory_[2 * location::size + 1 + term]; }
  loop_view loop(int terms) const { return {memory_ + 2 * location::size + 1 + terms, ports_}; }
};

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
