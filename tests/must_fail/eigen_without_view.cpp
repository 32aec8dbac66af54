// An Eigen vector is passed as it is.
// says: pass as_view(v)
#include <ingot/eigen.hpp>

using namespace ingot;

constexpr function apply = [](const auto& a, const auto& x) { return matmul(a, x); };

void call(const tensor<double, 3, 3>& a, const Eigen::Vector3d& v) { apply(a, v); }
