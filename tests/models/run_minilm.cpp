// Embeds token ids in the precision PRECISION, for minilm.py: run_minilm FOLDER SCRATCH COUNT
#include <ingot/io.hpp>

#include "models/bert.hpp"

#ifndef PRECISION
#define PRECISION full
#endif

using namespace ingot;
using models::minilm;

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  minilm model;
  load(model, argv[1], {.ignore = {"pooler.*", "embeddings.position_ids"}});
  tensor<std::int64_t, minilm::tokens> ids(minilm::tokens(1));
  auto encode = freeze<precision::PRECISION>(model, ids);
  for (int i = 0; i < std::stoi(argv[3]); ++i) {
    const std::string stem = argv[2] + ("/" + std::to_string(i));
    load(ids, stem + ".ids.npy");
    save(encode(ids), stem + ".embedding.npy");
  }
}
