// An exported op needs a name for each parameter.
// says: a type and a name for each parameter
#include <ingot/python.hpp>

using namespace ingot;

constexpr function add = [](const auto& a, const auto& b) { return a + b; };

void fill(nanobind::module_& m) { export_op<tensor<float, 2>, float>(m, "add", add, {"a"}); }
