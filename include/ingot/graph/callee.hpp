// What a graph knows of the functions that it calls, and of the tensors that it was not passed.
#pragma once

#include <ingot/core/argument.hpp>
#include <ingot/core/extent.hpp>
#include <ingot/core/list.hpp>
#include <ingot/core/precision.hpp>

namespace ingot::detail {

struct graph;
struct fired_rule;
struct implicit_operation;

/// Under UBSan, g++ can tell in constant evaluation that two inline variables are one, but not that
/// they are two.
constexpr bool is_same_object(const void* a, const void* b) {
  if (!INGOT_DETAIL_CLANG && INGOT_DETAIL_CAPTURING && !INGOT_DETAIL_IS_KNOWN(a == b)) return false;
  return a == b;
}

/// A function with options, captured for one signature; or a hand-written kernel. One static object
/// serves every call of it. Flags say which pointers are set: under UBSan, g++ cannot compare a
/// function's address with null in constant evaluation.
struct routine {
  const char* name = "";
  graph (*body)() = nullptr;  ///< Its outputs are the results, the saved values and the updates.
  int arguments = 0;          ///< The inputs that are not implicit.
  int results = 0;
  bool barrier = false, backward_barrier = false;

  /// If the body takes an integer as a size: the same function, for when a kernel computes that.
  const routine* masked = nullptr;

  bool has_backward = false;
  /// Takes a gradient for each result, then the saved values, then its own implicit inputs.
  graph (*backward)() = nullptr;
  int saved = -1;                    ///< -1 if the arguments are.
  const int* gradient_of = nullptr;  ///< For each argument, a result of `backward` or -1.

  bool is_by_hand = false;
  void (*by_hand)(const argument* out_and_inputs) = nullptr;
};

/// Some of the inputs or outputs of a call.
struct port_set {
  static constexpr int capacity = 512;
  u64 bits[capacity / 64];

  constexpr bool has(int i) const { return i < capacity && (bits[i / 64] >> i % 64 & 1); }
  constexpr void insert(int i) {
    if (i >= capacity) fail("ingot: a call that is differentiated has at most 512 tensors");
    bits[i / 64] |= u64{1} << i % 64;
  }
  constexpr int count_below(int end) const {
    int count = 0;
    for (int i = 0; i < end; ++i) count += has(i);
    return count;
  }
  constexpr bool operator==(const port_set&) const = default;
};

/// What each input of a call is rounded to, where it is a weight.
struct input_precisions {
  bool any;
  port_set bits[3];

  constexpr precision of(int input) const {
    return static_cast<precision>(bits[0].has(input) + 2 * bits[1].has(input) +
                                  4 * bits[2].has(input));
  }
  constexpr void set(int input, precision to) {
    for (int i = 0; i < 3; ++i)
      if (static_cast<int>(to) >> i & 1) bits[i].insert(input), any = true;
  }
  constexpr bool operator==(const input_precisions&) const = default;
};

/// How a call that stands for a scan runs its body. See `outline.hpp`.
struct loop_form {
  int scan;  ///< Its node, in the graph that still has it.
  int carries, slices;
  i64 steps;  ///< A size.
  bool reverse;

  constexpr bool operator==(const loop_form&) const = default;
};

struct callee {
  enum class part : std::uint8_t {
    forward,
    derived_backward,  ///< Takes the inputs and the `given` gradients; returns the `wanted` ones.
    custom_backward,
    by_hand,
    loop,
    in_place  ///< A barrier whose `wanted` inputs are carries, as a loop's first ones are.
  };

  const routine* of;
  part is;
  bool throws;
  port_set wanted, given;
  loop_form loop{};
  input_precisions precisions{};

  constexpr bool operator==(const callee& o) const {
    return is_same_object(of, o.of) && is == o.is && throws == o.throws && wanted == o.wanted &&
           given == o.given && loop == o.loop &&
           ((!precisions.any && !o.precisions.any) || precisions == o.precisions);
  }
};

/// A carry is an input that the callee updates where it lies. The call's first results are those.
constexpr bool is_carry(const callee& c, int input) {
  return c.is == callee::part::in_place ? c.wanted.has(input) : input < c.loop.carries;
}

constexpr bool is_barrier(const callee& c) {
  return c.is != callee::part::forward || c.of->barrier;
}

/// A global, or a capture.
struct implicit_input {
  const void* address;
  const implicit_operation* kind;
};

/// What the function that a graph comes from was told.
struct graph_options {
  const char* name = "an expression";
  bool sizes_from_data = true;  ///< Whether an integer input may become a size.
  /// Whether a product whose only user is a sum may skip its rounding. An expression is a tree, so
  /// there a product that is used twice, or in two statements, looks like two that are used once.
  bool fuses_products = true;
  /// Whether its frozen inputs are so only for one run of a loop, which has to repay their packing.
  bool folds_in_each_call = false;
  /// Whether it is only ever prepared, so that what it computes from constants can be folded too.
  bool folds_constants = false;
  bool has_rules = false;
  void (*apply_rules)(graph&, list<fired_rule>* log) = nullptr;
};

}  // namespace ingot::detail
