// Normalisations and losses in float, at extreme inputs and with labels that are out of range.
#include "support/guarded.hpp"

using namespace ingot;
using namespace support;

namespace {

constexpr function entropy = [](const auto& x, const auto& labels) {
  return cross_entropy(x, labels);
};

}  // namespace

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
