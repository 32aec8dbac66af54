// Optimisers, with PyTorch's formulas. Their settings are tensors, so they can change between
// steps.
#pragma once

#include <ingot/function/grad.hpp>
#include <ingot/nn/state.hpp>

namespace ingot {
namespace detail {

template <class Model>
inline constexpr i64 parameter_count = [] {
  i64 count = 0;
  for_each_leaf_type<Model>(
      [&]<class Leaf>(std::type_identity<Leaf>) { count += is_trainable<Leaf>; });
  return count;
}();

template <class Model>
struct adam_extras {
  /// For each parameter, the steps in which it got no gradient. Its bias corrections leave them
  /// out.
  seldom_used<i64, parameter_count<Model>> missed_steps;
  state_for<unrounded_average, Model> exp_avg, exp_avg_sq;
};

}  // namespace detail

namespace detail::inline INGOT_DETAIL_ABI {

template <class Model>
constexpr Model zeroed() {
  static_assert(!expression<Model>,
                "ingot::optim: the model must be a struct or an array; put a lone tensor in one");
  Model model{};
  for_each_parameter([](auto& p) { p = 0; }, model);
  return model;
}

/// `step` takes a loss, or the result of `grad`.
template <class Model, class X>
constexpr auto gradients_for(const Model& model, const X& given) {
  if constexpr (expression<X>) return grad(given, model);
  else return given;
}

/// Gives parameters their new values, and notes the step, so that one which nothing uses is found.
class step_of_optimiser {
  u64 bit_ = 0;

 public:
  template <class Parameter>
  constexpr void assign(Parameter& p, const auto& value) {
    p = value;
    u64& steps = node_of(p)->arena->root()->steps;
    if (!bit_) bit_ = ~steps & (steps + 1);
    steps |= bit_, node_of(p)->value = static_cast<i64>(bit_);
  }
};

template <std::size_t... I>
constexpr std::array<operation, sizeof...(I)> selections(std::index_sequence<I...>) {
  return {operation{origin::apply,
                    static_cast<int>(form::select),
                    dtype::float32,
                    &extents_of<shape<1>>,
                    {0, I}}...};
}
template <i64 Size>
inline constexpr auto selection_of = selections(std::make_index_sequence<Size>{});

/// As `select<0, I>`, for an index that is not a template argument.
template <class X>
constexpr auto element_at(const X& row, int index) {
  return squeeze_op<0>{}(traced<float, shape<1>>(
      record(selection_of<X::size()>[static_cast<std::size_t>(index)], node_of(row))));
}

/// `decayed` is applied to each parameter before its update.
template <class Optimiser, class Model, class X>
constexpr void adam_step(Optimiser& opt, Model& model, const X& given, const auto& decayed) {
  if constexpr (const auto g = gradients_for(model, given); !is_mistake<decltype(g)>) {
    auto& extras = opt.per_parameter;
    // The user may have set `steps` back, to start again.
    auto missed = minimum(current(extras.missed_steps), current(opt.steps));
    int position = 0;
    for_each_parameter(
        [&](const auto& p) {
          if (!g.ingot_reaches(p, position)) missed += positions_along<0>(missed) == position;
          ++position;
        },
        model);
    extras.missed_steps = missed, opt.steps = current(opt.steps) + 1;

    const auto beta1 = current(opt.beta1), beta2 = current(opt.beta2);
    const auto rest1 = 1 - beta1, rest2 = 1 - beta2;
    // As 1 - pow(0.999, t), a bias correction would keep few digits over the first steps.
    const auto t = cast<float>(maximum(current(opt.steps) - missed, 1));
    const auto rates = contiguous(-current(opt.lr) / expm1(t * log(beta1)));
    const auto scales = contiguous(rsqrt(-expm1(t * log(beta2))));
    step_of_optimiser step;
    position = 0;
    for_each_parameter(
        [&](auto& p, auto& first, auto& second, auto& wide_first, auto& wide_second) {
          const int own = position++;
          if (!g.ingot_reaches(p, own)) return;
          const average mean{first, wide_first}, square{second, wide_second};
          const auto dp = in_full_precision(g.ingot_at(p, own));
          const auto m = beta1 * mean.read() + rest1 * dp;
          const auto v = beta2 * square.read() + rest2 * dp * dp;
          const auto direction = m / (sqrt(v) * element_at(scales, own) + opt.eps);
          step.assign(p,
                      decayed(in_full_precision(current(p))) - element_at(rates, own) * direction);
          mean.write(m), square.write(v);
        },
        model, opt.exp_avg, opt.exp_avg_sq, extras.exp_avg, extras.exp_avg_sq);
  }
}

template <class Optimiser, class Model, class X>
constexpr void sgd_step(Optimiser& opt, Model& model, const X& given) {
  if constexpr (const auto g = gradients_for(model, given); !is_mistake<decltype(g)>) {
    const auto momentum = current(opt.momentum);
    const auto is_plain = momentum == 0;
    step_of_optimiser step;
    int position = 0;
    for_each_parameter(
        [&](auto& p, auto& buffer, auto& unrounded) {
          const int own = position++;
          if (!g.ingot_reaches(p, own)) return;
          const average velocity{buffer, unrounded};
          const auto dp = in_full_precision(g.ingot_at(p, own)), before = velocity.read();
          const auto direction = where(is_plain, dp, momentum * before + dp);
          step.assign(p, in_full_precision(current(p)) - current(opt.lr) * direction);
          velocity.write(where(is_plain, before, direction));
        },
        model, opt.momentum_buffer, opt.per_parameter);
  }
}

}  // namespace detail::inline INGOT_DETAIL_ABI

namespace optim {

/// Stochastic gradient descent, with momentum.
template <class Model>
struct sgd {
  tensor<float> lr = 1e-3F;
  tensor<float> momentum = 0.F;
  Model momentum_buffer = detail::zeroed<Model>();
  detail::state_for<detail::unrounded_average, Model> per_parameter{};

