// Neural Amp Modeler's standard WaveNet on blocks of samples, in several forms of one Eigen engine.
#include "wavenet_engine.hpp"
// That header sets how Eigen is compiled, so it comes first.
#include "../harness/blocks.hpp"
#include "eigen.hpp"

namespace bench {
namespace {

using wavenet::product;

template <int Block, product Product, int Order>
job play(buffers& memory) {
  return in_blocks(memory, Block, wavenet::engine<Product, Order>(memory.input("weights", 13802)));
}

template <int Block>
entries variants() {
  const std::string name = "wavenet, block of " + std::to_string(Block);
  return entries({{name, "Eigen, general products", play<Block, product::general, ColMajor>},
                  {name, "Eigen, lazy tiles", play<Block, product::lazy, ColMajor>},
                  {name, "Eigen, lanes on channels", play<Block, product::outer, ColMajor>},
                  {name, "Eigen, lanes on time", play<Block, product::outer, RowMajor>}},
                 describe_eigen());
}

const entries all[] = {variants<1>(), variants<16>(), variants<64>(), variants<256>()};

}  // namespace
}  // namespace bench
