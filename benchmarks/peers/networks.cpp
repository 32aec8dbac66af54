// The small networks, written with Eigen's fixed-size matrices.
#include <memory>

#include "dense.hpp"

namespace bench {
namespace {

/// The last layer has too few outputs to fill a vector, so it may want an order of its own.
template <bool Lazy, int Order, int LastOrder = Order>
job network(buffers& memory) {
  const dense<16, 64, Order, Lazy> fc1(memory, "fc1");
  const dense<64, 64, Order, Lazy> fc2(memory, "fc2");
  const dense<64, 4, LastOrder, Lazy> fc3(memory, "fc3");
  const float* x = memory.input("x", 16);
  float* y = memory.output(4);
  return repeat([=] {
    const vector<64> h1 = fc1(vector<16>::MapAligned(x)).cwiseMax(0.f);
    const vector<64> h2 = fc2(h1).cwiseMax(0.f);
    vector<4>::MapAligned(y) = fc3(h2);
  });
}

/// Eigen allows no matrix of this size in an object.
template <int In, int Out, int Order>
struct large_dense {
  large_dense(buffers& memory, const std::string& layer)
      : weight(matrix<Dynamic, Dynamic>::Map(memory.input(layer + ".weight", Out * In), Out, In)),
        bias(read<Out>(memory, layer + ".bias")) {}

  vector<Out> operator()(const auto& x) const {
    vector<Out> y = bias;
    y.noalias() += weight * x;
    return y;
  }

  Eigen::Matrix<float, Dynamic, Dynamic, Order> weight;
  vector<Out> bias;
};

/// Eigen 3.4 would take `select` and `expm1` one element at a time.
template <int Size>
vector<Size> elu(const vector<Size>& x) {
  return x.array().max(0.f) + (x.array().min(0.f).exp() - 1);
}

template <int Order, int LastOrder = Order>
job policy(buffers& memory) {
  const large_dense<48, 512, Order> fc1(memory, "fc1");
  const large_dense<512, 256, Order> fc2(memory, "fc2");
  const large_dense<256, 128, Order> fc3(memory, "fc3");
  const large_dense<128, 12, LastOrder> fc4(memory, "fc4");
  const float* x = memory.input("x", 48);
  float* y = memory.output(12);
  return repeat([=] {
    vector<12>::MapAligned(y) = fc4(elu(fc3(elu(fc2(elu(fc1(vector<48>::MapAligned(x))))))));
  });
}

template <bool Lazy, int Order, bool ByTanh>
job lstm_step(buffers& memory) {
  using gate = Eigen::Array<float, 32, 1>;
  struct lstm_state {
    gate h = gate::Zero(), c = gate::Zero();
  };
  dense<32, 128, Order, Lazy> recurrent(memory, "lstm", "_hh");
  recurrent.bias += read<128>(memory, "lstm.bias_ih");
  const auto from_input = read<128>(memory, "lstm.weight_ih");
  const auto out = read<32>(memory, "out.weight");
  const float out_bias = *memory.input("out.bias", 1), *x = memory.input("x", 1);
  float* y = memory.output(1);
  const auto state = std::make_shared<lstm_state>();
  job work = repeat([=] {
    const Eigen::Array<float, 128, 1> gates = recurrent(state->h.matrix()) + from_input * *x;
    const auto sigmoid = [&](int index) -> gate {
      if constexpr (ByTanh) return 0.5f * (0.5f * gates.segment<32>(32 * index)).tanh() + 0.5f;
      else return gates.segment<32>(32 * index).logistic();
    };
    state->c = sigmoid(1) * state->c + sigmoid(0) * gates.segment<32>(64).tanh();
    state->h = sigmoid(3) * state->c.tanh();
    *y = out.dot(state->h.matrix()) + out_bias;
  });
  work.restart = [=] { *state = {}; };
  return work;
}

const entries all(
    {
        {"network 16-64-64-4", "Eigen, column-major", network<false, ColMajor>},
        {"network 16-64-64-4", "Eigen, row-major", network<false, RowMajor>},
        {"network 16-64-64-4", "Eigen, mixed orders", network<false, ColMajor, RowMajor>},
        {"network 16-64-64-4", "Eigen, lazy column-major", network<true, ColMajor>},
        {"network 16-64-64-4", "Eigen, lazy row-major", network<true, RowMajor>},
        {"network 16-64-64-4", "Eigen, lazy mixed orders", network<true, ColMajor, RowMajor>},
        {"network 48-512-256-128-12", "Eigen, column-major", policy<ColMajor>},
        {"network 48-512-256-128-12", "Eigen, row-major", policy<RowMajor>},
        {"network 48-512-256-128-12", "Eigen, mixed orders", policy<ColMajor, RowMajor>},
        {"lstm step 1-32-1", "Eigen, column-major", lstm_step<false, ColMajor, false>},
        {"lstm step 1-32-1", "Eigen, column-major, by tanh", lstm_step<false, ColMajor, true>},
        {"lstm step 1-32-1", "Eigen, row-major, by tanh", lstm_step<false, RowMajor, true>},
        {"lstm step 1-32-1", "Eigen, lazy", lstm_step<true, ColMajor, false>},
        {"lstm step 1-32-1", "Eigen, lazy, by tanh", lstm_step<true, ColMajor, true>},
    },
    describe_eigen());

}  // namespace
}  // namespace bench
