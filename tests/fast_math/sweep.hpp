// Every floating-point op and its gradient, as functions of two matrices. Two files compile them:
// one under a flag that loosens floating point, and one without.
#pragma once

#include <ingot/ingot.hpp>
#include <vector>

namespace sweep {

inline constexpr int columns = 24;
inline constexpr auto rows = ingot::dim<"rows">;

template <class T>
using matrix = ingot::tensor<T, rows, columns>;

struct outcome {
  const char* name;
  int part;  ///< The value, and then the gradient by each operand.
  std::vector<double> values;
};
using outcomes = std::vector<outcome>;

template <class T>
struct operands {
  matrix<T> a, b;
};

/// Runs the ops on the `cpu` backend, compiled under the flag.
outcomes loose_pointwise(const operands<float>& given);
outcomes loose_pointwise(const operands<double>& given);
outcomes loose_rows(const operands<float>& given);
outcomes loose_rows(const operands<double>& given);

namespace {  // So that each file has its own.

using namespace ingot;

/// The gradients are those of the sum of the result times `weights`.
template <class Op>
constexpr function with_gradients = [](const auto& a, const auto& b) {
  const auto [y, weights] = Op{}(a, b);
  const auto [da, db] = grad(sum(y * detach(weights)), a, b);
  return std::tuple{y, da, db};
};

template <class Backend, class T>
class recorder {
  const operands<T>& given_;

 public:
  outcomes all;

  explicit recorder(const operands<T>& given) : given_(given) {}

  [[gnu::noinline]] void add(const char* name, int part, const T* values, std::int64_t count) {
    all.push_back({name, part, {values, values + count}});
  }

  template <class Op>
  void operator()(const char* name, Op) {
    const auto [y, da, db] =
        prepare(Backend{}, with_gradients<Op>, given_.a, given_.b)(given_.a, given_.b);
    add(name, 0, y.data(), y.size());
    add(name, 1, da.data(), da.size()), add(name, 2, db.data(), db.size());
  }
};

#define SWEEP(...)                                                         \
  record(#__VA_ARGS__, [](const auto& a, [[maybe_unused]] const auto& b) { \
    const auto y = __VA_ARGS__;                                            \
    return std::pair{y, 1 + remainder(arange_like<-1>(y), 3)};             \
  })

template <class Backend, class T>
outcomes pointwise(const operands<T>& given) {
  recorder<Backend, T> record(given);
  SWEEP((a + b) - a);
  SWEEP(a / b);
  SWEEP(floor_div(a, b));
  SWEEP(trunc_div(a, b));
  SWEEP(remainder(a, b));
  SWEEP(pow(a, b));
  SWEEP(atan2(a, b));
  SWEEP(maximum(a, b));
  SWEEP(clamp(-abs(a), -5, b));
  SWEEP(stack<0>(floor(a), ceil(a), round(a), sign(a)));
  SWEEP(exp(a));
  SWEEP(exp2(a));
  SWEEP(expm1(a));
  SWEEP(log(a));
  SWEEP(log2(a));
  SWEEP(log1p(a));
  SWEEP(sqrt(a));
  SWEEP(rsqrt(a));
  SWEEP(sin(a));
  SWEEP(cos(a));
  SWEEP(tanh(a));
  SWEEP(erf(a));
  SWEEP(stack<0>(tan(a), atan(a), log10(a)));
  SWEEP(stack<0>(asin(a), acos(a), atanh(a)));
  SWEEP(sinh(a));
  SWEEP(cosh(a));
  SWEEP(stack<0>(asinh(a), acosh(a)));
  SWEEP(sigmoid(a));
  SWEEP(silu(a));
  SWEEP(gelu(a));
  SWEEP(gelu_tanh(a));
  SWEEP(elu(a) + leaky_relu(b));
  SWEEP(softplus(a));
  SWEEP(1 / (1 + exp(-a)));
  SWEEP(cast<T>(cast<half>(a)));
  SWEEP(cast<T>(cast<std::int32_t>(a)) + cast<T>(isinf(a) | isnan(b)));
  return record.all;
}

template <class Backend, class T>
outcomes along_rows(const operands<T>& given) {
  recorder<Backend, T> record(given);
  SWEEP(softmax(a));
  SWEEP(log_softmax(a));
  SWEEP(logsumexp<1>(a));
  SWEEP(layer_norm(a));
  SWEEP(var<1>(a));
  SWEEP(max<1>(a) + min<1>(b));
  SWEEP(cumsum<1>(abs(a)));
  SWEEP(cross_entropy(a, argmax<1>(b)) + mean<1>(abs(a)));
  SWEEP(max_pool2d<{.kernel = 3, .stride = 2, .padding = 1}>(reshape<-1, 4, 6>(a)));
  SWEEP(attention<{.causal = true}>(reshape<-1, 6, 4>(tanh(a)), reshape<-1, 6, 4>(tanh(b)),
                                    reshape<-1, 6, 4>(sin(a)), arange<int, 6>() > 1));
  SWEEP(matmul(tanh(a), transpose(tanh(b))));
  return record.all;
}

#undef SWEEP

}  // namespace
}  // namespace sweep
