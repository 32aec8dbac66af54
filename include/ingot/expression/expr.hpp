// Expression templates: an op outside a body keeps its operands until it is assigned.
//
// An op is a stateless callable on traced values, so it is written once. Inside a body it is called
// on the spot. Outside, it is called when the expression's type is replayed into a graph.
#pragma once

#include <ingot/backend/interface.hpp>
#include <ingot/expression/tracer.hpp>

#include <algorithm>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

// What an expression keeps of an operand has these members:
//   weight, inputs       the nodes and the leaves of its tree
//   self_contained       whether all the leaves' elements are in the expression itself
//   may_be_untyped       false if its type shows that it is not `float` for want of a type
//   replay(t, first)     traces it, numbering its leaves from `first`
//   bind(arguments)      describes the leaves' memory
//   holders_of(data)     the leaves that share a tensor's block
//   expire()             says that it is about to be evaluated for the last time

/// The values that a tensor or a small view had.
template <class T, class Shape, class Storage>
struct held_elements {
  using traced_type = traced<T, Shape>;
  static constexpr int weight = 1, inputs = 1;
  static constexpr bool self_contained = std::same_as<Storage, inline_storage<T, Shape>>;
  static constexpr bool may_be_untyped = false;
  Storage storage;

  static constexpr traced_type replay(tracer& t, int first) {
    return traced_type(t.input<T, Shape>(first, Storage::strided));
  }
  INGOT_DETAIL_INLINE void bind(argument* out) const { *out = argument_of(storage); }
  INGOT_DETAIL_INLINE int holders_of([[maybe_unused]] const void* data) const {
    if constexpr (requires { storage.block; }) return storage.block.data() == data;
    else return 0;
  }
  INGOT_DETAIL_INLINE static void expire() {}
};

/// The values that any other view had.
template <class T, class Shape, class Storage>
struct held_view : held_elements<T, Shape, Storage> {
  watched_elements watched;

  explicit held_view(const Storage& shown)
      : held_view::held_elements{shown}, watched(Storage::layout, argument_of(shown)) {}
  held_view(const held_view& other)
      : held_view::held_elements(other),
        watched(Storage::layout, argument_of(other.storage), other.watched) {}
  held_view(held_view&&) noexcept = default;
  held_view& operator=(const held_view&) = delete;
  ~held_view() = default;

  INGOT_DETAIL_INLINE void bind(argument* out) const {
    *out = argument_of(this->storage), watched.redirect(*out);
  }
  INGOT_DETAIL_INLINE void expire() const { watched.expire(); }
};

template <class T>
struct held_number {
  using traced_type = traced<T, shape<>, true>;
  static constexpr int weight = 1, inputs = 1;
  static constexpr bool self_contained = true, may_be_untyped = false;
  T value;

  static constexpr traced_type replay(tracer& t, int first) {
    return traced_type(t.input<T, shape<>>(first, false));
  }
  INGOT_DETAIL_INLINE void bind(argument* out) const {
    *out = {const_cast<char*>(reinterpret_cast<const char*>(&value)), nullptr, nullptr};
  }
  INGOT_DETAIL_INLINE static int holders_of(const void*) { return 0; }
  INGOT_DETAIL_INLINE static void expire() {}
};

template <class X>
INGOT_DETAIL_INLINE auto hold(X&& x) {
  if constexpr (number<X>) {
    using T = element_t<dtype_v<bare<X>>>;
    return held_number<T>{static_cast<T>(x)};
  } else if constexpr (is_view<X>) {
    using own = inline_storage<dtype_of<X>, shape_of<X>>;
    if constexpr (!storage_of<X>::strided &&
                  std::same_as<own, owned_storage<dtype_of<X>, shape_of<X>>>) {
      held_elements<dtype_of<X>, shape_of<X>, own> held;
      std::copy_n(x.data(), x.size(), held.storage.elements);
      return held;
    } else {
      return held_view<dtype_of<X>, shape_of<X>, storage_of<X>>(access::storage(x));
    }
  } else if constexpr (is_stored<X>) {
    return held_elements<dtype_of<X>, shape_of<X>, storage_of<X>>{access::storage(x)};
  } else {
    return bare<X>(std::forward<X>(x));
  }
}

template <class X>
using held_t = decltype(hold(std::declval<X>()));

template <std::size_t I, class Held>
struct operand_slot {
  Held held;
};

template <class Indices, class... Held>
struct operand_list;

template <std::size_t... I, class... Held>
struct operand_list<std::index_sequence<I...>, Held...> : operand_slot<I, Held>... {
  template <std::size_t Position>
  static constexpr int inputs_before = (0 + ... + (I < Position ? Held::inputs : 0));

  template <class Op>
  static constexpr auto replay(tracer& t, int first) {
    return Op{}(Held::replay(t, first + inputs_before<I>)...);
  }
  INGOT_DETAIL_INLINE void bind(argument* out) const {
    (operand_slot<I, Held>::held.bind(out + inputs_before<I>), ...);
  }
  INGOT_DETAIL_INLINE int holders_of(const void* data) const {
    return (operand_slot<I, Held>::held.holders_of(data) + ...);
  }
  INGOT_DETAIL_INLINE void expire() const { (operand_slot<I, Held>::held.expire(), ...); }
};

template <class Op, class... Traced>
using result_of = decltype(Op{}(std::declval<const Traced&>()...));

