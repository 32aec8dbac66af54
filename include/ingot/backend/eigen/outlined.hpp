// The bodies of a graph's loops, worked out at compile time.
//
// The passes' symbols do not carry the unit's settings, so the interpreter must not call them.
#pragma once

#include <ingot/backend/eigen/loop.hpp>
#include <ingot/graph/outline.hpp>

#include <type_traits>
#include <utility>

namespace ingot::detail::inline INGOT_DETAIL_ABI::on_eigen {

template <class Source>
struct calls_source {
  struct pass {
    static constexpr graph run() { return without_loops(Source::value.borrow()); }
  };
  static constexpr auto value = keep<kept_graph, pass>();
};

/// `Source::value` with calls for its scans.
template <class Source>
using with_calls = std::conditional_t<(Source::value.parameters > 0), calls_source<Source>, Source>;

template <class Source, int Scan>
struct step_source {
  struct pass {
    static constexpr graph run() { return body_of_loop(Source::value.borrow(), Scan); }
  };
  static constexpr auto value = keep<kept_graph, pass>();
};

template <class Source,
          class Callees = std::make_integer_sequence<int, with_calls<Source>::value.callees.size>>
struct outlined_source;

template <class Source, int Callee>
constexpr const outlined* body_of_callee() {
  constexpr callee target = with_calls<Source>::value.callees.data[Callee];
  if constexpr (target.is != callee::part::loop) return nullptr;
  else return &outlined_source<step_source<Source, target.loop.scan>>::value;
}

template <class Source, int... Callee>
struct outlined_source<Source, std::integer_sequence<int, Callee...>> {
  static constexpr graph g = borrow_snug<with_calls<Source>>();
  static constexpr const outlined* bodies[] = {body_of_callee<Source, Callee>()..., nullptr};
  static constexpr outlined value{&g, bodies};
};

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI::on_eigen
