// Reads the equation of an `einsum`.
#pragma once

#include <ingot/core/extent.hpp>

namespace ingot::detail {

/// One label for each axis. 0 to 7 are the axes under `...`, aligned at the end; then come A to Z
/// and a to z, which is the order of an output that is left out.
struct labels {
  static constexpr int kinds = max_rank + 52;

  int size = 0;  ///< May pass `max_rank`, which makes it invalid.
  int at[max_rank]{};

  constexpr void push(int label) {
    if (size < max_rank) at[size] = label;
    ++size;
  }
  /// The first axis with this label, or -1.
  constexpr int find(int label) const {
    for (int i = 0; i < size && i < max_rank; ++i)
      if (at[i] == label) return i;
    return -1;
  }
  /// A bit for each label that occurs.
  constexpr u64 set() const {
    u64 bits = 0;
    for (int i = 0; i < size; ++i) bits |= u64{1} << at[i];
    return bits;
  }
  /// These, and then those of `more` that are new and in `wanted`.
  constexpr labels with(const labels& more, u64 wanted = ~u64{0}) const {
    labels result = *this;
    for (int i = 0; i < more.size; ++i)
      if ((wanted >> more.at[i] & 1) && result.find(more.at[i]) < 0) result.push(more.at[i]);
    return result;
  }
};

template <int Operands>
struct equation {
  enum class fault : std::uint8_t { none, syntax, count, rank, output };

  fault problem = fault::none;
  labels operands[Operands];
  labels result;

  constexpr equation(const char* next, const int (&ranks)[Operands]) {
    int uses[labels::kinds] = {}, hidden = 0;
    for (int i = 0; i < Operands; ++i) {
      if (i > 0 && *next != ',') report(*next && *next != '-' ? fault::syntax : fault::count);
      if (problem != fault::none) return;
      next += i > 0;
      labels& own = operands[i];
      const char* again = next;
      const int unnamed = ranks[i] - read(again, 0).size;
      own = read(next, unnamed);
      if (own.size != ranks[i])
        report(*next && *next != ',' && *next != '-' ? fault::syntax : fault::rank);
      if (problem != fault::none) return;
      if (unnamed > hidden) hidden = unnamed;
      for (int axis = 0; axis < own.size; ++axis) ++uses[own.at[axis]];
    }

    if (next[0] == '-' && next[1] == '>') {
      result = read(next += 2, hidden);
    } else {
      for (int label = 0; label < labels::kinds; ++label)
        if (label < max_rank ? uses[label] > 0 : uses[label] == 1) result.push(label);
    }
    if (*next) report(*next == ',' ? fault::count : fault::syntax);
    if (result.size > max_rank) report(fault::output);
    for (int i = 0; i < result.size && problem == fault::none; ++i)
      if (uses[result.at[i]] == 0 || result.find(result.at[i]) != i) report(fault::output);
  }

  /// The labels that the operands from `first` on, or the result, still need.
  constexpr u64 needed_from(int first) const {
    u64 bits = result.set();
    for (int i = first; i < Operands; ++i) bits |= operands[i].set();
    return bits;
  }

 private:
  constexpr void report(fault found) {
    if (problem == fault::none) problem = found;
  }

  /// One term, in which `...` stands for `unnamed` axes.
  static constexpr labels read(const char*& next, int unnamed) {
    labels term;
    for (bool has_dots = false;; ++next) {
      if (*next >= 'A' && *next <= 'Z') {
        term.push(max_rank + *next - 'A');
      } else if (*next >= 'a' && *next <= 'z') {
        term.push(max_rank + 26 + *next - 'a');
      } else if (!has_dots && next[0] == '.' && next[1] == '.' && next[2] == '.') {
        for (int i = unnamed; i > 0; --i) term.push(max_rank - i);
        has_dots = true, next += 2;
      } else if (*next != ' ') {
        return term;
      }
    }
  }
};

}  // namespace ingot::detail
