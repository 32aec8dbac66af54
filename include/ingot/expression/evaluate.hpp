// Runs a compiled graph into the caller's tensors, and so evaluates an expression on assignment.
#pragma once

#include <ingot/backend/cpu/runtime/instance.hpp>
#include <ingot/backend/cpu/runtime/on_stack.hpp>
#include <ingot/expression/expr.hpp>
#include <ingot/expression/import.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

/// A result on its way to a tensor or view, which keeps its old size until the call has succeeded.
struct pending_result {
  i64 sizes[max_rank];
  shared_memory fresh;

  template <class Instance, class Target>
  INGOT_DETAIL_INLINE void reserve(Instance& instance, int port, Target& target, int expiring = 0) {
    auto& storage = access::storage(target);
    constexpr bool fixed = shape_facts<shape_of<Target>>::fixed;
    if constexpr (!fixed)
      for (int i = 0; i < rank_of<Target>; ++i) sizes[i] = instance.size_of_result(port, i);
    const i64* wanted = fixed ? storage.shape.values : sizes;
    instance.arguments()[port] = {reinterpret_cast<char*>(storage.reserve(wanted, fresh, expiring)),
                                  wanted, storage.strides()};
  }

  template <class Target>
  INGOT_DETAIL_INLINE void commit(Target& target) {
    access::storage(target).commit(sizes, fresh);
  }
};

/// Whether a graph can be compiled. If not, the user has been told why.
template <class Source>
constexpr bool is_sound() {
  constexpr graph_faults faults = Source::value.faults;
  static_assert(!faults.stale_gradient,
                "ingot::grad: the tensor was assigned to after the result read it; take the "
                "gradient before the assignment");
  static_assert(!faults.unrelated_variable,
                "ingot::grad: the value does not depend on this result of an op, so the gradient "
                "would be all zeros; name the result first, and compute the value from that name");
  static_assert(!faults.idle_loss,
                "ingot::grad: the loss does not depend on any parameter of the model, so nothing "
                "would be learned; compute the loss from the model, in the same body");
  static_assert(faults.idle_loss || !faults.lost_step,
                "ingot::optim: the step changes a copy of the model that nothing uses; take the "
                "model as auto&");
  static_assert(!faults.unbound_dim,
                "ingot: a run-time dim gets no size, since no argument or operand has that dim");
  static_assert(!faults.shared_state,
                "ingot: one tensor is passed as two arguments of a function that assigns to it");
  static_assert(!faults.escaped_step,
                "ingot::scan: a value from inside the step is used after the loop; return it from "
                "the step");
  static_assert(
      !faults.unseen_update,
      "ingot::scan: a variable is updated apart from all that the scan works on, so it "
      "is unclear whether the step does that; put it in the carry, or compute it from an argument");
  static_assert(
      !faults.mapped_update,
      "ingot::vmap: the function assigns to something that it captures, which all samples "
      "share; return the value instead");
  return !faults.mapped_update && !faults.escaped_step && !faults.unseen_update &&
         !faults.stale_gradient && !faults.unrelated_variable && !faults.idle_loss &&
         !faults.lost_step && !faults.unbound_dim && !faults.shared_state;
}

/// The same for the mistakes that show only once calls, rules and gradients are worked out.
template <class Source>
constexpr bool resolves() {
  constexpr graph_faults faults = differentiated<Source>.faults;
  static_assert(!faults.opaque_gradient,
                "ingot::grad: a custom_kernel has no gradient; put it in a function that has a "
                "backward, or detach its inputs");
  static_assert(!faults.computed_offset,
                "ingot::attention: a query offset that is passed to a custom backward must be an "
                "integer argument, plus or minus constants and sizes");
  static_assert(
      !faults.retyping_rule,
      "ingot::rule: the replacement has another element type than what it replaces; add a guard");
  return !faults.opaque_gradient && !faults.computed_offset && !faults.retyping_rule;
}

/// The graph that computes an expression as elements of type `T`.
template <class T, class Held>
struct replay {
  static constexpr graph run() {
    tracer t;
    const auto result = Held::replay(t, 0);
    t.add_result(primitive<form::cast, T, shape_of<decltype(result)>>(result).trace_.node);
    graph g = importer(t).g;
    g.options.fuses_products = false;
    return g;
  }
};

/// The graph that `Capture::run()` makes, as backends take it.
template <class Capture>
struct source_of {
  static constexpr auto value = keep<kept_graph, Capture>();
};

/// An expression has up to some ten nodes for each of its inputs, but for a chain of unary ops.
template <class T, class Held>
constexpr bool can_replay() {
  using source = source_of<replay<T, Held>>;
  if constexpr (!is_within_limits<kept_graph, replay<T, Held>, 10 * Held::inputs>()) return false;
  else return is_sound<source>();
}

template <class Target, class Value>
struct evaluation {
  template <class Held>
  INGOT_DETAIL_INLINE static int expiring(Target& target, [[maybe_unused]] const Held& held,
                                          [[maybe_unused]] bool expires) {
    if constexpr (requires { access::storage(target).block; })
      if (expires) return held.holders_of(access::storage(target).block.data());
    return 0;
  }

  template <class Source, class Held>
  static void run_instance(Target& target, const Held& held, bool expires) {
    cpu_instance<Source, borrowed_workspace> instance;
    held.bind(instance.arguments());
    instance.plan();
    pending_result result;
    result.reserve(instance, Held::inputs, target, expiring(target, held, expires));
    instance.run();
    result.commit(target);
  }

  template <class Source, class Held>
  INGOT_DETAIL_INLINE static void run_on_stack(Target& target, const Held& held,
                                               [[maybe_unused]] bool expires) {
    argument given[Held::inputs + 1];
    held.bind(given);
    auto& storage = access::storage(target);
    dtype_of<Target>* out = nullptr;
    if constexpr (requires { storage.block; })
      out = storage.claim(storage.shape.values, expiring(target, held, expires));
    else out = storage.writable();
    given[Held::inputs] = {reinterpret_cast<char*>(out), storage.shape.values, nullptr};
    stack_call<Source>::template run<Held::self_contained>(given);
  }

  template <class Held>
  INGOT_DETAIL_JOINED static void run_held(Target& target, const Held& held, bool expires) {
    using source = source_of<replay<dtype_of<Target>, Held>>;
    constexpr bool plain = shape_facts<shape_of<Target>>::fixed && !storage_of<Target>::strided;
    if constexpr (is_view<Target>)
      if (expires) held.expire();
    if constexpr (can_replay<dtype_of<Target>, Held>()) {
      if constexpr (plain && stack_call<source>::fits) run_on_stack<source>(target, held, expires);
      else run_instance<source>(target, held, expires);
    }
  }

  /// A temporary's hold on the target does not make it copy, so `x = x * 2` works in place.
  template <class X>
  INGOT_DETAIL_JOINED static void run(Target& target, X&& value) {
    if constexpr (is_stored<X>) run_held(target, hold(value), true);
    else run_held(target, value, std::same_as<X, Value>);
  }
};

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
