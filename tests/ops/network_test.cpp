// Activations, normalisations and losses, against their formulas and at extreme inputs.
#include "support/guarded.hpp"

using namespace ingot;
using namespace support;

namespace {

constexpr function entropy = [](const auto& x, const auto& labels) {
  return cross_entropy(x, labels);
};

}  // namespace

TEST_CASE_TEMPLATE("activations follow their formulas, far from zero too", T, float, double, half) {
  constexpr function f = [](const auto& v) { return std::tuple{sigmoid(v), silu(v), gelu(v)}; };
  const tensor<T, 11> x{-inf, -1000, -20, -1.5, -0.01, 0, 0.3, 4, 100, 1000, qnan};
  const double tolerance = sizeof(T) == 8 ? 1e-15 : sizeof(T) == 4 ? 3e-7 : 5e-4;
  const ref::array a = read(x), logistic = 1 / (1 + ref::map(a * -1, std::exp));
  const auto got = guarded(f, x);
  CHECK(agrees(got[0], logistic, tolerance));
  CHECK(agrees(got[1], a * logistic, tolerance));
  CHECK(agrees(got[2], a * 0.5 * ref::map(a / -std::sqrt(2.0), std::erfc), tolerance));
}

TEST_CASE("softmax is safe for large, masked and missing values") {
  constexpr function f = [](const auto& x) { return std::tuple{softmax(x), log_softmax(x)}; };
  const auto got = guarded(
      f,
      tensor<double, 6, 2>{{1000, 1000}, {-inf, 0}, {-2000, 0}, {-inf, -inf}, {inf, 0}, {0, qnan}});
  const double ln = std::log(0.5);
  CHECK(holds(got[0], {0.5, 0.5, 0, 1, 0, 1, qnan, qnan, qnan, qnan, qnan, qnan}));
  CHECK(holds(got[1], {ln, ln, -inf, 0, -2000, 0, qnan, qnan, qnan, qnan, qnan, qnan}, 1e-15));
}

TEST_CASE("softmax takes any axis, even one of size 1 or 0") {
  const auto x = sample<tensor<float, 3, 4, 1>>();
  CHECK(agrees(softmax<1>(x) + log_softmax<0>(x) + softmax(x),
               ref::softmax(read(x), 1) + ref::log_softmax(read(x), 0) + 1, 1e-6));
  CHECK(agrees(softmax(tensor<float, 2, 0>()), {{2, 0}, {}}));
}

TEST_CASE("layer_norm normalises the axes that its weight has") {
  const auto x = sample<tensor<float, 2, 3, 4>>();
  const auto weight = sample<tensor<float, 3, 4>>(), bias = sample<tensor<float, 3, 4>>();
  const ref::array both =
      ref::reshape(ref::layer_norm(ref::reshape(read(x), {2, 12}), 1, 0.5), {2, 3, 4});
  CHECK(agrees(layer_norm(x, weight, bias, 0.5), both * read(weight) + read(bias), 1e-6));
}

TEST_CASE("layer_norm survives a constant row and a large mean") {
  const tensor<float, 2, 4> x{{5, 5, 5, 5}, {10001, 10002, 10003, 10004}};
  CHECK(agrees(layer_norm(x), ref::layer_norm(read(x), 1), 1e-6));
}

TEST_CASE("cross_entropy averages over the labels that are not -100") {
  const auto x = sample<tensor<float, rows, 19>>(rows(5));
  auto labels = sample_ids<tensor<i64, rows>>(19, rows(5));
  const ref::array each =
      ref::gather(ref::log_softmax(read(x), 1), 1, ref::reshape(read(labels), {5, 1})) * -1;
  CHECK(agrees(entropy(x, std::as_const(labels)), ref::sum(each) / 5, 1e-6));
  labels(4) = -100;
  CHECK(agrees(entropy(x, std::as_const(labels)), ref::sum(ref::window(each, 0, 0, 4)) / 4, 1e-6));
  labels = -100;
  CHECK(agrees(entropy(x, std::as_const(labels)), qnan));

  for (const i64 bad : {i64{19}, i64{-1}, (i64{1} << 32) + 1}) {
    labels(2) = bad;
    CHECK(fails([&] { entropy(x, std::as_const(labels)); },
                {"cross_entropy", std::to_string(bad).c_str(), "19"}));
  }
}

TEST_CASE("cross_entropy has its classes along axis 1, or along the only axis") {
  const auto x = sample<tensor<float, 2, 3, 4>>();
  const auto labels = sample_ids<tensor<std::uint8_t, 2, 4>>(3);
  const ref::array each =
      ref::gather(ref::log_softmax(read(x), 1), 1, ref::reshape(read(labels), {2, 1, 4}));
  CHECK(agrees(entropy(x, labels), ref::sum(each) / -8, 1e-6));
  CHECK(agrees(entropy(tensor<float, 3>{-inf, 1000, 0}, tensor<i64>(2)), 1000));
}

TEST_CASE("mse_loss is the mean of the squared differences") {
  CHECK(agrees(mse_loss(tensor<float, 2, 2>{{1, 2}, {3, 4}}, tensor<float, 2, 2>{{0, 2}, {5, 1}}),
               3.5));
}
