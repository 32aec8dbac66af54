// The cart-pole's peers: the C that CasADi generates, and Eigen arrays.
#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <memory>
#include <stdexcept>

#include "eigen.hpp"

namespace bench {
namespace {

std::vector<double> read(const buffers& memory, const std::string& name, std::size_t count) {
  std::vector<double> values(count);
  memory.read(name, std::as_writable_bytes(std::span(values)));
  return values;
}

/// `ratios/cart_pole.py` builds the library. Its function `f` takes x and u, and has one result.
job generated(buffers& memory, const std::string& name, std::size_t forces, std::size_t outputs) {
  using count = long long;
  void* const library = dlopen(memory.path(name).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw std::runtime_error("cannot load CasADi's " + name);
  const auto sizes =
      reinterpret_cast<int (*)(count*, count*, count*, count*)>(dlsym(library, "f_work"));
  const auto f = reinterpret_cast<int (*)(const double**, double**, count*, double*, int)>(
      dlsym(library, "f"));
  count arguments = 0, results = 0, integers = 0, reals = 0;
  sizes(&arguments, &results, &integers, &reals);

  const auto y = std::make_shared<std::vector<double>>(outputs);
  job work =
      repeat([f, y = y->data(), x = read(memory, "x", 4), u = read(memory, "u", forces),
              in = std::vector<const double*>(arguments), out = std::vector<double*>(results),
              iw = std::vector<count>(integers), w = std::vector<double>(reals)]() mutable {
        in[0] = x.data(), in[1] = u.data(), out[0] = y;
        f(in.data(), out.data(), iw.data(), w.data(), 0);
      });
  work.publish = [y, &memory] { std::ranges::copy(*y, memory.output(y->size())); };
  return work;
}

job step_jacobian(buffers& memory) { return generated(memory, "expanded.so", 1, 20); }
job expanded_gradient(buffers& memory) { return generated(memory, "expanded.so", 50, 50); }
job looped_gradient(buffers& memory) { return generated(memory, "looped.so", 50, 50); }

constexpr double cart = 1, pole = 0.1, length = 0.5, gravity = 9.81, dt = 0.02;
constexpr int rollouts = 1024, steps = 50;

/// An array for each state variable, over `Block` rollouts at a time.
template <int Block>
struct cart_poles {
  using values = Eigen::Array<double, Block, 1>;
  using state = std::array<values, 4>;

  static state rates(const state& x, const auto& force) {
    const values s = x[1].sin(), c = x[1].cos();
    const values push = (force + pole * length * x[3] * x[3] * s) / (cart + pole);
    const values turn =
        (gravity * s - c * push) / (length * (4.0 / 3 - pole * c * c / (cart + pole)));
    return {x[2], x[3], push - pole * length * turn * c / (cart + pole), turn};
  }

  static state moved(const state& x, double h, const state& k) {
    return {x[0] + h * k[0], x[1] + h * k[1], x[2] + h * k[2], x[3] + h * k[3]};
  }

  static values cost_of(state x, const auto& forces) {
    values total = values::Zero();
    for (int t = 0; t < steps; ++t) {
      const auto force = forces.col(t);
      const state k1 = rates(x, force), k2 = rates(moved(x, dt / 2, k1), force),
                  k3 = rates(moved(x, dt / 2, k2), force), k4 = rates(moved(x, dt, k3), force);
      for (int i = 0; i < 4; ++i) x[i] += dt / 6 * (k1[i] + 2 * k2[i] + 2 * k3[i] + k4[i]);
      total +=
          x[0].square() + x[1].square() + x[2].square() + x[3].square() + 0.01 * force.square();
    }
    return total;
  }
};

/// It gets its inputs transposed for nothing.
template <int Block>
job many_rollouts(buffers& memory) {
  using rows = Eigen::Array<double, Dynamic, Dynamic, RowMajor>;
  const Eigen::ArrayXXd x = rows::Map(read(memory, "x", rollouts * 4).data(), rollouts, 4);
  const Eigen::ArrayXXd u = rows::Map(read(memory, "u", rollouts * steps).data(), rollouts, steps);
  const auto costs = std::make_shared<Eigen::ArrayXd>(rollouts);
  job work = repeat([=] {
    for (int i = 0; i < rollouts; i += Block) {
      const auto start = x.middleRows<Block>(i);
      costs->segment<Block>(i) = cart_poles<Block>::cost_of(
          {start.col(0), start.col(1), start.col(2), start.col(3)}, u.middleRows<Block>(i));
    }
  });
  work.publish = [costs, &memory] { std::ranges::copy(*costs, memory.output(rollouts)); };
  return work;
}

const entries of_casadi(
    {
        {"cart-pole step's jacobian", "CasADi", step_jacobian},
        {"cart-pole rollout's gradient", "CasADi", expanded_gradient},
        {"cart-pole rollout's gradient", "CasADi, a loop", looped_gradient},
    },
    "CasADi: generated C, -O3 -march=native");
const entries of_eigen(
    {
        {"cart-pole, 1024 rollouts", "Eigen", many_rollouts<rollouts>},
        {"cart-pole, 1024 rollouts", "Eigen, blocks of 32", many_rollouts<32>},
    },
    describe_eigen());

}  // namespace
}  // namespace bench
