// Walks the JSON in a file, in bounded time and memory whatever it holds.
#pragma once

#include <ingot/io/catalogue.hpp>

#include <nlohmann/json.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

inline constexpr u64 longest_header = 100'000'000;
inline constexpr std::size_t deepest_json = 16, most_json_bytes = 1 << 24;

/// The JSON without its runs of blanks and its very long strings, which only metadata has. The
/// parser would keep several copies of either. Also checks the limits, the depth among them.
inline std::string compact_json(const byte_source& file, const char* what, u64 offset, u64 length) {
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
  i64 number;
};

/// Turns nlohmann's events into one call of `visit` for each value, outermost first.
class json_walk {
  const char* const what_;  ///< What the messages call the JSON.
  std::string keys_[deepest_json];
  by_name<std::string> seen_[deepest_json];
  std::size_t depth_ = 0;

  INGOT_DETAIL_NOINLINE bool give(json_value::kind is, std::string_view text = {}, i64 number = 0) {
    if (depth_ == 0 && is != json_value::object)
      refuse(file.name, {"the ", what_, " is JSON, but not an object"});
    if (depth_ > 0) visit({is, {keys_, depth_}, text, number});
    return true;
  }

  INGOT_DETAIL_NOINLINE bool open(json_value::kind is) {
    give(is);
    keys_[depth_].clear(), seen_[depth_++].clear();
    return true;
  }

 protected:
  const byte_source& file;

  json_walk(const byte_source& from, const char* what) : what_(what), file(from) {}
  ~json_walk() = default;
  virtual void visit(const json_value& value) = 0;

 public:
  INGOT_DETAIL_COLD void run(u64 offset, u64 length) {
    const std::string text = compact_json(file, what_, offset, length);
    // This is what json::sax_parse does for text. That also compiles five binary formats' readers.
    using input = nlohmann::detail::iterator_input_adapter<const char*>;
    nlohmann::detail::parser<nlohmann::json, input>(input(text.data(), text.data() + text.size()))
        .sax_parse(this);
  }

  bool null() { return give(json_value::other); }
  bool boolean(bool) { return give(json_value::other); }
  bool binary(const auto&) { return give(json_value::other); }
  bool string(const std::string& text) { return give(json_value::string, text); }
  bool number_integer(i64 n) { return give(n < 0 ? json_value::negative : json_value::count); }
  bool number_unsigned(u64 n) {
    return n >> 63 ? give(json_value::too_large) : give(json_value::count, {}, static_cast<i64>(n));
  }
  bool number_float(double x, const std::string&) {
    return give(x < 0         ? json_value::negative
                : x >= 0x1p63 ? json_value::too_large
                              : json_value::other);
  }
  bool start_object(std::size_t) { return open(json_value::object); }
  bool start_array(std::size_t) { return open(json_value::array); }
  bool end_object() { return --depth_, true; }
  bool end_array() { return --depth_, true; }
  INGOT_DETAIL_NOINLINE bool key(const std::string& name) {
    if (!seen_[depth_ - 1].try_emplace(name).second)
      refuse(file.name, {"the ", what_, " has a duplicate key \"", shown(name), "\""});
    keys_[depth_ - 1] = name;
    return true;
  }
  bool parse_error(std::size_t, const std::string&, const std::exception& problem) {
    // What comes before the dash is a position in the compacted text, which would mislead.
    const char* cause = std::strstr(problem.what(), " - ");
    refuse(file.name,
           {"the ", what_, " is not valid JSON: ", shown(cause ? cause + 3 : problem.what())});
  }
};

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
