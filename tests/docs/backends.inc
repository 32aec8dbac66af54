// What docs/backends.md takes for granted.
constexpr function f = [](const auto& x) { return exp(x); };
nn::linear<2, 2> model;
tensor<float, 2> x;
