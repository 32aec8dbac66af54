// Runs a graph on the Eigen backend with its elements given as doubles, and prints graphs.
#pragma once

#include <cmath>
#include <ingot/backend/interface.hpp>
#include <optional>
#include <sstream>
#include <vector>

namespace support {

using namespace ingot::detail;

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

[[noreturn]] inline void complain(const std::string& what) { throw std::runtime_error(what); }

/// Tells 0.0 from -0.0, and takes any NaN for any other.
inline bool identical(double a, double b) {
  return std::bit_cast<u64>(a) == std::bit_cast<u64>(b) || (std::isnan(a) && std::isnan(b));
}

/// `run_on_eigen`, compiled once for all the tests.
void run_reference(const graph& g, const i64* sizes, const argument* arguments);

/// One element as the Eigen backend holds it: an integer, or the bits of a double.
using lane = i64;

/// A pointwise op on single elements. `from` is the type of the operands, a condition apart.
lane scalar_result(op code, dtype to, dtype from, lane a, lane b = 0, lane c = 0);
lane read_element(dtype type, const unsigned char* bytes);
void write_element(dtype type, lane x, unsigned char* bytes);

inline lane lane_of(dtype type, double x) {
  return scalar_result(op::cast, type, dtype::float64, std::bit_cast<lane>(x));
}
inline double number_in(dtype type, lane x) {
  return is_float(type) ? std::bit_cast<double>(x) : static_cast<double>(x);
}

/// Row-major.
using elements = std::vector<double>;

/// What one call gives a graph.
struct call {
  std::vector<i64> variables;  ///< By term; the entries of other terms are ignored.
  std::vector<elements> inputs;
};

/// The numbers that a table's sizes stand for.
class size_values {
  std::vector<i64> values_;

 public:
  size_values(const list<size_term>& terms, std::vector<i64> variables)
      : values_(std::move(variables)) {
    values_.resize(terms.size);
    evaluate_sizes(terms.data, terms.size, 0, values_.data());
  }

  const i64* data() const { return values_.data(); }
  i64 operator()(i64 size) const { return is_static(size) ? size : values_.at(term_of(size)); }
  tuple operator()(tuple sizes) const {
    for (int i = 0; i < sizes.size; ++i) sizes.at[i] = (*this)(sizes.at[i]);
    return sizes;
  }
};

inline i64 count_of(const tuple& shape) {
  i64 count = 1;
  for (int i = 0; i < shape.size; ++i) count *= shape.at[i];
  return count;
}

inline i64 offset_of(const tuple& index, const tuple& shape) {
  i64 offset = 0;
  for (int i = 0; i < shape.size; ++i) {
    if (index.at[i] < 0 || index.at[i] >= shape.at[i]) complain("an index leaves its tensor");
    offset = offset * shape.at[i] + index.at[i];
  }
  return offset;
}

/// Calls `visit(index, offset)` in row-major order.
inline void for_each_index(const tuple& shape, auto visit) {
  tuple index{shape.size, {}};
  for (i64 offset = 0, count = count_of(shape); offset < count; ++offset) {
    visit(tuple(index), offset);
    for (int i = shape.size - 1; i >= 0 && ++index.at[i] == shape.at[i]; --i) index.at[i] = 0;
  }
}

/// What each port holds after the call, or nothing if a check fails.
std::optional<std::vector<elements>> try_interpret(const graph& g, const call& given);

inline std::vector<elements> interpret(const graph& g, const call& given) {
  auto ports = try_interpret(g, given);
  if (!ports) complain("a check fails");
  return std::move(*ports);
}

/// Says where two sets of ports first differ in any bit; empty if nowhere.
inline std::string difference(const std::vector<elements>& got, const std::vector<elements>& want) {
  for (std::size_t p = 0; p < want.size(); ++p) {
    if (got.at(p).size() != want[p].size()) return "port " + std::to_string(p) + " changed size";
    for (std::size_t i = 0; i < want[p].size(); ++i)
      if (!identical(got[p][i], want[p][i])) {
        std::ostringstream text;
        text << "port " << p << ", element " << i << " is " << got[p][i] << ", not " << want[p][i];
        return text.str();
      }
  }
  return {};
}

inline std::string size_text(i64 size) {
  return is_static(size) ? std::to_string(size) : "s" + std::to_string(term_of(size));
}

inline std::string tuple_text(const tuple& sizes) {
  std::string text = "[";
  for (int i = 0; i < sizes.size; ++i) text.append(i ? " " : "").append(size_text(sizes.at[i]));
  return text + "]";
}

inline std::string node_text(const graph& g, int id) {
  constexpr const char* types[] = {"bool", "u8",   "i8",  "i16", "i32",  "i64",
                                   "f16",  "bf16", "f32", "f64", "index"};
  const node n = g[id];
  std::ostringstream text;
  text << '%' << id << ' ' << types[n.type % 16] << tuple_text(g.shape(id)) << ' ' << name_of(n.op);
  for (const int operand : {n.a, n.b, n.c})
    if (operand) text << " %" << operand;
  if ((n.op >= op::permute && n.op <= op::pad) || n.op == op::check)
    text << ' ' << tuple_text(g.attribute(id));
  else if (n.op == op::constant && is_float(g.element(id)))
    text << ' ' << std::bit_cast<double>(n.value);
  else if (!is_pointwise(n.op) && n.op != op::reshape && n.op != op::expand)
    text << " #" << size_text(n.value);
  if (n.op == op::input)
    text << (g.ports.data[n.value].frozen ? " frozen" : "")
         << (g.ports.data[n.value].strides ? " strided" : "");
  return text.str();
}

inline std::string graph_text(const graph& g) {
  std::string text;
  for (int id = 1; id < g.size(); ++id) text += node_text(g, id) + "\n";
  return text;
}

}  // namespace support
