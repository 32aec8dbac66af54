// What docs/opencl.md takes for granted.
constexpr function f = [](const auto& x) { return relu(x); };
nn::linear<2, 2> model;
tensor<float, 2> x;
tensor<float, 1, 32, 56, 56> features;
cl_mem memory;
cl_command_queue queue;
