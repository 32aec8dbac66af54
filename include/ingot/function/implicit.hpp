// Implicit inputs: the globals and captures that a body reaches without being passed them.
//
// Constant evaluation cannot read them, so the trace has only their addresses. A closure cannot be
// built there either. The body is called on one that never is, and at run time an address inside
// that one stands for the same place in the real closure.
#pragma once

#include <ingot/ops/read.hpp>

namespace ingot::detail {

template <class Body>
union unbuilt {
  char nothing;
  Body body;

  constexpr unbuilt() : nothing() {}
  unbuilt(const unbuilt&) = delete;
  unbuilt& operator=(const unbuilt&) = delete;
  ~unbuilt() {}
};

template <class Body>
inline unbuilt<Body> unbuilt_closure;

template <class Body>
concept has_no_captures = std::is_empty_v<Body> && std::default_initializable<Body>;

template <has_no_captures Body>
inline constexpr Body stateless_closure{};

/// What the body is called on when it is captured.
template <class Body>
constexpr const Body& closure_stand_in() {
  if constexpr (has_no_captures<Body>) return stateless_closure<Body>;
  else return unbuilt_closure<Body>.body;
}

/// The compiler's message lists the template arguments.
template <class FunctionName, class... ImplicitInput>
constexpr bool reject_implicit_inputs() {
  static_assert(
      sizeof...(ImplicitInput) == 0,
      "ingot: the body uses tensors that are not arguments; pass them, or add allow_implicit");
  return false;
}

template <class Source, int I>
struct implicit_type {
  static constexpr const operation& what = *Source::value.implicit_inputs.data[I].kind;
  static constexpr extents dims = *what.shape;
  using type = typename shape_facts<shape_from<dims>>::template spell<tensor, element_t<what.type>>;
};

template <class FunctionName, class Source, int... I>
auto implicit_rejection(std::integer_sequence<int, I...>) -> std::bool_constant<
    reject_implicit_inputs<FunctionName, typename implicit_type<Source, I>::type...>()>;

inline namespace INGOT_DETAIL_ABI {

/// Describes the implicit inputs as they are now.
template <class Source, class Body>
INGOT_DETAIL_INLINE void bind_implicit([[maybe_unused]] argument* arguments,
                                       [[maybe_unused]] const Body& body) {
  if constexpr (constexpr int count = Source::value.implicit_inputs.size; count > 0) {
    static constexpr exact_array<implicit_input, count> inputs{Source::value.implicit_inputs.data};
    constexpr int first = Source::value.inputs - count;
    for (int i = 0; i < count; ++i) {
      const void* address = inputs.data[i].address;
      const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(address) -
                                    reinterpret_cast<std::uintptr_t>(&closure_stand_in<Body>());
      if (!std::is_empty_v<Body> && offset < sizeof(Body))
        address = reinterpret_cast<const char*>(&body) + offset;
      arguments[first + i] = inputs.data[i].kind->describe(address);
    }
  }
}

}  // namespace INGOT_DETAIL_ABI
}  // namespace ingot::detail
