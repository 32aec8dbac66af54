// `grad`: asks for gradients inside a body. A later pass works them out.
#pragma once

#include <ingot/function/walk.hpp>
#include <ingot/ops/moments.hpp>

namespace ingot {
namespace detail {

template <class Y>
constexpr bool is_differentiable() {
  constexpr bool scalar = rank_of<Y> == 0, real = is_float(element_type_of<Y>);
  static_assert(scalar,
                "ingot::grad: the value to differentiate must have rank 0; take its sum or mean");
  static_assert(real, "ingot::grad: the value to differentiate must have floating-point elements");
  return scalar && real && !is_mistake<Y>;
}

template <class Y, class X>
constexpr auto gradient_of(const Y& y, const X& x) {
  static_assert(is_float(element_type_of<X>),
                "ingot::grad: only a floating-point tensor has a gradient");
  if (!INGOT_DETAIL_CAPTURING)
    fail("ingot::grad: gradients exist only inside the body of a function");
  const auto result = primitive<form::grad, dtype_of<X>, shape_of<X>>(traced_for<Y>(node_of(y)),
                                                                      traced_for<X>(node_of(x)));
  // If it depends on no argument, only temporaries hold its arena until an op joins it to theirs.
  ++result.trace_.node->arena->root()->holders;
  return result;
}

[[noreturn]] inline void no_gradient_was_taken_for_this_tensor() {
  fail("ingot::grad: the tensor is not part of the model whose gradient was taken");
}

/// The gradient of each parameter of a model, looked up by the parameter itself.
template <class Model>
class gradients {
  struct entry {
    const void* parameter;
    trace_node* value;
    bool is_reached;
  };
  entry entries_[leaf_count<Model> + 1]{};
  int count_ = 0;

  constexpr const entry& entry_for(const void* parameter, int guess) const {
    for (int i = 0; i < count_; ++i)
      if (const entry& each = entries_[(guess + i) % count_];
          is_same_object(each.parameter, parameter))
        return each;
    no_gradient_was_taken_for_this_tensor();
  }

 public:
  template <class Y>
  constexpr gradients(const Y& y, const Model& model) {
    for_each_parameter(
        [&](const auto& p) { entries_[count_++] = {&p, gradient_of(y, p).trace_.node, false}; },
        model);
    trace_node* const loss = node_of(y);
    const gradient_reach reach(loss);
    bool any = false;
    for (int i = 0; i < count_; ++i)
      any = (entries_[i].is_reached = reach.includes(*entries_[i].value->b)) || any;
    loss->arena->root()->has_idle_loss |= !any;
  }

  template <expression Parameter>
  constexpr traced_for<Parameter> operator[](const Parameter& parameter) const {
    return ingot_at(parameter, 0);
  }

  /// For a caller that knows the parameter's position in the model, which saves the search.
  template <expression Parameter>
  constexpr traced_for<Parameter> ingot_at(const Parameter& parameter, int position) const {
    return traced_for<Parameter>(entry_for(&parameter, position).value);
  }

  /// If not, its gradient is zeros, and optimisers leave it alone.
  constexpr bool ingot_reaches(const expression auto& parameter, int position) const {
    return entry_for(&parameter, position).is_reached;
  }

 private:
  friend struct gradient_clipping;
};

template <class X>
concept scalar_operand = number<X> || shaped<X>;

struct gradient_clipping {
  template <class Model, class Limit>
  static constexpr auto apply(gradients<Model>& g, const Limit& limit) {
    // The model itself is not at hand, but its type says what each entry is.
    const auto for_each_entry = [&](auto fn) {
      auto* entry = g.entries_;
      for_each_leaf_type<Model>([&]<class Leaf>(std::type_identity<Leaf>) {
        if constexpr (is_trainable<Leaf>) fn(traced_for<Leaf>(entry->value), entry->value), ++entry;
      });
    };
    using T = element_t<[] {
      dtype widest = dtype::float32;
      for_each_leaf_type<Model>([&]<class Leaf>(std::type_identity<Leaf>) {
        if constexpr (is_trainable<Leaf>) widest = promoted(widest, element_type_of<Leaf>);
      });
      return widest;
    }()>;
    using scalar = traced<T, shape<>>;
    const auto sum_of_squares = [&](auto scaled) {
      trace_node* total = nullptr;
      for_each_entry([&](const auto& value, trace_node*) {
        const auto each = scaled(cast<T>(value));
        const scalar squares = sum(each * each);
        total = node_of(total ? scalar(total) + squares : squares);
      });
      if (!total) fail("ingot::clip_grad_norm: the model has no trainable tensor");
      return scalar(total);
    };
    const auto shrink = shrinking_factor(sum_of_squares([](const auto& x) { return x; }));
    const auto root = sqrt(sum_of_squares([&](const auto& x) { return x * shrink; }));
    const auto factor = clamp(limit * shrink / (root + 1e-6 * shrink), 0, 1);
    for_each_entry([&]<class X>(const X& value, trace_node*& held) {
      held = cast<dtype_of<X>>(value * factor).trace_.node;
    });
    return cast<float>(root / shrink);
  }
};

}  // namespace detail

inline namespace INGOT_DETAIL_ABI {

/// The gradient of a rank-0 `y` with respect to a tensor, or a tuple of them for several. For a
/// model, an object `g` that gives `g[model.layer.weight]`.
template <expression Y, class X, class... More>
constexpr auto grad(const Y& y, const X& x, const More&... more) {
  if constexpr (sizeof...(More) > 0) return std::tuple{grad(y, x), grad(y, more)...};
  else if constexpr (!detail::is_differentiable<Y>() || !detail::is_valid_argument<X>())
    return detail::mistake{};
  else if constexpr (expression<X>) return detail::gradient_of(y, x);
  else return detail::gradients<X>(y, x);
}

/// Scales the gradients of a model so that their joint 2-norm is at most `limit`, and returns what
/// it was before.
template <class Model, detail::scalar_operand Limit>
constexpr auto clip_grad_norm(detail::gradients<Model>& g, const Limit& limit) {
  return detail::gradient_clipping::apply(g, limit);
}

template <detail::scalar_operand Limit>
constexpr auto clip_grad_norm(detail::mistake g, const Limit&) {
  return g;
}

}  // namespace INGOT_DETAIL_ABI
}  // namespace ingot
