// The derivatives and rollouts of a cart-pole, in double, written the obvious way.
#include <memory>

#include "../../examples/models/cart_pole.hpp"
#include "support.hpp"

namespace bench {
namespace {

using models::cart_pole::rk4;

constexpr auto cost_of(const auto& start, const auto& forces) {
  const auto step = [](const auto& x, const auto& force) {
    const auto next = rk4(x, force);
    return std::tuple{next, sum(next * next) + 0.01 * force * force};
  };
  return sum(std::get<1>(scan(step, start, forces)));
}

/// The output is the elements of each result in turn.
template <class State, class Forces>
job of_state_and_forces(buffers& memory, const auto& fn) {
  State x;
  Forces u;
  memory.read("x", std::as_writable_bytes(std::span(x.data(), x.size())));
  memory.read("u", std::as_writable_bytes(std::span(u.data(), u.size())));
  auto compiled = prepare(fn, x, u);
  const auto results = std::make_shared<decltype(compiled(x, u))>();
  job work = repeat([=, &out = *results]() mutable { compiled.into(out, x, u); });
  work.publish = [results, &memory] {
    std::vector<double> all;
    std::apply(
        [&](const auto&... y) { (all.insert(all.end(), y.data(), y.data() + y.size()), ...); },
        *results);
    std::ranges::copy(all, memory.output(all.size()));
  };
  work.publish();  // which makes the output
  return work;
}

job step_jacobian(buffers& memory) {
  constexpr function fn = [](const auto& x, const auto& u) { return jacobian(rk4(x, u), x, u); };
  return of_state_and_forces<tensor<double, 4>, tensor<double>>(memory, fn);
}

job rollout_gradient(buffers& memory) {
  constexpr function fn = [](const auto& x, const auto& u) {
    return std::tuple{grad(cost_of(x, u), u)};
  };
  return of_state_and_forces<tensor<double, 4>, tensor<double, 50>>(memory, fn);
}

job many_rollouts(buffers& memory) {
  constexpr function fn = [](const auto& x, const auto& u) {
    return std::tuple{
        vmap([](const auto& start, const auto& forces) { return cost_of(start, forces); }, x, u)};
  };
  return of_state_and_forces<tensor<double, 1024, 4>, tensor<double, 1024, 50>>(memory, fn);
}

const entries all(
    {
        {"cart-pole step's jacobian", "ingot", step_jacobian},
        {"cart-pole rollout's gradient", "ingot", rollout_gradient},
        {"cart-pole, 1024 rollouts", "ingot", many_rollouts},
    },
    describe_ingot());

}  // namespace
}  // namespace bench
