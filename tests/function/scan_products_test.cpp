// A step's products that read no carry run before the loop. The `eigen` backend leaves them inside.
#include <ingot/eigen.hpp>

#include "support/compare.hpp"

using namespace ingot;
using namespace support;

namespace {

constexpr auto n = dim<"n", 64>;

struct reader {
  nn::embedding<11, 17> table;
  nn::linear<17, 19> first;
  nn::linear<19, 21> second;
  nn::linear<21, 21> back;

  template <bool Reverse>
  constexpr auto read_all(const auto& ids) const {
    const auto step = [&](const auto& last, const auto& id) {
      const auto next = tanh(second(relu(first(table(id)))) + back(last));
      return std::tuple{next, next};
    };
    return std::get<1>(scan<{.reverse = Reverse}>(step, zeros<float, 2, 21>(), ids));
  }
};

constexpr function with_gradients = [](const reader& net, const auto& ids) {
  const auto y = net.read_all<true>(ids);
  const auto d = grad(sum(y * y), net.table.weight, net.first.weight, net.back.weight);
  return std::tuple_cat(std::tuple{y}, d);
};

tensor<std::int64_t, n, 2> tokens(int steps) {
  tensor<std::int64_t, n, 2> ids(n(steps));
  for (int i = 0; i < 2 * steps; ++i) ids.data()[i] = i * 7 % 11;
  return ids;
}

}  // namespace

TEST_CASE("products of a step's slices keep their values and gradients, for any number of steps") {
  reader net;
  nn::init(net, 1);
  auto fast = prepare(with_gradients, net, tokens(64));
  auto plain = prepare(eigen{}, with_gradients, net, tokens(64));
  for (const int steps : {0, 1, 9, 64}) {
    const auto [y, by_table, by_first, by_back] = fast(net, tokens(steps));
    const auto expected = plain(net, tokens(steps));
    CHECK(agrees(y, read(std::get<0>(expected)), 1e-5));
    CHECK(agrees(by_table, read(std::get<1>(expected)), 1e-4));
    CHECK(agrees(by_first, read(std::get<2>(expected)), 1e-4));
    CHECK(agrees(by_back, read(std::get<3>(expected)), 1e-4));
  }
  auto bad = tokens(9);
  bad(4, 1) = 11;
  CHECK(fails([&] { fast(net, bad); }, {"out of range"}));
}

TEST_CASE("the only product left in a step is the one that reads the carry") {
  constexpr function forward = [](const reader& net, const auto& ids) {
    return net.read_all<false>(ids);
  };
  const std::string text = explain(prepare(forward, reader{}, tokens(64)));
  const std::string step = text.substr(text.find("scan of kernel"));
  CHECK(step.find("21, 21]") != std::string::npos);
  CHECK(step.find("19]") == std::string::npos);
}
