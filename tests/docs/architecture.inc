// What docs/architecture.md takes for granted.
tensor<float, 64, 784> x;
tensor<float, 128, 784> w;
tensor<float, 128> b;
