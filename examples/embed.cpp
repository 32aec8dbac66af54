// Ranks the lines of a text by how close each is in meaning to a query, with MiniLM.
#include <cstdio>
#include <cstring>
#include <ingot/io.hpp>
#include <iostream>
#include <map>

#include "models/bert.hpp"
#include "support/word_piece.hpp"

using namespace ingot;
using models::minilm;

constexpr precision weights = precision::int8_dynamic;

constexpr const char* usage = R"(usage: embed QUERY [FILE [MODEL]]
Prints each line of FILE after its cosine to QUERY, the closest first. FILE is UTF-8; without it, or
for -, the standard input is read. MODEL is a folder or a name on the Hugging Face hub, by default
sentence-transformers/all-MiniLM-L6-v2.
)";
constexpr std::size_t most_tokens = 256;  // where the model's makers cut a text

class embedder {
 public:
  explicit embedder(const hub::fs::path& folder) : pieces_(folder) {
    minilm model;
    load(model, folder, {.ignore = {"pooler.*", "embeddings.position_ids"}});
    encode_ = freeze<weights>(model, tensor<std::int64_t, minilm::tokens>(minilm::tokens(1)));
  }

  /// `name` says in a message which text is meant.
  tensor<float, minilm::width> operator()(const std::string& text, const std::string& name) try {
    std::vector<std::int64_t> ids = pieces_.encode(text);
    if (ids.size() > most_tokens) {
      std::fprintf(stderr, "embed: %s has %zu tokens, of which %zu count\n", name.c_str(),
                   ids.size(), most_tokens);
      ids.erase(ids.begin() + most_tokens - 1, ids.end() - 1);
    }
    return encode_(minilm::token_ids(ids, minilm::tokens(ids.size())));
  } catch (const std::exception& failure) {
    throw std::runtime_error(name + ": " + failure.what());
  }

 private:
  word_piece pieces_;
  program<tensor<float, minilm::width>(minilm::token_ids)> encode_;
};

std::vector<std::string> read_lines(const std::string& name) {
  if (name == "-") return lines_of(std::cin);
  if (hub::fs::is_directory(name)) throw std::runtime_error(name + " is a folder");
  std::ifstream file = hub::open(name);
  return lines_of(file);
}

int main(int argc, char** argv) try {
  if (argc < 2 || argc > 4 || std::strcmp(argv[1], "--help") == 0)
    return std::fputs(usage, stderr), 2;
  const std::vector<std::string> lines = read_lines(argc > 2 ? argv[2] : "-");
  embedder embed(hub::folder_of(argc > 3 ? argv[3] : "sentence-transformers/all-MiniLM-L6-v2",
                                {"vocab.txt", "tokenizer_config.json", "model.safetensors"}));

  const tensor query = embed(argv[1], "the query");
  std::multimap<float, std::string, std::greater<>> ranked;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (lines[i].find_first_not_of(" \t") == std::string::npos) continue;
    const tensor line = embed(lines[i], "line " + std::to_string(i + 1));
    ranked.emplace(item(matmul(query, line)), lines[i]);
  }
  for (const auto& [cosine, line] : ranked) std::printf("%6.3f  %s\n", cosine, line.c_str());
} catch (const std::exception& failure) {
  std::fprintf(stderr, "embed: %s\n", failure.what());
  return 1;
}