  /// Inside a body, updates the model from a loss or from `grad(loss, model)`.
  template <class LossOrGradients>
  constexpr void step(Model& model, const LossOrGradients& given) {
    detail::sgd_step(*this, model, given);
  }
};

/// Adam.
template <class Model>
struct adam {
  tensor<float> lr = 1e-3F;
  tensor<float> beta1 = 0.9F, beta2 = 0.999F;
  tensor<float> eps = 1e-8F;
  tensor<std::int64_t> steps = 0;
  Model exp_avg = detail::zeroed<Model>(), exp_avg_sq = detail::zeroed<Model>();
  detail::adam_extras<Model> per_parameter{};

  /// Inside a body, updates the model from a loss or from `grad(loss, model)`.
  template <class LossOrGradients>
  constexpr void step(Model& model, const LossOrGradients& given) {
    detail::adam_step(*this, model, given, [](const auto& p) { return p; });
  }
};

/// Adam with decoupled weight decay.
template <class Model>
struct adamw {
  tensor<float> lr = 1e-3F;
  tensor<float> beta1 = 0.9F, beta2 = 0.999F;
  tensor<float> eps = 1e-8F;
  tensor<float> weight_decay = 1e-2F;
  tensor<std::int64_t> steps = 0;
  Model exp_avg = detail::zeroed<Model>(), exp_avg_sq = detail::zeroed<Model>();
  detail::adam_extras<Model> per_parameter{};

  /// Inside a body, updates the model from a loss or from `grad(loss, model)`.
  template <class LossOrGradients>
  constexpr void step(Model& model, const LossOrGradients& given) {
    const auto kept = 1 - detail::current(lr) * weight_decay;
    detail::adam_step(*this, model, given, [&](const auto& p) { return p * kept; });
  }
};

}  // namespace optim
}  // namespace ingot
