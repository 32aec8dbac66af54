// Picks the instruction set at run time.
#pragma once

#include <ingot/backend/cpu/isa/sets.hpp>
#include <string>

namespace ingot {
namespace detail::inline INGOT_DETAIL_ABI {

/// A position in `set_names`, or -1.
inline int rank_of_set(const char* name) {
  int rank = static_cast<int>(std::size(set_names)) - 1;
  while (rank >= 0 && std::strcmp(name, set_names[rank]) != 0) --rank;
  return rank;
}

/// A position in `cpu_sets`. `cap` is the value of INGOT_ISA, or null.
INGOT_DETAIL_COLD inline int choose_set(const char* cap) {
  const int highest = cap && *cap ? rank_of_set(cap) : INT_MAX;
  if (highest < 0) {
    std::string names;
    for (const char* name : set_names) names.append(names.empty() ? "" : ", ").append(name);
    fail("ingot: INGOT_ISA is \"%s\"; it can be one of %s", cap, names.c_str());
  }
  int chosen = cpu_sets::size - 1;
  while (chosen > 0 &&
         (rank_of_set(cpu_sets::names[chosen]) > highest || !cpu_sets::is_supported[chosen]()))
    --chosen;
  if (!cpu_sets::is_supported[chosen]())
    fail("ingot: this CPU lacks %s, and the build has no lower instruction set; see INGOT_ISAS",
         cpu_sets::names[chosen]);
  return chosen;
}

inline int chosen_set() {
  static const int chosen = choose_set(std::getenv("INGOT_ISA"));
  return chosen;
}

}  // namespace detail::inline INGOT_DETAIL_ABI

inline namespace INGOT_DETAIL_ABI {

/// The instruction set in use: "sse2", "avx2", "avx512", "arm64+neon", "arm32+neon", "wasm" or
/// "scalar".
inline std::string_view cpu_isa() { return detail::cpu_sets::names[detail::chosen_set()]; }

}  // namespace INGOT_DETAIL_ABI
}  // namespace ingot
