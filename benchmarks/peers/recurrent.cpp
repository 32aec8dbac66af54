// LSTMs and GRUs on a block of samples, written with Eigen's fixed-size matrices.
#include <memory>

#include "dense.hpp"

namespace bench {
namespace {

constexpr int samples = 64;

template <bool ByTanh>
auto sigmoid(const auto& x) {
  if constexpr (ByTanh) return (0.5f * (0.5f * x).tanh() + 0.5f).eval();
  else return x.logistic().eval();
}

/// An LSTM has four gates, and a GRU three.
template <int Gates, int H, bool Lazy, int Order, bool ByTanh>
job block(buffers& memory) {
  using gate = Eigen::Array<float, H, 1>;
  using gates = Eigen::Array<float, Gates * H, 1>;
  struct memories {
    gate h = gate::Zero(), c = gate::Zero();
  };
  dense<H, Gates * H, Order, Lazy> recurrent(memory, "rec", "_hh_l0");
  const gates weight = read<Gates * H>(memory, "rec.weight_ih_l0");
  const gates bias = read<Gates * H>(memory, "rec.bias_ih_l0");
  if (Gates == 4) recurrent.bias += bias.matrix();
  const auto out = read<H>(memory, "out.weight");
  const float out_bias = *memory.input("out.bias", 1), *x = memory.input("x", samples);
  float* y = memory.output(samples);
  const auto state = std::make_shared<memories>();
  job work = repeat([=] {
    auto [h, c] = *state;
    for (int t = 0; t < samples; ++t) {
      const gates from_h = recurrent(h.matrix());
      if constexpr (Gates == 4) {
        const gates all = from_h + weight * x[t];
        const auto first_two = sigmoid<ByTanh>(all.template head<2 * H>());
        c = first_two.template tail<H>() * c +
            first_two.template head<H>() * all.template segment<H>(2 * H).tanh();
        h = sigmoid<ByTanh>(all.template tail<H>()) * c.tanh();
      } else {
        const gates from_x = weight * x[t] + bias;
        const auto first_two = sigmoid<ByTanh>((from_x + from_h).template head<2 * H>());
        const gate fresh =
            (from_x.template tail<H>() + first_two.template head<H>() * from_h.template tail<H>())
                .tanh();
        h = (h - fresh) * first_two.template tail<H>() + fresh;
      }
      y[t] = out.dot(h.matrix()) + out_bias;
    }
    *state = {h, c};
  });
  work.restart = [=] { *state = {}; };
  return work;
}

template <int Gates, int H>
entries variants(const char* name) {
  return entries({{name, "Eigen, column-major", block<Gates, H, false, ColMajor, false>},
                  {name, "Eigen, column-major, by tanh", block<Gates, H, false, ColMajor, true>},
                  {name, "Eigen, row-major, by tanh", block<Gates, H, false, RowMajor, true>},
                  {name, "Eigen, lazy", block<Gates, H, true, ColMajor, false>},
                  {name, "Eigen, lazy, by tanh", block<Gates, H, true, ColMajor, true>}},
                 describe_eigen());
}

const entries all[] = {
    variants<4, 12>("lstm 12, 64 samples"), variants<4, 20>("lstm 20, 64 samples"),
    variants<4, 40>("lstm 40, 64 samples"), variants<3, 12>("gru 12, 64 samples"),
    variants<3, 20>("gru 20, 64 samples"),  variants<3, 40>("gru 40, 64 samples"),
};

}  // namespace
}  // namespace bench
