// Reads the data that emit_tests.py writes, and compares results with it.
#include "pytorch/check.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <ingot/core/error.hpp>
#include <sstream>

#include "pytorch/on_device.hpp"

namespace pytorch {
namespace {

constexpr long double step = 0x1p-20L;

/// Elements agree within `ratio * (|expected| + floor)`.
struct tolerance {
  long double ratio, floor;
};
constexpr tolerance of_slopes{1e-6L, 1};

tolerance tolerance_of(const std::string& dtype) {
  if (dtype == "f64") return {1e-10L, 1e-3L};
  if (dtype == "f32") return {2e-6L, 1};
  if (dtype == "f16") return {0x1p-9L, 0.5L};
  if (dtype == "bf16") return {0x1p-6L, 0.5L};
  return {0, 0};
}

struct output {
  std::string label;
  int value = 0;      ///< The output that holds the op's value.
  int variable = 0;   ///< The input that this is the gradient by; -1 for the value itself.
  int cotangent = 0;  ///< The input that weights the op's value.
  bool signed_zeros = false, relative = false;
  array expected;
  std::vector<bool> unchecked;
};

struct sample {
  std::string label;
  bool smooth = false;
  int operands = 0;
  arrays inputs;
  std::vector<output> outputs;  ///< None if PyTorch raises an error.
};

array read_array(std::istream& in, std::vector<bool>& unchecked) {
  array result;
  std::size_t rank = 0;
  in >> result.dtype >> rank;
  result.sizes.resize(rank);
  std::int64_t count = 1;
  for (std::int64_t& size : result.sizes) in >> size, count *= size;
  for (std::string word; count-- > 0 && in >> word;) {
    unchecked.push_back(word == "any");
    result.values.push_back(std::strtold(word.c_str(), nullptr));
  }
  return result;
}

std::size_t read_count(std::istream& in) {
  std::size_t count = 0;
  in >> count;
  return count;
}

std::vector<sample> read_function(std::istream& in) {
  std::vector<sample> samples(read_count(in));
  for (sample& s : samples) {
    std::getline(in >> std::ws, s.label) >> s.smooth >> s.operands;
    std::vector<bool> unused;
    s.inputs.resize(read_count(in));
    for (array& input : s.inputs) input = read_array(in, unused);
    s.outputs.resize(read_count(in));
    for (output& o : s.outputs) {
      std::getline(in >> std::ws, o.label);
      in >> o.value >> o.variable >> o.cotangent >> o.signed_zeros >> o.relative;
      o.expected = read_array(in, o.unchecked);
    }
  }
  return samples;
}

std::string type_of(const array& x) {
  std::string text = x.dtype + "[";
  for (const std::int64_t size : x.sizes) text += " " + std::to_string(size);
  return text + " ]";
}

/// Empty if there are none. Inputs of the result's sizes are shown beside each.
std::string differences(const array& got, const output& wanted, tolerance within, const sample& s) {
  if (type_of(got) != type_of(wanted.expected))
    return type_of(got) + ", not " + type_of(wanted.expected);
  std::ostringstream out;
  out.precision(12);
  for (std::size_t i = 0, shown = 0; i < got.values.size() && shown < 6; ++i) {
    const long double a = got.values[i], b = wanted.expected.values.at(i);
    const bool near =
        std::isfinite(b) && std::abs(a - b) <= within.ratio * (std::abs(b) + within.floor);
    const bool wrong_zero = wanted.signed_zeros && a == b && std::signbit(a) != std::signbit(b);
    if (wanted.unchecked[i] || (std::isnan(a) && std::isnan(b))) continue;
    if ((a == b || near) && !wrong_zero) continue;
    out << (shown++ ? "; " : "") << "element " << i << " is " << a << ", not " << b;
    for (int j = 0; j < s.operands; ++j)
      if (s.inputs[j].sizes == got.sizes) out << (j ? " and " : " for ") << s.inputs[j].values[i];
  }
  return out.str();
}

void report(const sample& s, const output& o, const char* reference, const std::string& found) {
  CHECK_MESSAGE(found.empty(), o.label, " [", s.label, "] against ", std::string(reference), ": ",
                found);
}

/// `loosest` is for results that were computed in a narrower type than their own.
void check_answers(const sample& s, const arrays& got, tolerance loosest = {0, 0}) {
  REQUIRE(got.size() == s.outputs.size());
  const bool fixed = std::ranges::all_of(s.inputs, &array::fixed);
  for (std::size_t i = 0; i < got.size(); ++i) {
    output o = s.outputs[i];
    tolerance within = tolerance_of(o.expected.dtype);
    if (o.relative && o.expected.dtype == "f64") within.floor = 1e-300L;
    if (within.ratio > 0 && within.ratio < loosest.ratio) within = loosest, o.signed_zeros = false;
    report(s, o, "PyTorch",
           fixed && !got[i].fixed ? "a run-time dim" : differences(got[i], o, within, s));
  }
}

/// The central difference of each result along `direction`, which has an array for each operand.
arrays slopes(const sample& s, runner first, const arrays& direction) {
  const auto moved = [&](long double by) {
    arrays inputs = s.inputs;
    for (std::size_t j = 0; j < direction.size(); ++j)
      for (std::size_t i = 0; i < direction[j].values.size(); ++i)
        inputs[j].values[i] += by * direction[j].values[i];
    return first(inputs);
  };
  arrays result = moved(step);
  const arrays below = moved(-step);
  for (std::size_t j = 0; j < result.size(); ++j)
    for (std::size_t i = 0; i < result[j].values.size(); ++i)
      result[j].values[i] = (result[j].values[i] - below[j].values[i]) / (2 * step);
  return result;
}

void check_slope(const sample& s, output o, const array& got, const array& slope, const char* how) {
  o.expected = slope, o.signed_zeros = false;
  const bool finite = std::ranges::all_of(slope.values, [](auto x) { return std::isfinite(x); });
  report(s, o, how, finite ? differences(got, o, of_slopes, s) : "the sample is not smooth");
}

void check_first_order(const sample& s, runner first, const arrays& got) {
  arrays estimates = got;
  for (int j = 0; j < s.operands; ++j)
    for (std::size_t i = 0; s.inputs[j].dtype == "f64" && i < s.inputs[j].values.size(); ++i) {
      arrays direction(j + 1);
      direction[j].values.resize(i + 1), direction[j].values[i] = 1;
      const arrays change = slopes(s, first, direction);
      for (std::size_t k = 0; k < got.size(); ++k) {
        const output& o = s.outputs[k];
        if (o.variable != j) continue;
        long double& total = estimates[k].values.at(i) = 0;
        for (std::size_t e = 0; e < change[o.value].values.size(); ++e)
          total += change[o.value].values[e] * s.inputs[o.cotangent].values.at(e);
      }
    }
  for (std::size_t k = 0; k < got.size(); ++k)
    if (s.outputs[k].variable >= 0)
      check_slope(s, s.outputs[k], got[k], estimates[k], "finite differences");
}

/// Differentiating by the cotangents as well gives even a linear op something to get wrong.
void check_second_order(const sample& s, runner first, runner second) {
  arrays direction(s.operands), inputs = s.inputs;
  double phase = 0;
  for (int j = 0; j < s.operands; ++j) {
    if (s.inputs[j].dtype != "f64") continue;
    direction[j] = s.inputs[j];
    for (long double& x : direction[j].values) x = std::round(std::sin(++phase) * 1024) / 1024;
    inputs.push_back(direction[j]);
  }
  const arrays got = second(inputs), estimates = slopes(s, first, direction);
  REQUIRE(got.size() == estimates.size());
  for (std::size_t k = 0; k < got.size(); ++k)
    check_slope(s, s.outputs[k], got[k], estimates[k], "finite differences, at second order");
}

/// Only `float` goes into images, so the smooth samples of doubles also run in `float`.
void check_on_device(const std::vector<sample>& samples, graph_source captured, bool needs_images) {
  using ingot::storage;
  for (const storage kind : {storage::buffer, storage::image, storage::image_half})
    for (const bool narrows : {false, true}) {
      INFO("with ", std::string(support::name_of(kind)), std::string(narrows ? ", in float" : ""));
      const on_device run(captured, kind, narrows);
      for (const sample& s : samples) {
        INFO("sample: ", s.label);
        if (narrows && !(s.smooth && run.has_products())) continue;
        if (s.outputs.empty()) {
          CHECK_THROWS_AS(run(s.inputs), ingot::error);
          continue;
        }
        const arrays got = run(s.inputs);
        const bool halves = kind == storage::image_half && run.read_images();
        check_answers(s, got, {halves ? 2e-2L : narrows ? 2e-5L : 0, 1});
        const bool is_empty =
            std::ranges::any_of(s.inputs, [](const array& x) { return x.values.empty(); });
        if (needs_images && narrows && kind != storage::buffer && !is_empty)
          CHECK(run.read_images());
      }
    }
}

}  // namespace

void check(const char* path, int number, graph_source captured, runner first, runner second) {
  static std::ifstream file(path);
  static std::vector<std::vector<sample>> functions;
  while (std::ssize(functions) <= number) functions.push_back(read_function(file));
  REQUIRE_MESSAGE(file.good(), "cannot read ", std::string(path));
  if (const char* mode = std::getenv("INGOT_TEST_OPENCL"))
    return check_on_device(functions[number], captured, std::string(mode) == "images");

  for (sample& s : functions[number]) {
    INFO("sample: ", s.label);
    if (s.outputs.empty()) {
      CHECK_THROWS_AS(first(s.inputs), ingot::error);
      continue;
    }
    const arrays got = first(s.inputs);
    check_answers(s, got);
    if (s.smooth && second) check_first_order(s, first, got), check_second_order(s, first, second);
  }
}

}  // namespace pytorch
