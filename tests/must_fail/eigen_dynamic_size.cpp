// An Eigen vector with a dynamic size meets a fixed one.
// says: as_view<3>(v)
#include <ingot/eigen.hpp>

using namespace ingot;

constexpr function apply = [](const auto& a, const auto& x) { return matmul(a, x); };

void call(const tensor<double, 3, 3>& a, const Eigen::VectorXd& v) { apply(a, as_view(v)); }
