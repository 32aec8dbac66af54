// A pole that is hinged on a cart, and upright at an angle of 0. Its units are SI.
#pragma once

#include <ingot/ingot.hpp>

namespace models::cart_pole {

using namespace ingot;

inline constexpr double cart = 1, pole = 0.1, length = 0.5, gravity = 9.81, dt = 0.02;

/// The state is the cart's position, the pole's angle, and their rates.
constexpr auto rates(const auto& x, const auto& force) {
  const auto s = sin(x[1]);
  const auto c = cos(x[1]);
  const auto push = (force + pole * length * x[3] * x[3] * s) / (cart + pole);
  const auto turn = (gravity * s - c * push) / (length * (4.0 / 3 - pole * c * c / (cart + pole)));
  return stack<0>(x[2], x[3], push - pole * length * turn * c / (cart + pole), turn);
}

/// The state after `dt`, by the classical Runge-Kutta method.
constexpr auto rk4(const auto& x, const auto& force) {
  const auto k1 = rates(x, force);
  const auto k2 = rates(x + dt / 2 * k1, force);
  const auto k3 = rates(x + dt / 2 * k2, force);
  const auto k4 = rates(x + dt * k3, force);
  return x + dt / 6 * (k1 + 2 * k2 + 2 * k3 + k4);
}

}  // namespace models::cart_pole
