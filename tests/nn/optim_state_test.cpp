// What optimisers keep: for narrow parameters, for those without a gradient, and in a checkpoint.
#include <ingot/ingot.hpp>
#include <ingot/io.hpp>

#include "support/compare.hpp"
#include "support/folder.hpp"

using namespace ingot;
using namespace support;

namespace {

template <class T>
struct weights {
  tensor<T, 2> early, late;
};

template <class T>
weights<T> at_one() {
  return {{1, 1}, {1, 1}};
}

/// The gradient is `slope`, for `early` alone or for both.
constexpr function step_early = [](auto& model, auto& opt, const auto& slope) {
  opt.step(model, sum((model.early + detach(model.late)) * slope));
};
constexpr function step_both = [](auto& model, auto& opt, const auto& slope) {
  opt.step(model, sum((model.early + model.late) * slope));
};

}  // namespace

// With a constant gradient, each step of Adam moves a weight by the rate.
TEST_CASE_TEMPLATE("Adam takes 16-bit gradients whose squares do not fit", T, half, bfloat16) {
  auto model = at_one<T>();
  optim::adam<weights<T>> opt{.lr = 0x1p-6F};
  for (int i = 0; i < 32; ++i) step_both(model, opt, tensor<T, 2>{30000, -1e-4});
  CHECK(holds(model.early, {0.5, 1.5}, 1e-3));
}

TEST_CASE("a parameter with no gradient does not decay, and starts afresh when it gets one") {
  auto model = at_one<float>();
  optim::adamw<weights<float>> opt{.lr = 0.01F, .weight_decay = 0.5F};
  const tensor<float, 2> slope{3, 0};
  for (int i = 0; i < 20; ++i) step_early(model, opt, slope);
  CHECK(holds(model.late, {1, 1}));
  CHECK(holds(select<0, 1>(model.early), {std::pow(0.995, 20)}, 1e-6));  // Its gradient is 0.
  step_both(model, opt, slope);
  CHECK(holds(model.late, {0.995 - 0.01, 0.995}, 1e-6));
}

TEST_CASE("momentum does not move a parameter with no gradient") {
  auto model = at_one<float>();
  optim::sgd<weights<float>> opt{.lr = 0.25F, .momentum = 0.5F};
  const tensor<float, 2> slope{1, 2};
  step_both(model, opt, slope), step_early(model, opt, slope);
  CHECK(holds(model.early, {0.375, -0.25}));
  CHECK(holds(model.late, {0.75, 0.5}));
}

TEST_CASE("SGD with no momentum forgets a NaN") {
  auto model = at_one<float>();
  optim::sgd<weights<float>> opt{.lr = 0.25F};
  step_both(model, opt, tensor<float, 2>{qnan, inf});
  model = at_one<float>();
  step_both(model, opt, tensor<float, 2>{1, 2});
  CHECK(holds(model.early, {0.75, 0.5}));
}

TEST_CASE("clip_grad_norm takes gradients whose squares do not fit") {
  constexpr function clipped = [](const auto& model, const auto& slope) {
    auto g = grad(sum(model.early * slope), model);
    const auto norm = clip_grad_norm(g, 1);
    return std::pair{norm, g[model.early]};
  };
  const auto [norm, scaled] = clipped(at_one<float>(), tensor<float, 2>{3e30, 4e30});
  CHECK(holds(norm, {5e30}, 1e-6));
  CHECK(holds(scaled, {0.6, 0.8}, 1e-6));
}

TEST_CASE("a checkpoint restores all of the state, and what it lacks becomes zero") {
  const scratch_folder folder;
  using adam = optim::adam<weights<half>>;
  const tensor<half, 2> slope{30000, -1e-4};
  auto model = at_one<half>();
  adam opt{.lr = 0x1p-6F}, resumed;
  save(opt, folder / "fresh.safetensors");
  for (int i = 0; i < 8; ++i) step_early(model, opt, slope);
  save(opt, folder / "used.safetensors");

  load(resumed, folder / "used.safetensors");
  step_both(model, resumed, slope);
  CHECK(holds(model.early, {1 - 9 / 64.0, 1 + 9 / 64.0}));
  CHECK(holds(model.late, {1 - 1 / 64.0, 1 + 1 / 64.0}));

  load(resumed, folder / "fresh.safetensors");
  for_each_tensor([](std::string_view, const auto& x) { CHECK(item(all(x == 0))); },
                  resumed.per_parameter);
}

TEST_CASE("Adam starts again from a step count of zero, whatever steps were missed") {
  const tensor<float, 2> slope{3, -2};
  auto model = at_one<float>();
  optim::adam<weights<float>> opt{.lr = 0.125F};
  for (int i = 0; i < 3; ++i) step_early(model, opt, slope);
  opt.steps = 0, opt.exp_avg = {}, opt.exp_avg_sq = {};
  for (int i = 0; i < 5; ++i) step_both(model, opt, slope);
  CHECK(holds(model.late, {1 - 5 / 8.0, 1 + 5 / 8.0}, 1e-5));
}

TEST_CASE("a narrow parameter with a run-time dim trains once its averages have a size") {
  static constexpr auto length = dim<"length", 8>;
  struct model_type {
    tensor<half, length> w;
  };
  constexpr function step = [](auto& model, auto& opt) { opt.step(model, sum(model.w)); };
  model_type model{tensor<half, length>(length(3))};
  optim::sgd<model_type> opt{.lr = 0.5F, .momentum_buffer = model};
  for_each_tensor([](std::string_view, auto& x) { x.resize(length(3)); }, opt.per_parameter);
  step(model, opt);
  CHECK(holds(model.w, {-0.5, -0.5, -0.5}));
}
