// The compile-time passes of a backend that does the rest of its work at run time.
#pragma once

#include <ingot/backend/interface.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

/// A schedule with no kernels, which says only which ports are written.
constexpr schedule unscheduled(const graph& g) {
  schedule s{};
  while (s.uses.size < g.ports.size) s.uses.push({0, -1, -1});
  for (const int output : g.outputs) s.uses.data[g[output].value].written = 0;
  s.sizes = g.sizes.terms.borrow();
  return s;
}

/// Whether a graph has, or may get, a loop that could be batched.
constexpr bool maps(const graph& g) {
  for (const node& n : g.nodes.items)
    if (n.op == op::scan || (n.op == op::grad && n.value)) return true;
  return false;
}

/// Works out gradients, and inlines every call.
template <class Source, bool UserRules>
struct unscheduled_passes {
  /// Where there is nothing to choose, the choice is the CPU's, so that the two share the pass.
  static constexpr bool calls = Source::value.callees.size > 0;
  static constexpr inlining which = calls ? inlining::all : inlining::all_but_barriers;
  static constexpr bool rules =
      UserRules || (!calls && !Source::value.options.has_rules && !maps(Source::value.borrow()));

  struct resolved {
    static constexpr const auto& value = differentiated<Source, which, rules>;
  };
  static constexpr const auto& tensors = snug<resolved>;
  static constexpr auto plan = kept_schedule<tensors.room()>::of(unscheduled(tensors.borrow()));
};

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
