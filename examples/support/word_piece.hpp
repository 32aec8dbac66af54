// BERT's WordPiece tokenizer, from a model's vocab.txt and tokenizer_config.json.
#pragma once

#include <utf8proc.h>

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "hub.hpp"
#include "text_file.hpp"

class word_piece {
 public:
  explicit word_piece(const hub::fs::path& folder)
      : uncased_(hub::read_json(folder / "tokenizer_config.json").value("do_lower_case", true)) {
    std::ifstream file = hub::open(folder / "vocab.txt");
    for (std::int64_t id = 0; const std::string& piece : lines_of(file))
      ids_[decoded(piece)] = id++;
    if (!ids_.contains(first) || !ids_.contains(last) || !ids_.contains(unknown))
      throw std::runtime_error((folder / "vocab.txt").string() + " lacks [CLS], [SEP] or [UNK]");
  }

  /// The text's pieces between [CLS] and [SEP].
  std::vector<std::int64_t> encode(std::string_view text) const {
    std::vector<std::int64_t> ids{ids_.at(first)};
    for (const std::u32string& word : words_of(decoded(text))) add_pieces(word, ids);
    ids.push_back(ids_.at(last));
    return ids;
  }

 private:
  static constexpr const char32_t *first = U"[CLS]", *last = U"[SEP]", *unknown = U"[UNK]";
  static constexpr std::size_t longest_word = 100;  // Hugging Face's limit

  static std::u32string decoded(std::string_view text) {
    std::u32string characters;
    while (!text.empty()) {
      utf8proc_int32_t c = 0;
      const auto length = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                           std::ssize(text), &c);
      if (length < 0) throw std::runtime_error("the text is not UTF-8");
      characters += static_cast<char32_t>(c);
      text.remove_prefix(static_cast<std::size_t>(length));
    }
    return characters;
  }

  /// Unicode's general category, such as "Lu".
  static std::string_view category(char32_t c) {
    return utf8proc_category_string(static_cast<utf8proc_int32_t>(c));
  }
  static bool is_space(char32_t c) {
    return c == '\t' || c == '\n' || c == '\r' || category(c).starts_with('Z');
  }
  static bool is_invisible(char32_t c) {
    return c == 0xfffd || category(c) == "Cc" || category(c) == "Cf" || category(c) == "Co";
  }
  static bool is_punctuation(char32_t c) {
    return category(c).starts_with('P') || (c < 128 && category(c).starts_with('S'));
  }
  static bool is_ideograph(char32_t c) {
    return (c >= 0x3400 && c <= 0x4dbf) || (c >= 0x4e00 && c <= 0x9fff) ||
           (c >= 0xf900 && c <= 0xfaff) || (c >= 0x20000 && c <= 0x2a6df) ||
           (c >= 0x2a700 && c <= 0x2b81f) || (c >= 0x2b920 && c <= 0x2ceaf) ||
           (c >= 0x2f800 && c <= 0x2fa1f);
  }

  /// In lower case and without accents, unless the model tells those apart.
  std::u32string normalised(char32_t c) const {
    if (!uncased_) return {c};
    std::array<utf8proc_int32_t, 4> parts{};  // the longest canonical decomposition
    const auto count = utf8proc_decompose_char(static_cast<utf8proc_int32_t>(c), parts.data(),
                                               parts.size(), UTF8PROC_DECOMPOSE, nullptr);
    std::u32string plain;
    for (const auto part : std::span(parts).first(static_cast<std::size_t>(count)))
      if (utf8proc_category(part) != UTF8PROC_CATEGORY_MN)
        plain += static_cast<char32_t>(utf8proc_tolower(part));
    return plain;
  }

  /// The name of a special token that the text starts with, or nothing.
  static std::u32string_view special_token(std::u32string_view text) {
    for (const std::u32string_view name : {first, last, unknown, U"[PAD]", U"[MASK]"})
      if (text.starts_with(name)) return name;
    return {};
  }

  /// Special tokens, punctuation marks and ideographs are words of their own. Some are empty.
  std::vector<std::u32string> words_of(std::u32string_view text) const {
    std::vector<std::u32string> words(1);
    const auto add_alone = [&](std::u32string_view word) {
      words.emplace_back(word);
      words.emplace_back();
    };
    while (!text.empty()) {
      const std::u32string_view special = special_token(text);
      if (!special.empty()) {
        add_alone(special);
      } else if (is_space(text[0])) {
        words.emplace_back();
      } else if (!is_invisible(text[0])) {
        for (const char32_t c : normalised(text[0]))
          if (is_punctuation(c) || is_ideograph(c)) add_alone({&c, 1});
          else words.back() += c;
      }
      text.remove_prefix(std::max<std::size_t>(special.size(), 1));
    }
    return words;
  }

  /// Takes the longest known piece each time. If some part has none, the whole word is unknown.
  void add_pieces(const std::u32string& word, std::vector<std::int64_t>& ids) const {
    const std::size_t before = ids.size();
    for (std::size_t start = 0, end = 0; start < word.size(); start = end) {
      const auto piece = [&] { return (start ? U"##" : U"") + word.substr(start, end - start); };
      end = word.size() <= longest_word ? word.size() : start;
      while (end > start && !ids_.contains(piece())) --end;
      if (end == start) {
        ids.resize(before);
        return ids.push_back(ids_.at(unknown));
      }
      ids.push_back(ids_.at(piece()));
    }
  }

  bool uncased_;
  std::unordered_map<std::u32string, std::int64_t> ids_;
};
