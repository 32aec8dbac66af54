// Continues a text with GPT-2, or answers it with SmolLM2. It takes the likeliest token each time,
// and prints it at once.
#include <algorithm>
#include <charconv>
#include <cstdio>
#include <cstring>
#include <ingot/io.hpp>

#include "models/gpt2.hpp"
#include "models/llama.hpp"
#include "support/chat.hpp"

using namespace ingot;
using models::gpt2, models::smollm2;
using token_list = std::vector<std::int64_t>;

constexpr precision smollm2_weights = precision::int8;

constexpr const char* usage = R"(usage: generate PROMPT [TOKENS [MODEL]]
TOKENS is 50 by default. MODEL is a folder or a name on the Hugging Face hub: the default,
openai-community/gpt2, continues the prompt, and HuggingFaceTB/SmolLM2-135M-Instruct answers it.
)";

void check_length(const token_list& ids, unsigned count, unsigned context) {
  if (ids.size() + count > context)
    throw std::runtime_error("the prompt's " + std::to_string(ids.size()) + " tokens and " +
                             std::to_string(count) + " more exceed the context of " +
                             std::to_string(context));
}

/// `step(ids, position)` adds tokens to the cache, and gives the logits of the next one.
void print_tokens(const tokenizer& text, token_list ids, unsigned count, std::int64_t end,
                  const auto& step) {
  for (std::int64_t position = 0; count > 0; --count) {
    const auto& logits = step(ids, position);
    position += std::ssize(ids);
    ids = {std::max_element(logits.data(), logits.data() + logits.size()) - logits.data()};
    if (ids[0] == end) break;
    const std::string& bytes = text.decode(ids[0]);
    std::fwrite(bytes.data(), 1, bytes.size(), stdout);
    std::fflush(stdout);
  }
  std::putchar('\n');
}

template <class Model>
Model loaded(const hub::fs::path& folder, const load_options& options) {
  Model model;
  load(model, folder, options);
  return model;
}

/// One program serves the prompt and each later token, since their number is a run-time dim.
void continue_text(const hub::fs::path& folder, const tokenizer& text, const char* prompt,
                   unsigned count) {
  constexpr std::int64_t end_of_text = 50256;
  token_list given = text.encode(prompt);
  if (given.empty()) given = {end_of_text};
  check_length(given, count, gpt2::context);

  const auto as_view = [](const token_list& ids) {
    return view<const std::int64_t, gpt2::tokens>(ids, gpt2::tokens(ids.size()));
  };
  const load_options without_masks{.ignore = {"h.*.attn.bias"}};
  gpt2::cache cache;
  auto step = freeze(loaded<gpt2>(folder, without_masks), cache, as_view(given), std::int64_t{0});
  tensor<float, gpt2::vocabulary> logits;
  std::fputs(prompt, stdout);
  print_tokens(text, given, count, end_of_text,
               [&](const token_list& ids, std::int64_t position) -> const auto& {
                 step.into(logits, cache, as_view(ids), position);  // allocates nothing
                 return logits;
               });
}

void answer(const hub::fs::path& folder, const tokenizer& text, const char* question,
            unsigned count) {
  const token_list given = chat::prompt(text, question);
  check_length(given, count, smollm2::context);

  smollm2::cache cache;
  auto net =
      models::prepare_llama<smollm2_weights>(loaded<smollm2>(folder, {.prefix = "model"}), cache);
  tensor<float, smollm2::vocabulary> logits;
  print_tokens(text, given, count, text.id_of(chat::end_of_turn),
               [&](const token_list& ids, std::int64_t position) -> const auto& {
                 const smollm2::token_ids all(ids, smollm2::tokens(ids.size()));
                 if (position == 0) net.prompt.into(logits, cache, all, position);
                 else net.decode.into(logits, cache, smollm2::one_token(ids), position);
                 return logits;
               });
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
  if (text.has(chat::start_of_turn)) answer(folder, text, argv[1], count);
  else continue_text(folder, text, argv[1], count);
} catch (const std::exception& failure) {
  std::fprintf(stderr, "generate: %s\n", failure.what());
  return 1;
}
