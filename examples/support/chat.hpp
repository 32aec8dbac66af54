// SmolLM2's chat template.
#pragma once

#include "tokenizer.hpp"

namespace chat {

inline constexpr const char *start_of_turn = "<|im_start|>", *end_of_turn = "<|im_end|>";

/// The system's turn, the user's, and the start of the assistant's. A token's name within the
/// question is plain text, so a question cannot end its own turn.
inline std::vector<std::int64_t> prompt(const tokenizer& text, const std::string& question) {
  std::vector<std::int64_t> ids;
  const auto add = [&](const char* token, const std::string& words) {
    ids.push_back(text.id_of(token));
    for (const std::int64_t id : text.encode(words, tokenizer::digits::apart)) ids.push_back(id);
  };
  add(start_of_turn,
      "system\nYou are a helpful AI assistant named SmolLM, trained by Hugging Face");
  add(end_of_turn, "\n");
  add(start_of_turn, "user\n" + question);
  add(end_of_turn, "\n");
  add(start_of_turn, "assistant\n");
  return ids;
}

}  // namespace chat
