// Finds out whether a pass fits the compiler's limit on one constant evaluation, before it is run.
//
// Past that limit a compiler reports each later use of the pass's result, in hundreds of lines. But
// inside a `requires` it is a soft failure.
#pragma once

#include <ingot/core/kept.hpp>

#include <type_traits>

namespace ingot::detail {

/// A trial takes as long as the pass, so there is none where the build has raised the limit.
#ifdef INGOT_RAISED_LIMITS
inline constexpr bool limits_are_raised = true;
#else
inline constexpr bool limits_are_raised = false;
#endif

/// Nor for a graph this small: a third of the least that was seen to reach the default limit.
inline constexpr int nodes_within_any_limit = INGOT_DETAIL_CLANG ? 200 : 1500;

template <template <int> class Kept, class Pass>
concept completes =
    requires { typename std::bool_constant<(Kept<most_room>::of(Pass::run()), true)>; };

/// Whether `keep<Kept, Pass>()` can be called, for a pass that makes or reads about this many
/// nodes. If not, the user has been told why.
template <template <int> class Kept, class Pass, int Nodes>
constexpr bool is_within_limits() {
  if constexpr (limits_are_raised || Nodes <= nodes_within_any_limit) {
    return true;
  } else {
    constexpr bool fits = completes<Kept, Pass>;
    static_assert(fits,
                  "ingot: the graph is too large for the compiler's limit on constant evaluation; "
                  "build with " INGOT_DETAIL_LIMIT_FLAGS);
    return fits;
  }
}

/// `Pass`, or once the user has been told that it does not fit, `StandIn`.
template <class StandIn, template <int> class Kept, class Pass, int Nodes>
using within_limits_or = std::conditional_t<is_within_limits<Kept, Pass, Nodes>(), Pass, StandIn>;

}  // namespace ingot::detail
