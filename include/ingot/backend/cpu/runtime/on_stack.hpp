// Runs a tiny graph once, with no instance: all that it needs is a little of the stack.
#pragma once

#include <ingot/backend/cpu/runtime/compiled.hpp>
#include <ingot/backend/overlap.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

/// For a graph with no frozen input, and one result.
template <class Source>
class stack_call {
  using compiled = cpu_compiled<Source>;
  static constexpr const cpu_executable& e = compiled::executable;
  static constexpr int result = compiled::inputs;
  static constexpr i64 result_bytes = e.interface.ports.data[result].bytes,
                       most_bytes = tuning::most_stack_bytes;

  /// Where a slot starts, after the scratch area.
  template <int Slot>
  static constexpr i64 start = [] {
    i64 end = round_up(e.launches.data[0].scratch_bytes, alignment);
    for (int i = 0; i < Slot; ++i) end += round_up(e.slots.data[i].bytes, alignment);
    return end;
  }();

  /// Code that needs no dispatch can join the caller's, where copies of the operands fall away.
  template <int... K>
  INGOT_DETAIL_INLINE static void launch(void* const* buffers, std::integer_sequence<int, K...>) {
    using passes = typename compiled::passes;
    constexpr bool short_rows =
        (compiled_kernel<passes, K>::kernel.nests[0].form.short_rows && ...);
    if constexpr (short_rows && INGOT_DETAIL_JOINS != 0 && cpu_sets::lowest::in_baseline)
      cpu_sets::lowest::template inlined<compiled_kernel<passes, K>...>(buffers);
    else e.launches.data[0].run[chosen_set()]({}, buffers);
  }

  template <int Input>
  INGOT_DETAIL_INLINE static bool is_in_the_way(const argument* given) {
    constexpr port_info input = e.interface.ports.data[Input],
                        output = e.interface.ports.data[result];
    return dense_overlap(given[Input], input.bytes, given[result], output.bytes) &&
           !may_share(output, given[result], input, given[Input]);
  }

  template <bool Apart, int... Input, int... Slot>
  INGOT_DETAIL_INLINE static void run(const argument* given, std::integer_sequence<int, Input...>,
                                      std::integer_sequence<int, Slot...>) {
    alignas(alignment) char workspace[start<e.slots.size> + 1], staging[result_bytes + 1];
    const bool staged = !Apart && (is_in_the_way<Input>(given) || ...);
    void* const buffers[] = {given[Input].data..., staged ? staging : given[result].data,
                             const_cast<unsigned char*>(e.literals.data), workspace,
                             workspace + start<Slot>...};
    launch(buffers, std::make_integer_sequence<int, compiled::kernels>{});
    if (staged) std::memcpy(given[result].data, staging, result_bytes);
  }

 public:
  static constexpr bool fits = [] {
    if constexpr (!compiled::tiny) return false;
    else return result_bytes <= most_bytes && start<e.slots.size> <= most_bytes;
  }();

  /// The arguments are contiguous. With `Apart`, no input can overlap the result.
  template <bool Apart>
  INGOT_DETAIL_INLINE static void run(const argument* given) {
    run<Apart>(given, std::make_integer_sequence<int, result>{},
               std::make_integer_sequence<int, e.slots.size>{});
  }
};

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
