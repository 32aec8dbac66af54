// Tokenizes a JSON array of texts, for comparison with Hugging Face: tokens KIND FOLDER < TEXTS
#include <iostream>

#include "support/chat.hpp"
#include "support/word_piece.hpp"

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const std::string kind = argv[1];
  const auto print_each = [](const auto& encode) {
    std::vector<std::vector<std::int64_t>> all;
    for (const auto& text : nlohmann::json::parse(std::cin))
      all.push_back(encode(text.get<std::string>()));
    std::cout << nlohmann::json(all);
  };
  if (kind == "word_piece") {
    const word_piece pieces(argv[2]);
    print_each([&](const std::string& text) { return pieces.encode(text); });
  } else {
    const tokenizer pairs(argv[2]);
    print_each([&](const std::string& text) {
      return kind == "chat" ? chat::prompt(pairs, text) : pairs.encode(text);
    });
  }
}
