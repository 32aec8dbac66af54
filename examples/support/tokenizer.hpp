// GPT-2's byte-level byte-pair encoding, from a model's vocab.json and merges.txt.
#pragma once

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <array>
#include <cstdint>
#include <limits>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "hub.hpp"
#include "text_file.hpp"

class tokenizer {
 public:
  explicit tokenizer(const hub::fs::path& folder) {
    // The files spell each byte as a printable character: itself, or the next one from U+0100 on.
    std::unordered_map<std::string, char> byte_of;
    for (int byte = 0, spare = 256; byte < 256; ++byte) {
      const bool printable = (byte > 32 && byte < 127) || (byte > 160 && byte != 173);
      const int code = printable ? byte : spare++;
      spelling_[byte] = code < 128 ? std::string{static_cast<char>(code)}
                                   : std::string{static_cast<char>(0xc0 | code >> 6),
                                                 static_cast<char>(0x80 | (code & 63))};
      byte_of[spelling_[byte]] = static_cast<char>(byte);
    }

    hub::read_json(folder / "vocab.json").get_to(ids_);
    for (const auto& [token, id] : ids_)
      for (std::size_t at = 0, length = 0; at < token.size(); at += length) {
        length = token[at] & 0x80 ? 2 : 1;
        bytes_[id] += byte_of.at(token.substr(at, length));
      }
    std::ifstream merges = hub::open(folder / "merges.txt");
    for (const std::string& pair : lines_of(merges)) ranks_.emplace(pair, ranks_.size());
  }

  /// SmolLM2 cuts a text around each digit before it looks for words.
  enum class digits : std::uint8_t { together, apart };

  std::vector<std::int64_t> encode(std::string_view text, digits numbers = digits::together) const {
    std::vector<std::int64_t> ids;
    for (const auto part : numbers == digits::apart ? around_digits_.cut(text) : std::vector{text})
      for (const std::string_view word : words_.cut(part))
        for (const std::string& token : merged(word)) ids.push_back(id_of(token));
    return ids;
  }

  /// A token may end in the middle of a UTF-8 character.
  const std::string& decode(std::int64_t id) const { return bytes_.at(id); }

  bool has(const std::string& token) const { return ids_.contains(token); }

  std::int64_t id_of(const std::string& token) const {
    if (!has(token)) throw std::runtime_error("vocab.json lacks the token " + token);
    return ids_.at(token);
  }

 private:
  /// A regular expression that matches at the start of every text.
  class pattern {
   public:
    explicit pattern(const char* source) {
      int problem = 0;
      PCRE2_SIZE position = 0;
      code_.reset(pcre2_compile(reinterpret_cast<PCRE2_SPTR>(source), PCRE2_ZERO_TERMINATED,
                                PCRE2_UTF | PCRE2_UCP, &problem, &position, nullptr));
    }

    std::vector<std::string_view> cut(std::string_view text) const {
      const std::unique_ptr<pcre2_match_data, void (*)(pcre2_match_data*)> match(
          pcre2_match_data_create(1, nullptr), pcre2_match_data_free);
      std::vector<std::string_view> parts;
      for (; !text.empty(); text.remove_prefix(parts.back().size())) {
        if (pcre2_match(code_.get(), reinterpret_cast<PCRE2_SPTR>(text.data()), text.size(), 0,
                        PCRE2_ANCHORED, match.get(), nullptr) < 0)
          throw std::runtime_error("the text is not UTF-8");
        parts.push_back(text.substr(0, pcre2_get_ovector_pointer(match.get())[1]));
      }
      return parts;
    }

   private:
    std::unique_ptr<pcre2_code, void (*)(pcre2_code*)> code_{nullptr, pcre2_code_free};
  };

  /// Starts from single bytes, and keeps joining the neighbours that come first in merges.txt.
  std::vector<std::string> merged(std::string_view word) const {
    std::vector<std::string> parts;
    for (const char byte : word) parts.push_back(spelling_[static_cast<unsigned char>(byte)]);
    // SmolLM2 has no token for some control characters, and Hugging Face drops them.
    std::erase_if(parts, [&](const std::string& part) { return !has(part); });
    while (true) {
      std::size_t best = 0, best_rank = std::numeric_limits<std::size_t>::max();
      for (std::size_t i = 1; i < parts.size(); ++i)
        if (const auto found = ranks_.find(parts[i - 1] + ' ' + parts[i]);
            found != ranks_.end() && found->second < best_rank)
          best = i, best_rank = found->second;
      if (best == 0) return parts;
      parts[best - 1] += parts[best];
      parts.erase(parts.begin() + static_cast<std::ptrdiff_t>(best));
    }
  }

  pattern words_{R"('s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+)"};
  pattern around_digits_{R"(\p{N}|\P{N}+)"};
  std::array<std::string, 256> spelling_;
  std::unordered_map<std::string, std::int64_t> ids_;
  std::unordered_map<std::int64_t, std::string> bytes_;
  std::unordered_map<std::string, std::size_t> ranks_;
};
