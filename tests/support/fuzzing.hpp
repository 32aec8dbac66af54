// What the fuzzers share. INGOT_FUZZ_FIRST and INGOT_FUZZ_COUNT choose other seeds.
#pragma once

#include <cstdlib>

#include "support/random_graph.hpp"
#include "support/random_graph_shrink.hpp"

namespace support {

struct seed_range {
  int first = setting("INGOT_FUZZ_FIRST", 0), count;

  explicit seed_range(int usual_count) : count(setting("INGOT_FUZZ_COUNT", usual_count)) {}

 private:
  static int setting(const char* name, int otherwise) {
    const char* text = std::getenv(name);
    return text ? std::atoi(text) : otherwise;
  }
};

/// Now and then an index is out of range.
inline example example_for(int seed, bool layers = false) {
  dice roll(seed);
  random_graph source(roll, layers);
  call given = random_call(source.g, roll, source.index_limits);
  for (const auto& [input, limit] : source.index_limits)
    if (elements& ids = given.inputs[input]; !ids.empty() && roll.one_in(16))
      ids[roll.below(std::ssize(ids))] = roll.among({-1, -100, 100000});
  return {std::move(source.g), std::move(given)};
}

/// How many graphs reached each feature, so that a test cannot pass by missing them.
using census = std::map<std::string, int>;

/// A fault without its numbers.
inline std::string kind_of(const std::string& fault) {
  std::string words = fault.substr(0, std::min(fault.find("element"), fault.find('\n')));
  std::erase_if(words, [](char c) { return c >= '0' && c <= '9'; });
  return words;
}

}  // namespace support
