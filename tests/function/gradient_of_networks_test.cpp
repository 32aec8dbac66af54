// The gradients of products, normalisations, losses and gradients, against central differences.
#include "support/gradients.hpp"

using namespace ingot;
using namespace support;

namespace {

using grid = tensor<double, 2, 3>;
using line = tensor<double, 3>;

}  // namespace

// Ops are summed into few results, since each result costs kernels of its own.

TEST_CASE("products have gradients, with batches and with vectors") {
  check_gradients(
      [](const auto& a, const auto& b) {
        const auto v = select<0, 0>(b);
        return std::tuple{linear(a, b, matmul(b, v)) * 0.1};
      },
      smooth_sample<tensor<double, 2, 4, 3>>(-1), smooth_sample<tensor<double, 5, 3>>(-1));
}

TEST_CASE("normalisations and losses have gradients") {
  check_gradients(
      [](const auto& a, const auto& b) {
        return std::tuple{
            softmax(a) + log_softmax<0>(a) + layer_norm(a, b, b),
            cross_entropy(a, tensor<i64, 4>{2, -100, 0, 2}) + mse_loss(select<0, 1>(a), b)};
      },
      smooth_sample<tensor<double, 4, 3>>(-1), smooth_sample<line>(-1));
}

TEST_CASE("gradients follow run-time dims") {
  constexpr auto body = [](const auto& a, const auto& b) {
    return std::tuple{
        concat<0>(slice<0, 1, none, 2>(flatten(a * b)), mean<0>(a), matmul(a, b) * 0.1)};
  };
  for (const int n : {1, 4, 19})
    check_gradients(body, smooth_sample<matrix<double>>(-1, rows(3), cols(n)),
                    smooth_sample<tensor<double, cols>>(-1, cols(n)));
}

TEST_CASE("gradients have gradients") {
  check_gradients(
      [](const auto& a, const auto& b) {
        const auto y = softmax(tanh(a * b)) / (2 + sin(b)) + prod<0>(a) + max(a) * flip<0>(b);
        return std::tuple{grad(sum(y * y), a) * 0.1};
      },
      smooth_sample<grid>(-1), smooth_sample<line>(-1));
}
