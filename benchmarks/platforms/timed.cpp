// For each count that it reads, makes so many calls, and prints the sum of the squares of the
// result. The workload is matmul 256, or with -DMOBILENET MobileNetV2 on one picture.
#include <cstdio>
#include <iostream>
#include <ingot/ingot.hpp>

#include "../../examples/models/mobilenet_v2.hpp"

using namespace ingot;

namespace {

template <class Tensor>
Tensor filled() {
  Tensor x;
  for (std::int64_t i = 0; i < x.size(); ++i)
    x.data()[i] = static_cast<float>(i * 37 % 101) / 50 - 1;
  return x;
}

void serve(auto& f, const auto&... x) {
  auto y = f(x...);
  for (int calls = 0; std::cin >> calls;) {
    while (calls-- > 0) f.into(y, x...);
    double squares = 0;
    for (std::int64_t i = 0; i < y.size(); ++i) squares += double{y.data()[i]} * y.data()[i];
    std::printf("%s %.9g\n", std::string(cpu_isa()).c_str(), squares), std::fflush(stdout);
  }
}

}  // namespace

int main() try {
#ifdef MOBILENET
  models::mobilenet_v2 model;
  nn::init(model, /*seed=*/0);
  const auto x = filled<tensor<float, 1, 3, 224, 224>>();
  auto net = freeze(model, x);
  serve(net, x);
#else
  constexpr function multiply = [](const auto& l, const auto& r) { return matmul(l, r); };
  const auto a = filled<tensor<float, 256, 256>>(), b = a;
  auto product = prepare(multiply, a, b);
  serve(product, a, b);
#endif
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
