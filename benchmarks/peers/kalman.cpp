// The Kalman step, written with Eigen's fixed-size matrices.
#include <Eigen/Cholesky>
#include <Eigen/LU>

#include "eigen.hpp"

namespace bench {
namespace {

enum class solver { cholesky, lu, inverse };

template <int Rows, int Columns>
auto input(buffers& memory, const std::string& name) {
  return matrix<Rows, Columns>::MapAligned(memory.input(name, Rows * Columns));
}

/// A lazy product is unrolled, where the usual one of this size is packed and blocked.
template <bool Lazy>
auto times(const auto& a, const auto& b) {
  if constexpr (Lazy) return a.lazyProduct(b);
  else return a * b;
}

template <solver Solver, bool Lazy>
job kalman_step(buffers& memory) {
  const auto f = input<12, 12>(memory, "f"), q = input<12, 12>(memory, "q"),
             p = input<12, 12>(memory, "p");
  const auto h = input<6, 12>(memory, "h");
  const auto r = input<6, 6>(memory, "r");
  const auto x = input<12, 1>(memory, "x");
  const auto z = input<6, 1>(memory, "z");
  float* const out = memory.output(144 + 12);
  return repeat([=] {
    const matrix<12, 1> predicted = times<Lazy>(f, x);
    const matrix<12, 12> moved = times<Lazy>(f, p), spread = times<Lazy>(moved, f.transpose()) + q;
    const matrix<6, 12> seen = times<Lazy>(h, spread);
    const matrix<6, 6> s = times<Lazy>(seen, h.transpose()) + r;
    matrix<6, 12> solved;
    if constexpr (Solver == solver::cholesky) solved = s.llt().solve(seen);
    else if constexpr (Solver == solver::lu) solved = s.partialPivLu().solve(seen);
    else solved = times<Lazy>(s.inverse().eval(), seen);
    const matrix<6, 1> surprise = z - times<Lazy>(h, predicted);
    matrix<12, 12>::MapAligned(out).noalias() = spread - times<Lazy>(solved.transpose(), seen);
    matrix<12, 1>::MapAligned(out + 144).noalias() =
        predicted + times<Lazy>(solved.transpose(), surprise);
  });
}

const entries all(
    {
        {"kalman step 12x6", "Eigen, LLT", kalman_step<solver::cholesky, false>},
        {"kalman step 12x6", "Eigen, lazy, LLT", kalman_step<solver::cholesky, true>},
        {"kalman step 12x6", "Eigen, lazy, LU", kalman_step<solver::lu, true>},
        {"kalman step 12x6", "Eigen, lazy, inverse", kalman_step<solver::inverse, true>},
    },
    describe_eigen());

}  // namespace
}  // namespace bench