/// A lazy expression.
template <class Op, class... Held>
class expr : public statically_sized<dtype_of<result_of<Op, typename Held::traced_type...>>,
                                     shape_of<result_of<Op, typename Held::traced_type...>>> {
  using operands = operand_list<std::index_sequence_for<Held...>, Held...>;

  friend access;
  trace_handle trace_;
  union {  // In a body the operands are never constructed, so the depth of the type costs nothing.
    char nothing_;
    operands operands_;
  };

 public:
  using traced_type = traced_for<result_of<Op, typename Held::traced_type...>>;
  static constexpr int weight = (1 + ... + Held::weight), inputs = (0 + ... + Held::inputs);
  static constexpr bool self_contained = (Held::self_contained && ...);
  static constexpr bool may_be_untyped = std::same_as<dtype_of<traced_type>, float> && !requires {
    Op::states_type;
  } && ((Held::may_be_untyped || !has_floats<typename Held::traced_type>) && ...);

  constexpr expr(access, trace_node* value) : trace_(value), nothing_() {}
  template <class... X>
  INGOT_DETAIL_INLINE explicit expr(std::in_place_t, X&&... x)
      : operands_{{hold(std::forward<X>(x))}...} {}

  constexpr expr(const expr& other) : expr::statically_sized(), trace_(other.trace_), nothing_() {
    if (!INGOT_DETAIL_CAPTURING) ::new (static_cast<void*>(&operands_)) operands(other.operands_);
  }
  constexpr expr(expr&& other) noexcept : trace_(other.trace_), nothing_() {
    if (!INGOT_DETAIL_CAPTURING)
      ::new (static_cast<void*>(&operands_)) operands(std::move(other.operands_));
  }
  constexpr ~expr() {
    if (!INGOT_DETAIL_CAPTURING) operands_.~operands();
  }

  template <op_input Index>
  constexpr auto operator[](const Index& i) const {
    return subscripted(*this, i);
  }

  template <class X>
  constexpr auto& operator=(const X&) {
    static_assert(sizeof(X) == 0,
                  "ingot: an expression cannot be assigned to; make a variable with let(...), or "
                  "change an element with x(i, j) = value");
    return *this;
  }

  static constexpr traced_type replay(tracer& t, int first) {
    return operands::template replay<Op>(t, first);
  }
  INGOT_DETAIL_INLINE void bind(argument* out) const { operands_.bind(out); }
  INGOT_DETAIL_INLINE int holders_of(const void* data) const { return operands_.holders_of(data); }
  INGOT_DETAIL_INLINE void expire() const { operands_.expire(); }
};

/// Calls an op on traced operands, which share one arena from then on.
template <class Op, class First, class... Rest>
constexpr auto trace_op(const First& first, const Rest&... rest) {
  (trace_arena::join(first.trace_.node->arena, rest.trace_.node->arena), ...);
  return Op{}(first, rest...);
}

template <class Lazy, class Op, class First, class... Rest>
constexpr Lazy trace_lazy_op(const First& first, const Rest&... rest) {
  const trace_handle alive(first.trace_.node);
  return access::stand_in<Lazy>(trace_op<Op>(first, rest...).trace_.node);
}

/// A tree with more nodes than this is evaluated on the spot, which bounds the size of types.
inline constexpr int heaviest_expression = 32;

/// Turns the `double` result of such a tree back into a value that is `float` for want of a type.
struct untyped_op {
  template <class X>
  constexpr auto operator()(const X& x) const {
    const auto result = primitive<form::cast, float, shape_of<X>>(x);
    result.trace_.node->is_untyped = true;
    return result;
  }
};

/// An op in a user's rule.
template <class Op, class... X>
struct pattern_of;

template <class X>
constexpr decltype(auto) number_if_constant(X&& x) {
  if constexpr (is_constant<X>) return bare<decltype(x.value)>{x.value};
  else return std::forward<X>(x);
}

/// What every public op does with its operands.
template <class Op, class... X>
constexpr auto lift(X&&... x) {
  if constexpr ((is_mistake<X> || ...)) {
    return mistake{};
  } else if constexpr ((on_device<X> || ...)) {
    static_assert(sizeof(Op) == 0,
                  "ingot: an op cannot take an image; pass the image to a function or a program, "
                  "or assign it to a tensor");
    return mistake{};
  } else if constexpr ((is_pattern<X> || ...)) {
    return pattern_of<Op, bare<X>...>{};
  } else if constexpr ((is_constant<X> || ...)) {
    return lift<Op>(number_if_constant(std::forward<X>(x))...);
  } else if constexpr (is_mistake<result_of<Op, traced_for<X>...>>) {
    return mistake{};
  } else if constexpr ((is_traced<X> || ...)) {
    return trace_op<Op>(traced_for<X>(node_of(x))...);
  } else {
    using lazy = expr<Op, held_t<X>...>;
    if constexpr (lazy::weight > heaviest_expression && lazy::may_be_untyped) {
      using wide = typename shape_facts<shape_of<lazy>>::template spell<tensor, double>;
      using result = expr<untyped_op, held_t<wide>>;
      if (INGOT_DETAIL_CAPTURING) return trace_lazy_op<result, Op>(traced_for<X>(node_of(x))...);
      return result(std::in_place, wide(lazy(std::in_place, std::forward<X>(x)...)));
    } else {
      using result =
          std::conditional_t<lazy::weight <= heaviest_expression, lazy, tensor_for<lazy>>;
      if (INGOT_DETAIL_CAPTURING) return trace_lazy_op<result, Op>(traced_for<X>(node_of(x))...);
      return result(lazy(std::in_place, std::forward<X>(x)...));
    }
  }
}

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
