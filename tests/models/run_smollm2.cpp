// Runs SmolLM2 in the precision PRECISION, for smollm2.py: run_smollm2 FOLDER PROMPT_LENGTH ID...
// It writes the resident megabytes once it is loaded and at its end, around the logits after the
// prompt and after each later token. All are floats.
#include <unistd.h>

#include <fstream>
#include <ingot/io.hpp>

#include "models/llama.hpp"

#ifndef PRECISION
#define PRECISION full
#endif

using namespace ingot;
using models::smollm2;

namespace {

void write_resident_megabytes() {
  long mapped = 0, resident = 0;
  std::ifstream("/proc/self/statm") >> mapped >> resident;
  const float megabytes = static_cast<float>(resident * sysconf(_SC_PAGESIZE)) / 1e6F;
  std::fwrite(&megabytes, sizeof(float), 1, stdout);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 4) return 2;
  const std::int64_t given = std::stoi(argv[2]);
  std::vector<std::int64_t> ids;
  for (int i = 3; i < argc; ++i) ids.push_back(std::stoi(argv[i]));

  smollm2 model;
  load(model, argv[1], {.prefix = "model"});
  smollm2::cache cache;
  auto net = models::prepare_llama<precision::PRECISION>(std::move(model), cache);
  // Pages that were never written to are not resident.
  for_each_tensor([](std::string_view, auto& x) { std::fill_n(x.data(), x.size(), 1.F); }, cache);
  write_resident_megabytes();

  tensor<float, smollm2::vocabulary> logits;
  net.prompt.into(logits, cache, smollm2::token_ids(ids.data(), smollm2::tokens(given)),
                  std::int64_t{0});
  std::fwrite(logits.data(), sizeof(float), smollm2::vocabulary, stdout);
  for (std::int64_t position = given; position < std::ssize(ids); ++position) {
    net.decode.into(logits, cache, smollm2::one_token(ids.data() + position), position);
    std::fwrite(logits.data(), sizeof(float), smollm2::vocabulary, stdout);
  }
  write_resident_megabytes();
}
