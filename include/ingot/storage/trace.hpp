// The record that a body leaves behind when it runs in constant evaluation.
//
// There a tensor holds no elements, only a pointer to the node that would compute them. Nodes
// point to their operands, so no op needs to know which function is being captured.
#pragma once

#include <ingot/core/argument.hpp>
#include <ingot/core/concepts.hpp>
#include <ingot/core/scalar.hpp>

namespace ingot::detail {

enum class origin : std::uint8_t {
  input,  ///< `value` is its position among the inputs.
  /// Of a scan: a carry that starts as `a`, or if `value` is 1 a slice of `a`. Once the step has
  /// been traced, `written` is what it holds in later steps.
  parameter,
  implicit,  ///< A tensor that was not passed, at `address`.
  number,    ///< `value` holds an integer, or the bits of a double.
  element,   ///< One element of a literal: `a` is the number, `b` the element before it.
  literal,   ///< `a` is the last element.
  /// `a`, converted to the variable's type. A number takes its sizes from `b`. If an optimiser made
  /// it, `value` has the bit of that step.
  assign,
  apply,    ///< The primitive op `code`.
  operand,  ///< `a`, and then the operands `b`.
  call,     ///< On the operands `a`. `value` counts those that it changes through another.
  /// Has the chains of its parameters in `b` and its outputs in `c`, and its carries in `value`.
  /// Its attribute is a `step_order`. If it prints, `written` is the parameter with the token.
  scan,
  result  ///< Of the call or the scan `a`; `value` is its position.
};

/// All that the types say about a node. One static object serves every node like it.
struct operation {
  origin kind;
  int code;
  dtype type;
  const extents* shape;
  i64 attribute[max_rank];
};

template <origin Kind, class T, class Shape, int Code = 0, i64... Attribute>
inline constexpr operation operation_of{Kind, Code, dtype_v<T>, &extents_of<Shape>, {Attribute...}};

struct implicit_operation : operation {
  bool strided;
  argument (*describe)(const void* address);
};

struct trace_arena;

struct trace_node {
  const operation* what;
  trace_arena* arena;
  trace_node *a, *b, *c;
  i64 value;
  trace_node* previous;  ///< For an assignment, what the variable held before.
  trace_node* next;      ///< The arena's list.
  trace_node* caller;    ///< Replaces the call stack in walks, which may be thousands deep.
  int id;                ///< The node's place in the graph, once it has one.
  int search;            ///< The last search that met it.
  bool differentiated;   ///< Some `grad` is taken with respect to it.
  const void* address;
  trace_node* written = nullptr;  ///< For the input that a view shows, what was last written to it.
  /// It is `float` only for want of a type, as `integers * 0.1` is. Where it meets a `double`, the
  /// graph computes it in `double`: as the node `in_double`.
  bool is_untyped = false;
  int in_double = 0;
  trace_node** variable = nullptr;  ///< For an assignment, the holder, which may be gone by now.
  bool is_replaced = false;         ///< Some variable that held it was assigned to.
};

/// Owns a connected set of nodes, since constant evaluation must free all that it allocates. A
/// constant starts an arena of its own, and an op joins the arenas of its operands.
struct trace_arena {
  trace_arena* parent = nullptr;
  trace_arena* next = nullptr;  ///< Chains the members of a set, starting at its root.
  trace_arena* last = this;
  trace_node* nodes = nullptr;
  int holders = 0;
  int size = 0;  ///< At the root: the nodes that ops have recorded.
  /// Freed by the capture, not by counting: g++ 12 runs some destructors twice.
  bool pinned = false;
  bool has_idle_loss = false;  ///< The gradient of a loss was taken by a model that it ignores.
  /// A scan sees only the assignments in its own set of arenas. So it is a fault to join one that
  /// has a scan with one that has, unseen by any, a variable computed from its own old value.
  bool has_scan = false, has_update = false, has_unseen_update = false;
  trace_node* printed = nullptr;  ///< In a capture's own: see `print_order.hpp`.
  u64 steps = 0;                  ///< A bit for each of the first steps of optimisers.

