// Evaluates a tensor graph node by node, as graph/op.hpp describes it, to compare the passes with.
#pragma once

#include <ingot/graph/graph.hpp>

#include <optional>
#include <sstream>
#include <vector>

#include "support/interpreter_scalar.hpp"

namespace support {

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

/// `index` with zeros on the axes where `shape` has size 1.
inline tuple collapsed(tuple index, const tuple& shape) {
  for (int i = 0; i < shape.size; ++i)
    if (shape.at[i] == 1) index.at[i] = 0;
  return index;
}

inline elements moved(const graph& g, int id, const size_values& size, const elements& a,
                      const elements& b) {
  const node n = g[id];
  const tuple from = size(g.shape(n.a)), to = size(g.shape(id));
  const tuple how = n.op == op::expand || n.op == op::gather ? tuple{} : size(g.attribute(id));
  const i64 axis = how.at[0], start = how.at[1], step = how.at[2];
  elements out(count_of(to));
  if (n.op == op::pad) {
    for_each_index(from, [&](tuple index, i64 i) {
      index.at[axis] = start + step * index.at[axis];
      out[offset_of(index, to)] = a[i];
    });
    return out;
  }
  for_each_index(to, [&](const tuple& index, i64 i) {
    tuple source = n.op == op::expand ? collapsed(index, from) : index;
    if (n.op == op::slice) source.at[axis] = start + step * index.at[axis];
    if (n.op == op::gather) source.at[n.value] = static_cast<i64>(b[i]);
    if (n.op == op::permute)
      for (int k = 0; k < how.size; ++k) source.at[how.at[k]] = index.at[k];
    out[i] = a[offset_of(source, from)];
  });
  return out;
}

inline elements value_of_node(const graph& g, int id, const size_values& size, const call& given,
                              const std::vector<elements>& values) {
  const node n = g[id];
  const dtype type = g.element(id);
  const tuple shape = size(g.shape(id));
  const elements &a = values[n.a], &b = values[n.b], &c = values[n.c];
  if (n.op == op::input) return given.inputs.at(n.value);
  if (n.op == op::reshape || (n.op >= op::detach && n.op <= op::store)) return a;
  if (is_movement(n.op)) return moved(g, id, size, a, b);

  elements out(count_of(shape), is_reduction(n.op) ? empty_reduction(n.op, type) : 0);
  if (is_reduction(n.op)) {
    for_each_index(size(g.shape(n.a)), [&](const tuple& index, i64 i) {
      double& total = out[offset_of(collapsed(index, shape), shape)];
      total = accumulate(n.op, type, total, a[i]);
    });
    return out;
  }
  for_each_index(shape, [&](const tuple& index, i64 i) {
    if (n.op == op::literal)
      out[i] = read_element(type, g.literals.data + n.value + i * size_of(type));
    else if (n.op == op::constant) out[i] = decode(type, n.value);
    else if (n.op == op::size || n.op == op::iota)
      out[i] = static_cast<double>(n.op == op::size ? size(n.value) : index.at[n.value]);
    else out[i] = pointwise(n.op, type, a[i], n.b ? b[i] : 0, n.c ? c[i] : 0);
  });
  return out;
}

/// What each port holds after the call, or nothing if a check fails.
inline std::optional<std::vector<elements>> try_interpret(const graph& g, const call& given) {
  const size_values size(g.sizes.terms, given.variables);
  std::vector<elements> values(g.size()), ports = given.inputs;
  ports.resize(g.ports.size);
  for (int id = 1; id < g.size(); ++id) {
    values[id] = value_of_node(g, id, size, given, values);
    if (std::ssize(values[id]) != count_of(size(g.shape(id))))
      complain("node " + std::to_string(id) + " has the wrong number of elements");
    if (g[id].op != op::check) continue;
    for (const double x : values[id])
      if (!passes_check(x, size(g.attribute(id).at[0]), g.attribute(id).at[1])) return {};
  }
  for (const int output : g.outputs) ports[g[output].value] = values[output];
  return ports;
}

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
    text << ' ' << decode(g.element(id), n.value);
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
