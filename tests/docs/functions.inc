// What docs/functions.md takes for granted.
constexpr auto body = [](const auto& x) { return exp(x) * exp(x); };
constexpr function train_step = [](auto& model, auto& opt, const auto& x, const auto& labels) {
  const auto loss = cross_entropy(model(x), labels);
  opt.step(model, loss);
  return loss;
};
mlp model;
optim::sgd<mlp> opt;
tensor<float, 1, 784> x;
tensor<std::int64_t, 1> labels;
tensor<float> loss;
constexpr function run = [](const auto& model, const auto& x) { return model(x); };
