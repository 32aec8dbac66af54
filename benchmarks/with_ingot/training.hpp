// A step of Adam on a classifier, whose output is the loss before the step.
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

template <class Model, int Batch, int... Extents>
job train(buffers& memory) {
  struct state {
    Model model;
    optim::adam<Model> opt;
  };
  struct targets {
    tensor<std::int64_t, Batch> labels;
  };
  const auto x = input<Batch, Extents...>(memory, "x");
  const auto labels = read<targets>(memory).labels;
  view<float> loss(memory.output(1));
  const state first{read<Model>(memory), {}};
  const auto now = std::make_shared<state>(first);
  auto step = prepare(train_step, now->model, now->opt, x, labels);
  job work = repeat([=]() mutable { step.into(loss, now->model, now->opt, x, labels); });
  // Thousands of steps on one batch would leave denormal gradients and moments.
  work.restart = [=] { *now = first; };
  return work;
}

}  // namespace bench
