// Runs one workload once on OpenCL images, with nothing frozen, so that packing counts too. It
// prints the kernels, the gated reads and the outputs; ratios/image_counts.py counts the reads.
#include <cstdio>
#include <ingot/opencl.hpp>
#include <map>

namespace {

using namespace ingot;

template <int In, int Out, int Window, int Groups = 1>
using conv = nn::conv2d<In, Out, Window, {.padding = Window / 2, .groups = Groups}>;

struct product {
  tensor<float, 256, 256> weight;
  constexpr auto operator()(const auto& x) const { return matmul(x, weight); }
};

struct inverted_block {
  conv<24, 144, 1> expand;
  conv<144, 144, 3, 144> filter;
  conv<144, 24, 1> project;
  nn::relu6 relu6;
  constexpr auto operator()(const auto& x) const {
    return project(relu6(filter(relu6(expand(x))))) + x;
  }
};

constexpr function forward = [](const auto& model, const auto& x) { return model(x); };

template <class Model, int... Extents>
void count() {
  const Model model{};
  const tensor<float, Extents...> x;
  auto program = prepare(opencl{.storage = storage::image}, forward, model, x);
  const auto y = program(model, x);
  const statistics counted = program.stats();
  std::printf("counts %ld %ld %ld\n", long{counted.kernels}, long{counted.gated_reads},
              static_cast<long>(y.size()));
}

}  // namespace

int main(int argc, char** argv) try {
  const std::map<std::string, void (*)()> workloads{
      {"3x3 32-32", count<conv<32, 32, 3>, 1, 32, 56, 56>},
      {"3x3 32-32, batch 2", count<conv<32, 32, 3>, 2, 32, 56, 56>},
      {"depthwise 3x3 32", count<conv<32, 32, 3, 32>, 1, 32, 56, 56>},
      {"1x1 32-64", count<conv<32, 64, 1>, 1, 32, 56, 56>},
      {"matmul 256", count<product, 256, 256>},
      {"block 24-144-24", count<inverted_block, 1, 24, 56, 56>},
  };
  workloads.at(argc == 2 ? argv[1] : "")();
} catch (const std::exception& failure) {
  std::fprintf(stderr, "image_counts: %s\n", failure.what());
  return 1;
}
