// Reads the header of a .npy file or member: a Python dict with three keys.
#pragma once

#include <ingot/io/catalogue.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

class npy_header {
  region_reader in_;
  stored_tensor& out_;
  std::string text_;
  std::string_view rest_;

  [[noreturn]] INGOT_DETAIL_NOINLINE void malformed() const {
    refuse(in_.subject(), {"the .npy header is malformed at \"", shown(rest_.substr(0, 40)), "\""});
  }

  INGOT_DETAIL_NOINLINE bool take(std::string_view token) {
    rest_.remove_prefix(at_most(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  INGOT_DETAIL_NOINLINE void expect(std::string_view token) {
    if (!take(token)) malformed();
  }

  INGOT_DETAIL_NOINLINE std::string_view quoted() {
    const char quote = take("\"") ? '"' : (expect("'"), '\'');
    const std::string_view inside = rest_.substr(0, rest_.find(quote));
    rest_.remove_prefix(inside.size());
    expect({&quote, 1});
    return inside;
  }

  /// After an item of a dict or a tuple: whether another follows.
  INGOT_DETAIL_NOINLINE bool continues(std::string_view closer) {
    if (take(",")) return !take(closer);
    return expect(closer), false;
  }

  void skip_structure() {
    for (std::size_t depth = 1; depth > 0;)
      if (take("[")) ++depth;
      else if (take("]")) --depth;
      else if (rest_.starts_with('\'') || rest_.starts_with('"') || rest_.empty()) quoted();
      else rest_.remove_prefix(1);
  }

  void read_type() {
    if (take("[")) return skip_structure(), static_cast<void>(out_.lacking = "a structured dtype");
    const std::string_view whole = quoted();
    const std::string_view code = whole.substr(whole.find_first_of("<>|=") == 0);
    out_.big_endian = whole.starts_with('>');
    for (const type_names& known : file_types)
      if (!code.empty() && known.in_numpy == code) return static_cast<void>(out_.type = known.type);
    out_.lacking = code.starts_with('O') ? spelled({"an object array (a pickle)"})
                                         : spelled({"the dtype \"", shown(whole), "\""});
  }

  i64 read_size() {
    if (take("-")) refuse(in_.subject(), {"a size in the shape is negative"});
    const std::string_view digits = rest_.substr(0, rest_.find_first_not_of("0123456789"));
    if (digits.empty()) malformed();
    i64 size = 0;
    for (const char digit : digits)
      if (INGOT_DETAIL_MULTIPLY_OVERFLOWS(size, 10, &size) ||
          INGOT_DETAIL_ADD_OVERFLOWS(size, digit - '0', &size))
        refuse(in_.subject(), {"a size in the shape overflows"});
    rest_.remove_prefix(digits.size());
    take("L");  // Python 2 wrote its long integers so.
    return size;
  }

  void read_shape() {
    expect("(");
    for (bool more = !take(")"); more; more = continues(")")) {
      if (out_.shape.size() == most_stored_axes) refuse(in_.subject(), {"it has too many axes"});
      out_.shape.push_back(read_size());
    }
  }

  void read_dict() {
    int seen = 0;
    expect("{");
    for (bool more = !take("}"); more; more = continues("}")) {
      const std::string_view key = quoted();
      const int bit = key == "descr" ? 1 : key == "shape" ? 2 : key == "fortran_order" ? 4 : 0;
      if (!bit || seen & bit)
        refuse(in_.subject(), {"the .npy header has ", bit ? "a duplicate" : "an unknown",
                               " key \"", shown(key), "\""});
      seen |= bit;
      expect(":");
      if (bit == 1) read_type();
      else if (bit == 2) read_shape();
      else if (take("True")) out_.column_major = true;
      else expect("False");
    }
    if (seen != 7) refuse(in_.subject(), {"the .npy header lacks descr, fortran_order or shape"});
    if (take(""); !rest_.empty()) malformed();
  }

 public:
  /// `out` knows where its bytes are.
  npy_header(stored_tensor& out, std::string_view key) : in_(out.bytes, key), out_(out) {}

  INGOT_DETAIL_COLD INGOT_DETAIL_NOINLINE void read() {
    const std::string start = in_.text(8);
    if (!start.starts_with(npy_magic)) refuse(in_.subject(), {"it is not a .npy array"});
    const u64 version = number_in(start, 6, 1), width = version == 1 ? 2 : 4;
    if (version < 1 || version > 3) refuse(in_.subject(), {"unknown .npy version ", version});
    const u64 length = number_in(in_.text(width), 0, width);
    constexpr u64 longest = 1 << 20;
    if (length > longest)
      refuse(in_.subject(),
             {"the header's length, ", length, " bytes, is over the limit of ", longest});
    while (text_.size() < length) text_ += in_.text(at_most(length - text_.size(), chunk_bytes));
    rest_ = text_;
    read_dict();
    out_.header = in_.position();
    check_size(out_, in_.subject());
  }
};

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
