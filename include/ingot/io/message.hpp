// Builds the messages about files, which may be long and may quote anything that a file holds.
//
// Every program that loads weights compiles the readers, so they are not templates, and pass their
// messages as lists of pieces to keep their code small.
#pragma once

#include <ingot/core/dtype.hpp>
#include <ingot/core/error.hpp>

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

/// Text or a number. A list of these compiles to far less code than a chain of `+` on strings.
struct piece {
  const char* first = nullptr;
  u64 value;  ///< The length of the text, if there is one.

  piece(std::string_view text) : first(text.empty() ? "" : text.data()), value(text.size()) {}
  piece(const char* text) : piece(std::string_view(text)) {}
  piece(const std::string& text) : piece(std::string_view(text)) {}
  piece(std::integral auto number) : value(static_cast<u64>(number)) {}
};

using pieces = std::initializer_list<piece>;

INGOT_DETAIL_NOINLINE INGOT_DETAIL_COLD inline void append(std::string& out, pieces all) {
  for (const piece& p : all) {
    char digits[24];
    if (p.first) out.append(p.first, p.value);
    else std::snprintf(digits, sizeof digits, "%llu", 0ULL + p.value), out.append(digits);
  }
}

INGOT_DETAIL_NOINLINE INGOT_DETAIL_COLD inline std::string spelled(pieces all) {
  std::string out;
  append(out, all);
  return out;
}

/// Text from a file, cut short and without control characters.
INGOT_DETAIL_NOINLINE INGOT_DETAIL_COLD inline std::string shown(std::string_view text) {
  constexpr std::size_t longest = 200;
  std::string out(text.substr(0, longest));
  for (char& c : out)
    if (static_cast<unsigned char>(c) < ' ' || c == '\x7f') c = '?';
  return text.size() > longest ? out.append("...") : out;
}

INGOT_DETAIL_NOINLINE INGOT_DETAIL_COLD inline std::string listed(std::span<const i64> sizes,
                                                                  const char* separator = ", ") {
  std::string out;
  for (const i64 size : sizes) append(out, {out.empty() ? "" : separator, size});
  return out;
}

/// Fails with "subject: cause".
[[noreturn]] INGOT_DETAIL_NOINLINE INGOT_DETAIL_COLD inline void refuse(std::string_view subject,
                                                                        pieces cause) {
  std::string message = spelled({subject, ": "});
  append(message, cause);
  fail_with(message.c_str());
}

/// Gathers what is wrong with a file's keys, so that one error lists it all.
class problem_list {
  std::string lines_;
  std::size_t count_ = 0;

 public:
  INGOT_DETAIL_NOINLINE void add(std::string_view key, pieces cause) {
    append(lines_, {"\n  ", shown(key), key.empty() ? "" : ": "}), append(lines_, cause);
    ++count_;
  }

  void advise(pieces advice) { append(lines_, {"\n  "}), append(lines_, advice); }

  void refuse_if_any(std::string_view subject) const {
    if (count_ > 0) refuse(subject, {count_, count_ == 1 ? " problem" : " problems", lines_});
  }
};

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