  constexpr trace_arena* root() {
    trace_arena* top = this;
    while (top->parent) top = top->parent;
    if (parent) parent = top;
    return top;
  }

  /// Returns the root of the joined set.
  static constexpr trace_arena* join(trace_arena* a, trace_arena* b) {
    if (a->parent) a = a->root();
    if (b->parent) b = b->root();
    if (a == b) return a;
    if (b->pinned) return join(b, a);
    b->parent = a, a->holders += b->holders, a->size += b->size;
    a->has_idle_loss |= b->has_idle_loss, a->steps |= b->steps;
    if (a->has_scan || b->has_scan) {
      a->has_unseen_update |=
          b->has_unseen_update || (a->has_scan ? !b->has_scan && b->has_update : a->has_update);
      a->has_scan = true;
    }
    a->has_update |= b->has_update;
    a->last->next = b, a->last = b->last;
    return a;
  }

  static constexpr void destroy(trace_arena* arena) {
    while (arena) {
      while (trace_node* first = arena->nodes) arena->nodes = first->next, delete first;
      delete std::exchange(arena, arena->next);
    }
  }

  constexpr trace_node* add(const operation& what, trace_node* a = nullptr, trace_node* b = nullptr,
                            trace_node* c = nullptr, i64 value = 0) {
    return nodes = new trace_node{&what, this,    a, b, c,     value,  nullptr,
                                  nodes, nullptr, 0, 0, false, nullptr};
  }
};

/// A new node whose operands all come from one arena or from joined ones.
constexpr trace_node* record(const operation& what, trace_node* a, trace_node* b = nullptr,
                             trace_node* c = nullptr) {
  trace_arena* arena = b ? trace_arena::join(a->arena, b->arena) : a->arena;
  if (c) arena = trace_arena::join(arena, c->arena);
  ++(arena->parent ? arena->root() : arena)->size;
  return arena->add(what, a, b, c);
}

/// Keeps a node alive. Null at run time.
///
/// The compiler first tries to initialise a global tensor as a constant. That attempt ends with a
/// live allocation here, so it fails, and the global is initialised at run time as it should be.
class trace_handle {
 public:
  trace_node* node = nullptr;

  INGOT_DETAIL_TAGGED constexpr trace_handle() {}
  constexpr explicit trace_handle(trace_node* held) { reset(held); }
  INGOT_DETAIL_TAGGED constexpr trace_handle(const trace_handle& other) {
    if (INGOT_DETAIL_CAPTURING) reset(other.node);
  }
  trace_handle& operator=(const trace_handle&) = delete;
  INGOT_DETAIL_TAGGED constexpr ~trace_handle() {
    if (INGOT_DETAIL_CAPTURING && node && !node->arena->root()->pinned) reset(nullptr);
  }

