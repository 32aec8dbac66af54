// Reads the lines of a text, however its editor marked it and ended them.
#pragma once

#include <istream>
#include <string>
#include <string_view>
#include <vector>

inline std::vector<std::string> lines_of(std::istream& text) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  std::vector<std::string> lines;
  for (std::string line; std::getline(text, line);) {
    if (lines.empty() && line.starts_with(byte_order_mark)) line.erase(0, byte_order_mark.size());
    if (line.ends_with('\r')) line.pop_back();
    lines.push_back(line);
  }
  return lines;
}
