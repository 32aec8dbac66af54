// What docs/precision.md takes for granted.
mlp model;
tensor<float, 1, 784> x;
constexpr function run = [](const auto& model, const auto& x) { return model(x); };
