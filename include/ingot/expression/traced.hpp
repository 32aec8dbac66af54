// `traced`: a value inside a body, and the recording of one primitive op on such values.
#pragma once

#include <ingot/graph/callee.hpp>
#include <ingot/graph/op_traits.hpp>
#include <ingot/storage/tensor.hpp>

namespace ingot::detail {

/// How a traced op becomes nodes of a graph; `import.hpp` says what the attributes are.
enum class form : std::uint8_t {
  pointwise,
  cast,
  bitcast,
  identity,
  reshape,
  expand,
  permute,
  slice,
  select,
  edge,
  chunk,
  prefix,
  pad,
  concat,
  shear,
  diagonal,
  unfold,
  fold,
  gather,
  opaque,
  fourier,
  argsort,
  check,
  consecutive,
  reduce,
  iota,
  count,
  grad
};

constexpr bool is_form(const trace_node& n, form which) {
  return n.what->kind == origin::apply && n.what->code == static_cast<int>(which);
}

/// The sizes that a type alone can tell.
template <class T, class Shape>
struct statically_sized : typed_as<T, Shape> {
  using value_type = T;

  static constexpr i64 size() {
    static_assert(shape_facts<Shape>::fixed,
                  "ingot: write size<Axis>(x) for the size of a run-time dim");
    return shape_facts<Shape>::capacity;
  }
  INGOT_DETAIL_TAGGED static constexpr i64 size(int axis) {
    if (axis < -Shape::rank || axis >= Shape::rank)
      fail("ingot: a tensor of rank %d has no axis %d", Shape::rank, axis);
    const extent& e = extents_of<Shape>.axis[axis < 0 ? axis + Shape::rank : axis];
    if (!e.is_fixed())
      fail("ingot: write size<Axis>(x) for the size of run-time dim \"%s\"", e.name);
    return e.size;
  }
};

/// What every value inside a body has.
template <class T, class Shape>
struct unreadable : statically_sized<T, Shape> {
  static constexpr bool ingot_traced = true;

  constexpr auto data() const {
    static_assert(sizeof(T) == 0, "ingot: data() reads elements, which a function body cannot do");
    return static_cast<const T*>(nullptr);
  }
  constexpr auto operator()(auto...) const {
    static_assert(sizeof(T) == 0,
                  "ingot: x(i) reads an element, which a function body cannot do; write x[i]");
    return T{};
  }
  constexpr auto at(auto... index) const { return (*this)(index...); }
};

/// An op with a traced operand gives another traced value at once, so types never nest. A `Weak`
/// one stands for a C++ number, and promotes like one.
template <class T, class Shape, bool Weak = false>
struct traced : unreadable<T, Shape> {
  static constexpr bool weak = Weak;

  struct {
    trace_node* node;  ///< Its arena is kept alive by someone else.
  } trace_;

  constexpr explicit traced(trace_node* value) : trace_{value} {}
  constexpr traced(const traced&) = default;
  ~traced() = default;

  template <op_input Index>
  constexpr auto operator[](const Index& i) const {
    return subscript<Index>::of(*this, i);
  }

  constexpr traced& operator=(const traced& other) & { return operator= <traced>(other); }
  template <operand X>
  constexpr auto& operator=(const X& value) & {
    if constexpr (assignable<Shape, X>())
      trace_.node = assigned<traced>(trace_.node, node_of(value), &trace_.node);
    return *this;
  }

  template <operand X>
  constexpr auto& operator=(const X&) && {
    static_assert(sizeof(X) == 0,
                  "ingot: the result of an op is a new value, not a part of its operand, so "
                  "assigning to it would change nothing; assign to the whole tensor");
    return *this;
  }
};

[[noreturn]] inline void write_copy_to_from_to_assign_with_a_copy_of_a_view() {
  fail("ingot: to copy elements from one view to another, write copy(to, from)");
}

/// What a body gets for a view that can be written. As outside a body, a copy of it shows the same
/// memory.
template <class T, class Shape>
class traced_view : public unreadable<T, Shape> {
  friend access;
  struct {
    trace_node* node;
  } trace_;
  bool is_copy_ = false;

