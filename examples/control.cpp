// Swings up a cart-pole by iLQR, and draws the trajectory: control [FILE.svg]
#include <cmath>
#include <cstdio>
#include <ingot/ingot.hpp>

#include "models/cart_pole.hpp"

using namespace ingot;
using models::cart_pole::rk4;

namespace {

constexpr int steps = 100;

struct plan {
  tensor<double, steps, 4> states;  ///< Each as its step finds it.
  tensor<double, steps, 1> forces;
  tensor<double> cost;
};

/// Zero when the pole stands still over the origin.
constexpr auto state_cost(const auto& x) { return sum(x * x * tensor<double, 4>{1, 1, 0.1, 0.1}); }
constexpr auto step_cost(const auto& x, const auto& u) {
  return 0.1 * state_cost(x) + 0.005 * sum(u * u);
}
constexpr auto final_cost(const auto& x) { return 100 * state_cost(x); }

/// From the last step to the first: the best change of each force, and its gain on the state.
constexpr auto backward_pass(const plan& old) {
  const auto step = [](const auto& value, const auto& now) {
    const auto& [slope, curvature] = value;
    const auto& [x, u] = now;
    const auto [a, b] = jacobian(rk4(x, u[0]), x, u);
    const auto cost = step_cost(x, u);
    const auto q_x = grad(cost, x) + matmul(slope, a);
    const auto q_u = grad(cost, u) + matmul(slope, b);
    const auto q_xx = hessian(cost, x) + matmul(transpose(a), matmul(curvature, a));
    const auto q_uu = hessian(cost, u) + matmul(transpose(b), matmul(curvature, b));
    const auto q_ux = matmul(transpose(b), matmul(curvature, a));
    const auto change = -solve(q_uu, q_u);
    const auto gain = -solve(q_uu, q_ux);
    const auto next = q_xx + matmul(transpose(q_ux), gain);
    return std::tuple{std::tuple{q_x + matmul(change, q_ux), (next + transpose(next)) / 2},
                      std::tuple{change, gain}};
  };
  const auto end = rk4(old.states[-1], old.forces[-1][0]);
  const auto cost = final_cost(end);
  return std::get<1>(scan<{.reverse = true}>(step, std::tuple{grad(cost, end), hessian(cost, end)},
                                             std::tuple{old.states, old.forces}));
}

/// Tries eight step sizes at once, and keeps the best plan.
constexpr function improve = [](plan& best) {
  const auto feedback = backward_pass(best);
  const auto roll_out = [&](const auto& size) {
    const auto step = [&](const auto& x, const auto& now) {
      const auto& [old_x, old_u, change, gain] = now;
      const auto u = old_u + size * change + matmul(gain, x - old_x);
      return std::tuple{rk4(x, u[0]), std::tuple{x, u, step_cost(x, u)}};
    };
    const auto [end, each] =
        scan(step, best.states[0], std::tuple_cat(std::tuple{best.states, best.forces}, feedback));
    const auto& [states, forces, costs] = each;
    return std::tuple{states, forces, sum(costs) + final_cost(end)};
  };
  const auto [states, forces, costs] =
      vmap(roll_out, tensor<double, 8>{1, 0.5, 0.25, 0.1, 0.03, 0.01, 0.001, 0});
  const auto winner = argmin<0>(where(costs == costs, costs, HUGE_VAL));
  best.states = states[winner], best.forces = forces[winner], best.cost = costs[winner];
};

/// The cart and its pole at every other step, darker as time goes on.
bool draw(const plan& best, const char* path) {
  std::FILE* const file = std::fopen(path, "w");
  if (file == nullptr) return false;
  std::fputs(R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="-3 -1.2 6 2.4" width="900">
<path d="M-3 0H3" stroke="gray" stroke-width="0.01"/>
)",
             file);
  for (int t = 1; t < steps; t += 2) {
    const double x = best.states(t, 0), angle = best.states(t, 1);
    std::fprintf(file,
                 "<path d=\"M%.3f 0h0.2h-0.1l%.3f %.3f\" fill=\"none\" stroke=\"navy\" "
                 "stroke-width=\"0.02\" opacity=\"%.2f\"/>\n",
                 x - 0.1, std::sin(angle), -std::cos(angle), 0.1 + 0.9 * t / steps);
  }
  std::fputs("</svg>\n", file);
  return std::fclose(file) == 0;
}

}  // namespace

int main(int argc, char** argv) {
  static plan best;
  for (int t = 0; t < steps; ++t) best.states(t, 1) = std::acos(-1.0);  // It hangs, at rest.

  auto iterate = prepare(improve, best);
  int iterations = 0;
  for (double before = HUGE_VAL; iterations < 200; before = best.cost()) {
    iterate(best), ++iterations;  // allocates nothing
    if (best.cost() > before * (1 - 1e-6)) break;
  }
  std::printf("%d iterations, cost %.2f, last angle %.3f, last position %.3f\n", iterations,
              best.cost(), best.states(steps - 1, 1), best.states(steps - 1, 0));

  const char* const path = argc > 1 ? argv[1] : "control.svg";
  if (!draw(best, path)) return std::perror(path), 1;
}
