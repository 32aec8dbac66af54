// Walks the JSON in a file, in bounded time and memory whatever it holds.
#pragma once

#include <ingot/io/catalogue.hpp>

#include <nlohmann/json.hpp>

#include <optional>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

inline constexpr u64 longest_header = 100'000'000;
inline constexpr std::size_t deepest_json = 16, most_json_bytes = 1 << 24;

/// Python writes `NaN`, `Infinity` and `-Infinity`, which are no JSON.
enum class json_dialect : std::uint8_t { standard, python };

/// The parser knows none of Python's words, so each becomes `null`. `nulls` gets the bits of the
/// number that each `null` stands for, in order, and 0 for a real one.
inline void replace_last_word(std::string& text, std::vector<u64>& nulls) {
  static constexpr std::pair<std::string_view, u64> words[] = {
      {"null", 0},
      {"NaN", infinity_bits | u64{1} << 51},
      {"-Infinity", infinity_bits | u64{1} << 63},
      {"Infinity", infinity_bits}};
  for (const auto& [word, bits] : words)
    if (text.ends_with(word)) {
      text.resize(text.size() - word.size()), text.append("null");
      return nulls.push_back(bits);
    }
}

/// The JSON without its runs of blanks and its very long strings, which only metadata has. The
/// parser would keep several copies of either. Also checks the limits, the depth among them.
/// `nulls` is null for standard JSON.
inline std::string compact_json(const byte_source& file, const char* what, u64 offset, u64 length,
                                std::vector<u64>* nulls) {
  constexpr std::size_t longest_string = 1 << 16, most_values = 1 << 19;
  std::string out;
  std::size_t values = 0, depth = 0, opened = 0, string_length = 0;
  bool quoted = false, escaped = false, blank = false;
  for (u64 done = 0; done < length; done += chunk_bytes) {
    for (const char c : file.text(offset + done, at_most(length - done, chunk_bytes))) {
      if (c == 0)
        refuse(file.name,
               {"the ", what,
                " is not valid JSON: it holds a NUL byte, so it is damaged or not UTF-8"});
      if (quoted && (escaped || c != '"')) {
        escaped = !escaped && c == '\\';
        if (++string_length <= longest_string) out.push_back(c);
        continue;
      }
      if (quoted && string_length > longest_string) out.resize(opened), out.append("...");
      const bool was_blank = std::exchange(blank, c == ' ' || c == '\n' || c == '\r' || c == '\t');
      if (blank && was_blank) continue;
      out.push_back(c), values += c == ',' || c == ':';
      if (nulls && (c == 'l' || c == 'N' || c == 'y')) replace_last_word(out, *nulls);
      if ((c == '[' || c == '{') && ++depth > deepest_json)
        refuse(file.name, {"the ", what, " is nested more than ", deepest_json, " deep"});
      if ((c == ']' || c == '}') && depth > 0) --depth;
      if (c == '"') quoted = !quoted, opened = out.size(), string_length = 0;
    }
    if (values > most_values || out.size() > most_json_bytes)
      refuse(file.name, {"the ", what, " is over the limit of ", most_values,
                         " keys and values, or of ", most_json_bytes, " bytes of them"});
  }
  return out;
}

struct json_value {
  enum kind : std::uint8_t { object, array, string, count, negative, too_large, other } is;
  std::span<const std::string> path;  ///< The key in each container around it; empty in an array.
  std::string_view text;
  i64 number;                 ///< The bits of a `double`, if that is the type.
  std::optional<dtype> type;  ///< Of a number or a bool.
};

/// Turns nlohmann's events into one call of `visit` for each value, outermost first.
class json_walk {
  const char* const what_;  ///< What the messages call the JSON.
  const json_dialect dialect_;
  std::vector<u64> nulls_;
  std::size_t next_null_ = 0;
  std::string keys_[deepest_json];
  by_name<std::string> seen_[deepest_json];
  std::size_t depth_ = 0;

  INGOT_DETAIL_NOINLINE bool give(json_value::kind is, std::string_view text = {}, i64 number = 0,
                                  std::optional<dtype> type = {}) {
    if (depth_ == 0 && is != json_value::object)
      refuse(file.name, {"the ", what_, " is JSON, but not an object"});
    if (depth_ > 0) visit({is, {keys_, depth_}, text, number, type});
    return true;
  }

  INGOT_DETAIL_NOINLINE bool open(json_value::kind is) {
    give(is);
    keys_[depth_].clear(), seen_[depth_++].clear();
    return true;
  }

  bool close() { return --depth_, leave(), true; }

  bool give_real(json_value::kind is, u64 bits) {
    return give(is, {}, static_cast<i64>(bits), dtype::float64);
  }

 protected:
  const byte_source& file;

  json_walk(const byte_source& from, const char* what,
            json_dialect dialect = json_dialect::standard)
      : what_(what), dialect_(dialect), file(from) {}
  ~json_walk() = default;
  virtual void visit(const json_value& value) = 0;
  /// An array or an object has ended.
  virtual void leave() {}

 public:
  INGOT_DETAIL_COLD void run(u64 offset, u64 length) {
    const std::string text = compact_json(file, what_, offset, length,
                                          dialect_ == json_dialect::python ? &nulls_ : nullptr);
    // This is what json::sax_parse does for text. That also compiles five binary formats' readers.
    using input = nlohmann::detail::iterator_input_adapter<const char*>;
    nlohmann::detail::parser<nlohmann::json, input>(input(text.data(), text.data() + text.size()))
        .sax_parse(this);
  }

  bool null() {
    const u64 bits = next_null_ < nulls_.size() ? nulls_[next_null_++] : 0;
    return bits ? give_real(json_value::other, bits) : give(json_value::other);
  }
  bool boolean(bool b) { return give(json_value::other, {}, b, dtype::boolean); }
  bool binary(const auto&) { return give(json_value::other); }
  bool string(const std::string& text) { return give(json_value::string, text); }
  bool number_integer(i64 n) {
    return give(n < 0 ? json_value::negative : json_value::count, {}, n, dtype::int64);
  }
  bool number_unsigned(u64 n) {
    return n >> 63 ? number_float(static_cast<double>(n), {}) : number_integer(static_cast<i64>(n));
  }
  bool number_float(double x, const std::string&) {
    return give_real(x < 0         ? json_value::negative
                     : x >= 0x1p63 ? json_value::too_large
                                   : json_value::other,
                     std::bit_cast<u64>(x));
  }
  bool start_object(std::size_t) { return open(json_value::object); }
  bool start_array(std::size_t) { return open(json_value::array); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }
  INGOT_DETAIL_NOINLINE bool key(const std::string& name) {
    if (!seen_[depth_ - 1].try_emplace(name).second)
      refuse(file.name, {"the ", what_, " has a duplicate key \"", shown(name), "\""});
    keys_[depth_ - 1] = name;
    return true;
  }
  bool parse_error(std::size_t, const std::string&, const std::exception& problem) {
    // What comes before the dash is a position in the compacted text, which would mislead.
    const char* cause = std::strstr(problem.what(), " - ");
    std::string place;
    for (const std::string& name : std::span(keys_, depth_))
      if (!name.empty()) place = spelled({", after the key \"", shown(name), "\""});
    refuse(file.name, {"the ", what_,
                       " is not valid JSON: ", shown(cause ? cause + 3 : problem.what()), place});
  }
};

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