  constexpr void reset(trace_node* held) {
    if (held) ++held->arena->root()->holders;
    if (trace_arena* old = node ? node->arena->root() : nullptr)
      if (!old->pinned && --old->holders == 0) trace_arena::destroy(old);
    node = held;
  }
};

/// A view, or what a body gets for one. It keeps the node of its input, which all its copies share.
template <class X>
concept shows_memory = requires { bare<X>::ingot_shows_memory; };

/// The library's way in to the private parts of tensors, views and expressions.
struct access {
  template <class X>
  static constexpr trace_node* node(const X& x) {
    if constexpr (shows_memory<X>)
      if (x.trace_.node->written) return x.trace_.node->written;
    return x.trace_.node;
  }
  /// A global or a capture cannot be read in constant evaluation.
  template <class X>
  static constexpr bool is_readable(const X& x) {
    return INGOT_DETAIL_IS_KNOWN(x.trace_.node == nullptr);
  }
  template <class X>
  INGOT_DETAIL_TAGGED static constexpr X stand_in(trace_node* value) {
    return X(access{}, value);
  }
  template <class View, class T, class Sizes>
  INGOT_DETAIL_TAGGED static View view_at(T* first, const Sizes& sizes) {
    return View(access{}, first, sizes);
  }
  template <class View, class X>
  INGOT_DETAIL_TAGGED static constexpr void write_through(const View& target, X&& value) {
    target.copy_from(std::forward<X>(value));
  }
  template <class X>
  INGOT_DETAIL_TAGGED static constexpr auto& storage(X& x) {
    return x.storage_;
  }
};

/// A value inside a body, whose type never grows beyond an element type and a shape.
template <class X>
concept is_traced = requires { bare<X>::ingot_traced; };

template <class X>
INGOT_DETAIL_TAGGED argument describe_implicit(const void* address) {
  return argument_of(access::storage(*static_cast<const X*>(address)));
}

template <class X>
inline constexpr implicit_operation implicit_operation_of{
    operation_of<origin::implicit, dtype_of<X>, shape_of<X>>, X::ingot_storage::strided,
    &describe_implicit<X>};

constexpr trace_node* implicit_node(const implicit_operation& kind, const void* address) {
  trace_node* fresh = (new trace_arena)->add(kind);
  fresh->address = address;
  return fresh;
}

/// The node of an operand. A number, a global or a capture gets a new one, which the caller must
/// hold or use at once.
template <class X>
constexpr trace_node* node_of(const X& x) {
  if constexpr (number<X>) {
    using wide = std::conditional_t<is_float(dtype_v<X>), double, i64>;
    return (new trace_arena)
        ->add(operation_of<origin::number, X, shape<>>, nullptr, nullptr, nullptr,
              std::bit_cast<i64>(convert<wide>(x)));
  } else if constexpr (requires { typename X::ingot_storage; }) {
    if (INGOT_DETAIL_CAPTURING && !access::is_readable(x))
      return implicit_node(implicit_operation_of<X>, &x);
    return access::node(x);
  } else {
    return access::node(x);
  }
}

/// The node of a `Variable` that held `previous` and is now given `value`. It goes to `holder`.
template <class Variable>
constexpr trace_node* assigned(trace_node* previous, trace_node* value, trace_node** holder) {
  if (previous && previous->arena->root() == value->arena->root())
    value->arena->root()->has_update = true;
  const bool fills = value->what->shape->rank < rank_of<Variable>;
  trace_node* result = record(operation_of<origin::assign, dtype_of<Variable>, shape_of<Variable>>,
                              value, fills ? previous : nullptr);
  if (previous) trace_arena::join(previous->arena, result->arena), previous->is_replaced = true;
  result->previous = previous, result->variable = previous ? holder : nullptr;
  return result;
}

/// The node of a new `Variable`. It is another name for its value, so that gradients can be asked
/// of either, unless it gives that value a type.
template <class Variable>
constexpr trace_node* initialised(trace_node* value) {
  return value->is_untyped ? assigned<Variable>(nullptr, value, nullptr) : value;
}

/// What `as_view` makes of a dynamic size has neither a name nor a bound.
constexpr bool has_dynamic_size(const extents& shape) {
  for (int i = 0; i < shape.rank; ++i)
    if (shape.axis[i].is_unnamed() && shape.axis[i].size == 0) return true;
  return false;
}

/// For shapes that do not fit: whether the user has been told that a dynamic size may be why.
template <class... Shape>
constexpr bool blames_dynamic_size() {
  constexpr bool blamed = (has_dynamic_size(extents_of<Shape>) || ...);
  static_assert(!blamed,
                "ingot: the shapes do not fit, and one has a size that is known only at run time; "
                "for an Eigen vector or matrix with a dynamic size, state it, as in as_view<3>(v)");
  return blamed;
}

template <class Target, class Value>
constexpr bool assigned_shapes() {
  constexpr bool same = matches(extents_of<Target>, extents_of<Value>);
  if constexpr (!same)
    static_assert(blames_dynamic_size<Target, Value>(),
                  "ingot: the shape of the value differs from the shape of its target");
  return same;
}

/// Whether `X` can be assigned to something of this shape. If it cannot, the user has been told.
template <class Shape, class X>
constexpr bool assignable() {
  if constexpr (number<X>) return true;
  else if constexpr (is_mistake<X>) return false;
  else return assigned_shapes<Shape, shape_of<X>>();
}

}  // namespace ingot::detail
