// The gradients of the pointwise, movement and reduction ops, against central differences.
#include "support/gradients.hpp"

using namespace ingot;
using namespace support;

namespace {

using grid = tensor<double, 2, 3>;
using line = tensor<double, 3>;

}  // namespace

// Ops are summed into few results, since each result costs kernels of its own.

TEST_CASE("arithmetic has gradients, summed over what was broadcast") {
  check_gradients(
      [](const auto& a, const auto& b) {
        return std::tuple{a * b - a / b + (-b) + abs(a) + remainder(a, b) + floor(a) + ceil(a) +
                          round(a) + floor_div(a, b) + maximum(a, b) + 2 * minimum(a, b) +
                          clamp(a, -abs(b), 1) + where(a < b, a * 3, b) + contiguous(a)};
      },
      smooth_sample<grid>(-1), smooth_sample<line>(-1));
}

TEST_CASE("math functions and activations have gradients") {
  check_gradients(
      [](const auto& a, const auto& b) {
        return std::tuple{
            exp(a) - expm1(b) + log(b) + log1p(b) + sqrt(b) - rsqrt(b) + sin(a) + cos(b) + tanh(a) +
                erf(a),
            pow(b, a) - pow(a, 2) - pow(2, b) + relu(a) + sigmoid(a) - silu(a) + gelu(a)};
      },
      smooth_sample<line>(-1), smooth_sample<line>(1));
}

TEST_CASE("movement has gradients") {
  check_gradients(
      [](const auto& a, const auto& b) {
        return std::tuple{
            flatten(permute<2, 0, 1>(a)) * flatten(expand<4, 2, 3>(b)) + reshape<24>(flip<0, 2>(a)),
            concat<1>(slice<1, -1, none, -2>(select<1, 1>(a)),
                      pad<1, 2, -1>(b, select<0, 0>(flatten(a))))};
      },
      smooth_sample<tensor<double, 2, 3, 4>>(-1), smooth_sample<grid>(-1));
}

TEST_CASE("indexing has gradients, which add up where an index repeats") {
  check_gradients(
      [](const auto& a, const auto& b) {
        return std::tuple{index_select<1>(a, tensor<i64, 4>{2, 0, 2, 2}) *
                          gather<1>(b, tensor<i64, 1, 4>{{1, 1, 0, 2}})};
      },
      smooth_sample<grid>(-1), smooth_sample<grid>(-1));
}

TEST_CASE("reductions have gradients") {
  check_gradients(
      [](const auto& a, const auto& b) {
        return std::tuple{sum<0>(a) * mean(b) + max<0>(a) - min(b) + prod<0>(a) + var<0>(b)};
      },
      smooth_sample<grid>(-1), smooth_sample<grid>(-1));
}