  constexpr void copy_from(const auto& value) const {
    if constexpr (assignable<Shape, decltype(value)>())
      trace_.node->written =
          assigned<traced_view>(access::node(*this), node_of(value), &trace_.node->written);
  }

  template <class, class>
  friend class traced_view;

 public:
  static constexpr bool ingot_shows_memory = true, weak = false;

  constexpr explicit traced_view(trace_node* input) : trace_{input} {}
  constexpr traced_view(const traced_view& other)
      : unreadable<T, Shape>(), trace_(other.trace_), is_copy_(true) {}
  ~traced_view() = default;

  constexpr operator traced<T, Shape>() const { return traced<T, Shape>(access::node(*this)); }

  template <op_input Index>
  constexpr auto operator[](const Index& i) const {
    return subscript<Index>::of(*this, i);
  }

  constexpr traced_view& operator=(const traced_view& other) {
    if (is_copy_ || other.is_copy_) write_copy_to_from_to_assign_with_a_copy_of_a_view();
    return copy_from(other), *this;
  }
  /// With a copy on either side, `=` between views could as well mean "show the same memory", and
  /// `std::swap` would lose one of the two values.
  template <operand X>
  constexpr auto& operator=(const X& value) {
    if constexpr (shows_memory<X>) {
      bool has_copy = is_copy_;
      if constexpr (is_traced<X>) has_copy = has_copy || value.is_copy_;
      if (has_copy) write_copy_to_from_to_assign_with_a_copy_of_a_view();
    }
    return copy_from(value), *this;
  }
};

template <class X>
struct traced_type {
  using type = traced<dtype_of<X>, shape_of<X>>;
};
template <number X>
struct traced_type<X> {
  using type = traced<element_t<dtype_v<X>>, shape<>, true>;
};
template <class T>
struct traced_type<traced<T, shape<>, true>> {
  using type = traced<T, shape<>, true>;
};

/// The form in which an op sees an operand.
template <class X>
using traced_for = typename traced_type<bare<X>>::type;

template <class X>
inline constexpr dtype element_type_of = dtype_v<dtype_of<X>>;

/// Whether an operand has elements of a type that would make a result `float`.
template <class X>
inline constexpr bool has_floats = widened(element_type_of<X>) == dtype::float32 && !X::weak;

/// Records one op whose result has this type and shape.
template <form Form, class T, class Shape, i64... Attribute, class... X>
constexpr traced<T, Shape> primitive(const X&... x) {
  trace_node* const made =
      record(operation_of<origin::apply, T, Shape, static_cast<int>(Form), Attribute...>,
             x.trace_.node...);
  if constexpr (std::same_as<T, float> && Form != form::cast && Form != form::grad)
    made->is_untyped = made->a->is_untyped && (Form != form::concat || made->b->is_untyped) &&
                       (!made->c || made->c->is_untyped);
  return traced<T, Shape>(made);
}

struct call_operation : operation {
  const routine* target;
};

template <const routine& Target, class T = float, class Shape = shape<>>
inline constexpr call_operation call_operation_of{operation_of<origin::call, T, Shape>, &Target};

/// Null if there is no operand.
constexpr trace_node* record_chain(const list<trace_node*>& operands) {
  trace_node* chain = nullptr;
  for (int i = operands.size - 1; i >= 0; --i)
    chain = record(operation_of<origin::operand, float, shape<>>, operands[i], chain);
  return chain;
}

constexpr trace_node* record_call(const call_operation& what, const list<trace_node*>& operands) {
  trace_node* const chain = record_chain(operands);
  return chain ? record(what, chain) : (new trace_arena)->add(what);
}

}  // namespace ingot::detail
