// Optimisers, with PyTorch's formulas. Their settings are tensors, so they can change between
// steps.
#pragma once

#include <ingot/function/grad.hpp>

namespace ingot {
namespace detail::inline INGOT_DETAIL_ABI {

template <class Model>
constexpr Model zeroed() {
  static_assert(!expression<Model>,
                "ingot::optim: the model must be a struct or an array; put a lone tensor in one");
  Model model{};
  for_each_parameter([](auto& p) { p = 0; }, model);
  return model;
}

/// A member of a struct as a traced value, so that arithmetic on it compiles no eager code.
template <class X>
constexpr traced_for<X> current(const X& x) {
  return traced_for<X>(node_of(x));
}

/// `step` takes a loss, or the result of `grad`.
template <class Model, class X>
constexpr auto gradients_for(const Model& model, const X& given) {
  if constexpr (expression<X>) return grad(given, model);
  else return given;
}

/// `decay` multiplies each parameter before its update.
template <class Optimiser, class Model, class X>
constexpr void adam_step(Optimiser& opt, Model& model, const X& given, const auto& decay) {
  if constexpr (const auto g = gradients_for(model, given); !is_mistake<decltype(g)>) {
    opt.steps = current(opt.steps) + 1;
    const auto beta1 = current(opt.beta1), beta2 = current(opt.beta2);
    // In float, 1 - 0.999^t would keep few digits over the first steps.
    const auto correction = [&](const auto& beta) {
      return cast<float>(1 - pow(cast<double>(beta), current(opt.steps)));
    };
    const auto rate = opt.lr / correction(beta1), scale = rsqrt(correction(beta2));
    for_each_parameter(
        [&](auto& p, auto& m, auto& v) {
          m = beta1 * m + (1 - beta1) * g[p];
          v = beta2 * v + (1 - beta2) * (g[p] * g[p]);
          p = current(p) * decay - rate * (m / (sqrt(current(v)) * scale + opt.eps));
        },
        model, opt.exp_avg, opt.exp_avg_sq);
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

  /// Inside a body, updates the model from a loss or from `grad(loss, model)`.
  template <class LossOrGradients>
  constexpr void step(Model& model, const LossOrGradients& given) {
    if constexpr (const auto g = detail::gradients_for(model, given);
                  !detail::is_mistake<decltype(g)>)
      for_each_parameter(
          [&](auto& p, auto& velocity) {
            velocity = detail::current(momentum) * velocity + g[p];
            p = p - detail::current(lr) * velocity;
          },
          model, momentum_buffer);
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

  /// Inside a body, updates the model from a loss or from `grad(loss, model)`.
  template <class LossOrGradients>
  constexpr void step(Model& model, const LossOrGradients& given) {
    detail::adam_step(*this, model, given, 1);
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

  /// Inside a body, updates the model from a loss or from `grad(loss, model)`.
  template <class LossOrGradients>
  constexpr void step(Model& model, const LossOrGradients& given) {
    detail::adam_step(*this, model, given, 1 - detail::current(lr) * weight_decay);
  }
};

}  // namespace optim
}  // namespace ingot
