// Continues a text with GPT-2, taking the likeliest token each time and printing it at once.
#include <algorithm>
#include <charconv>
#include <cstdio>
#include <cstring>
#include <ingot/io.hpp>

#include "models/gpt2.hpp"
#include "support/tokenizer.hpp"

using namespace ingot;
using models::gpt2;

constexpr const char* usage = R"(usage: generate PROMPT [TOKENS [MODEL]]
TOKENS is 50 by default. MODEL is a folder or a name on the Hugging Face hub, by default
openai-community/gpt2.
)";
constexpr std::int64_t end_of_text = 50256;

using token_ids = view<const std::int64_t, gpt2::tokens>;

/// One program serves the prompt and each later token, since their number is a run-time dim.
auto load_gpt2(const hub::fs::path& folder, gpt2::cache& cache, token_ids example) {
  gpt2 model;
  load(model, folder, {.ignore = {"h.*.attn.bias"}});  // the causal masks
  return freeze(model, cache, example, /*position=*/0);
}

int main(int argc, char** argv) try {
  if (argc < 2 || argc > 4 || std::strcmp(argv[1], "--help") == 0)
    return std::fputs(usage, stderr), 2;
  const std::string_view wanted = argc > 2 ? argv[2] : "50";
  unsigned count = 0;
  if (const auto [end, problem] = std::from_chars(wanted.begin(), wanted.end(), count);
      problem != std::errc{} || end != wanted.end())
    return std::fputs(usage, stderr), 2;

  const auto folder = hub::folder_of(argc > 3 ? argv[3] : "openai-community/gpt2",
                                     {"vocab.json", "merges.txt", "model.safetensors"});
  const tokenizer text(folder);
  std::vector<std::int64_t> ids = text.encode(argv[1]);
  if (ids.empty()) ids = {end_of_text};
  if (ids.size() + count > gpt2::context)
    throw std::runtime_error("the prompt's " + std::to_string(ids.size()) + " tokens and " +
                             std::to_string(count) + " more exceed the context of " +
                             std::to_string(gpt2::context));

  gpt2::cache cache;
  auto step = load_gpt2(folder, cache, token_ids(ids, gpt2::tokens(ids.size())));
  tensor<float, gpt2::vocabulary> logits;
  std::fputs(argv[1], stdout);
  for (std::size_t position = 0; count > 0; --count) {
    step.into(logits, cache, token_ids(ids, gpt2::tokens(ids.size())),
              position);  // allocates nothing
    position += ids.size();
    ids = {std::max_element(logits.data(), logits.data() + logits.size()) - logits.data()};
    if (ids[0] == end_of_text) break;
    const std::string& bytes = text.decode(ids[0]);
    std::fwrite(bytes.data(), 1, bytes.size(), stdout);
    std::fflush(stdout);
  }
  std::putchar('\n');
} catch (const std::exception& failure) {
  std::fprintf(stderr, "generate: %s\n", failure.what());
  return 1;
}
