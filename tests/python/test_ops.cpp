// The ops that the Python tests call, beside the example's.
#include <ingot/python.hpp>

using namespace ingot;

namespace {

constexpr auto rows = dim<"rows", 64>;
constexpr auto length = dim<"length">;
using i64 = std::int64_t;

// Each kind of argument and result, with the numbers between the tensors.
constexpr function mixed = [](const auto& table, const auto& scale, const auto& ids,
                              const auto& shift, const auto& x, const auto& negate) {
  const auto picked = index_select<0>(table, ids + shift) * x * scale;
  return std::tuple{where(negate, -picked, picked), std::pair{ids * 2, sum(x * x)}};
};

// The result's size is computed from a run-time dim.
constexpr function pooled = [](const auto& x) {
  return pad<0, 0, -1>(slice<0, 0, none, 2>(x * x));
};

std::atomic<int> forward_runs = 0;

// Its gradient is not the true one, and needs a value that only the hand-written kernel gives.
constexpr function rounded{[](const auto& x, const auto& unused) {
                             const auto count = [](auto out, auto) { out() = ++forward_runs; };
                             return save_for_backward(round(x) + unused,
                                                      custom_kernel<tensor<double>>(count, x),
                                                      abs(x) < 2);
                           },
                           backward([](const auto& dy, const auto& run, const auto& inside) {
                             return std::pair{where(inside, dy * run, 0), none};
                           })};

constexpr function reversed{[](const auto& x) { return x; },
                            backward([](const auto& dy, const auto& x) { return -dy * x; })};

// Where its argument lies, and whether the thread holds the GIL.
constexpr function probe = [](const auto& x) {
  const auto look = [](auto out, auto in) {
    out(0) = reinterpret_cast<std::intptr_t>(in.data());
    out(1) = PyGILState_Check();
  };
  return custom_kernel<tensor<i64, 2>>(look, x);
};

}  // namespace

NB_MODULE(test_ops, m) {
  export_op<tensor<double, 5, 3>, double, tensor<i64, rows>, int, tensor<double, rows, 3>, bool>(
      m, "mixed", mixed, {"table", "scale", "ids", "shift", "x", "negate"});
  export_op<tensor<double, length>>(m, "pooled", pooled, {"x"});
  export_op<tensor<double, length>, tensor<double>>(m, "rounded", rounded, {"x", "offset"});
  export_op<tensor<bfloat16, 2>>(m, "reversed", reversed, {"x"});
  export_op<tensor<float, length>>(m, "probe", probe, {"x"});
  m.def("forward_runs", [] { return forward_runs.load(); });
  m.def("export_probe", [](nanobind::module_ scope, const char* name, const char* parameter) {
    export_op<tensor<float, length>>(scope, name, probe, {parameter});
  });
}
