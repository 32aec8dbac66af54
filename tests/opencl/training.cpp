// Models of `float`, and the C++ numbers beside them, need no `double` on the device.
#include <ingot/eigen.hpp>

#include "opencl/faults.hpp"
#include "opencl/support.hpp"

using namespace ingot;
using namespace support;

namespace {

using rows = tensor<float, 6, 4>;

struct line {
  nn::linear<4, 4> fc;
};

struct block {
  nn::linear<4, 4, {.bias = false}> fc;
  nn::batch_norm<4> across;
  nn::layer_norm<4> along;
};

template <class Model, template <class> class Optimiser>
struct trainee {
  Model model;
  Optimiser<Model> optimiser{.lr = 0.05F};
  generator rng{7};
};

constexpr auto error_of(const line& model, const auto& x) { return mse_loss(model.fc(x), x); }

/// Takes a few steps on the device, and on the `eigen` backend for the expected values.
template <class Trainee>
void check_training(const auto& step, const auto&... settings) {
  const auto x = sample<rows>();
  Trainee here, there;
  nn::init(here.model, 1), nn::init(there.model, 1);
  const ref::array at_first = read(here.model.fc.weight);
  auto on_host = prepare(eigen{}, step, here, x, settings...);
  auto on_device = prepare(opencl{}, step, there, x, settings...);
  for (int i = 0; i < 4; ++i)
    CHECK(agrees(on_device(there, x, settings...), read(on_host(here, x, settings...)), 2e-5));
  CHECK(agrees(there.model.fc.weight, read(here.model.fc.weight), 2e-5));
  CHECK(!agrees(there.model.fc.weight, at_first, 1e-3));
  if constexpr (requires { here.model.across; }) {
    CHECK(agrees(there.model.across.running_mean, read(here.model.across.running_mean), 2e-5));
    CHECK(agrees(there.model.across.running_var, read(here.model.across.running_var), 2e-5));
  }
}

constexpr function plain_step = [](auto& own, const auto& x) {
  const auto loss = error_of(own.model, x);
  own.optimiser.step(own.model, loss);
  return loss;
};

}  // namespace

TEST_CASE("a tensor of double works unless the driver hides that type") {
  constexpr function f = [](const auto& x) { return x + 1e-12; };
  const tensor<double, 2> x{1, 2};
  if (is_on_phone()) CHECK(fails([&] { prepare(opencl{}, f, x); }, {"computes in double"}));
  else CHECK(holds(prepare(opencl{}, f, x)(x), {1 + 1e-12, 2 + 1e-12}));
}

TEST_CASE("arithmetic among numbers is done in double, at each call") {
  constexpr auto n = dim<"n">;
  constexpr function f = [](auto& x, auto rate, auto step, const auto& narrow) {
    x *= (1 - pow(rate, step)) * 1e9;
    return std::tuple(x + 3.0 / size<0>(x), where(rate < 1, narrow, -narrow), narrow == rate / 4);
  };
  const tensor<half, 2> narrow{0.25, 0.5};
  tensor<float, n> x(n(1));
  auto net = prepare(opencl{}, f, x, 0.0, 0, narrow);
  // As a float, the first rate would be 1.
  for (const auto& [rate, size] : {std::pair(1 - 1e-9, 2), std::pair(2.0, 3)}) {
    x = tensor<float, n>(n(size)), x += 1;
    const auto [more, signs, equal] = net(x, rate, size, narrow);
    const double scale = (1 - std::pow(rate, size)) * 1e9;
    CHECK(x(0) == static_cast<float>(scale));
    CHECK(more(1) == x(0) + static_cast<float>(3.0 / size));
    CHECK(holds(signs, {rate < 1 ? 0.25 : -0.25, rate < 1 ? 0.5 : -0.5}));
    CHECK(equal(1) == (rate == 2));
  }
}

TEST_CASE("what follows from frozen numbers is worked out once") {
  constexpr function f = [](const auto& x, const auto& w, const auto& gain) {
    return x + w * cast<float>(sqrt(gain));
  };
  const tensor<float, 2> x{1, 2}, w{10, 20};
  auto net = prepare(opencl{}, f, x, frozen(w), frozen(tensor<double>(9.0)));
  CHECK(holds(net(x), {31, 62}));
  CHECK(mentions(explain(net), "frozen input 3 float32[]"));
}

TEST_SUITE_BEGIN("training");

TEST_CASE("adam") { check_training<trainee<line, optim::adam>>(plain_step); }
TEST_CASE("adamw") { check_training<trainee<line, optim::adamw>>(plain_step); }

TEST_CASE("sgd, through the norms, attention, and dropout by a number") {
  constexpr function step = [](auto& own, const auto& x, auto smoothing) {
    const auto h = own.model.along(own.model.across(own.model.fc(x), nn::training));
    const auto loss = mse_loss(dropout(attention(h, h, x), 0.25, own.rng), x * (1 - smoothing));
    own.optimiser.step(own.model, loss);
    return loss;
  };
  check_training<trainee<block, optim::sgd>>(step, 0.1);
}

TEST_CASE("dropout by an argument") {
  constexpr function step = [](auto& own, const auto& x, const auto& p) {
    const auto loss = error_of(own.model, dropout(x, p, own.rng));
    own.optimiser.step(own.model, loss);
    return loss;
  };
  SUBCASE("a tensor") { check_training<trainee<line, optim::sgd>>(step, tensor<float>(0.25F)); }
  SUBCASE("a double") { check_training<trainee<line, optim::sgd>>(step, 0.25); }
}

TEST_CASE("clip_grad_norm") {
  constexpr function step = [](auto& own, const auto& x, auto limit) {
    auto g = grad(error_of(own.model, x), own.model);
    const auto norm = clip_grad_norm(g, limit);
    own.optimiser.step(own.model, g);
    return norm;
  };
  check_training<trainee<line, optim::sgd>>(step, 0.5);
}

TEST_SUITE_END();
