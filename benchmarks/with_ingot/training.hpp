// A step of Adam, whose output is the loss before the step.
#pragma once

#include <memory>

#include "support.hpp"

namespace bench {

inline constexpr function train_step = [](auto& model, auto& opt, const auto& x,
                                          const auto& labels) {
  const auto loss = cross_entropy(model(x), labels);
  opt.step(model, loss);
  return loss;
};

template <class Model>
job training(buffers& memory, auto one_step, auto x, auto labels) {
  struct state {
    Model model;
    optim::adam<Model> opt;
  };
  view<float> loss(memory.output(1));
  const state first{read<Model>(memory), {}};
  const auto now = std::make_shared<state>(first);
  auto step = prepare(one_step, now->model, now->opt, x, labels);
  job work = repeat([=]() mutable { step.into(loss, now->model, now->opt, x, labels); });
  // Thousands of steps on one batch would leave denormal gradients and moments.
  work.restart = [=] { *now = first; };
  return work;
}

/// Of a classifier.
template <class Model, int Batch, int... Extents>
job train(buffers& memory) {
  struct targets {
    tensor<std::int64_t, Batch> labels;
  };
  return training<Model>(memory, train_step, input<Batch, Extents...>(memory, "x"),
                         read<targets>(memory).labels);
}

}  // namespace bench
