// Graphs, rules and schedules as text for people.
#pragma once

#include <ingot/graph/scan.hpp>
#include <ingot/rules/apply.hpp>
#include <ingot/schedule/axis_order.hpp>
#include <ingot/schedule/schedule.hpp>

#include <span>
#include <string>
#include <vector>

namespace ingot::detail {

/// A graph after every pass that a backend runs.
struct passes_run {
  graph g;
  graph with_loops;  ///< Where the calls of `g` that stand for scans have their bodies.
  rule_log fired;
  schedule plan{};
  i64 slices = 1;                           ///< Of the batch, of which `g` computes one.
  std::vector<std::string> kernel_notes{};  ///< Further lines for each kernel, if there are any.
  std::string memory_notes, source;         ///< Of a backend that writes its kernels as text.
};

}  // namespace ingot::detail

namespace ingot::detail::inline INGOT_DETAIL_ABI {

inline std::string number_text(double value) {
  char digits[32];
  std::snprintf(digits, sizeof digits, "%g", value);
  return digits;
}

inline std::string size_text(const graph& g, i64 size) {
  if (is_static(size)) return std::to_string(size);
  using kind = size_term::kind;
  const size_term& t = g.sizes.terms[term_of(size)];
  if (t.is == kind::variable) return t.name;
  const std::string a = size_text(g, t.a), b = size_text(g, t.b);
  if (t.is == kind::product) return a + " * " + b;
  if (t.is == kind::quotient) return "(" + a + " / " + b + ")";
  if (t.is == kind::sum) return "(" + a + (b[0] == '-' ? " - " + b.substr(1) : " + " + b) + ")";
  return (t.is == kind::least ? "min(" : "max(") + a + ", " + b + ")";
}

/// Builds "a, b, c".
inline void add_item(std::string& items, const std::string& item) {
  items += (items.empty() ? "" : ", ") + item;
}

inline std::string tuple_text(const graph& g, const tuple& values) {
  std::string items;
  for (int i = 0; i < values.size; ++i) add_item(items, size_text(g, values.at[i]));
  return "[" + items + "]";
}

inline std::string axes_text(const graph& g, i64 axes) {
  tuple each{};
  for (int i = 0; i < max_rank; ++i)
    if (axes >> i & 1) each.push(i);
  return tuple_text(g, each);
}

inline std::string type_text(const graph& g, int id) {
  return name_of(g.element(id)) + tuple_text(g, g.shape(id));
}

inline std::string callee_text(const callee& c) {
  const bool backward =
      c.is == callee::part::derived_backward || c.is == callee::part::custom_backward;
  return c.of->name + std::string(backward ? " (backward)" : "");
}

/// A constant by its value, and any other node by its number.
inline std::string reference_text(const graph& g, int id) {
  const node n = g[id];
  if (n.op != op::constant) return "%" + std::to_string(id);
  return is_float(g.element(id)) ? number_text(std::bit_cast<double>(n.value))
                                 : std::to_string(n.value);
}

inline std::string port_text(const graph& g, i64 port) {
  if (port >= g.inputs) return "result " + std::to_string(port - g.inputs);
  const bool implicit = port >= g.inputs - g.implicit_inputs.size;
  return (implicit                    ? "implicit input "
          : g.ports.data[port].frozen ? "frozen input "
                                      : "input ") +
         std::to_string(port);
}

/// The op with its attributes.
inline std::string op_text(const graph& g, int id) {
  const node n = g[id];
  const std::string name = name_of(n.op);
  if (n.op == op::input) return port_text(g, n.value);
  if (n.op == op::store) return "store to " + port_text(g, n.value);
  if (n.op == op::call) return "call " + callee_text(g.callees.data[n.value]);
  if (n.op == op::size) return "size " + size_text(g, n.value);
  if (is_reduction(n.op)) return name + axes_text(g, n.value);
  if (n.op == op::join) return name + axes_text(g, n.value);
  if (n.op == op::pick) {
    std::string indices;
    for (const tuple at = g.attribute(id); const i64 i : std::span(at.at, at.at + at.size))
      add_item(indices, i == every_index ? ":" : std::to_string(i));
    return name + "[" + indices + "]";
  }
  if (is_movement(n.op) && has_tuple(n.op)) return name + tuple_text(g, g.attribute(id));
  const bool numbered = n.op == op::iota || n.op == op::gather ||
                        (is_opaque(n.op) && !has_tuple(n.op)) || n.op == op::result ||
                        n.op == op::parameter;
  return numbered ? name + "[" + std::to_string(n.value) + "]" : name;
}

inline list<int> sources_of(const graph& g, int id) {
  const node n = g[id];
  if (n.op == op::call || n.op == op::custom || n.op == op::join || n.op == op::attend)
    return operands_of(g, id);
  list<int> sources;
  if (n.op == op::scan) {
    for (const int chain : {n.a, n.b, n.c})
      for (const int operand : linked(g, chain)) sources.push(operand);
    return sources;
  }
  for (const int operand : {n.a, n.b, n.c})
    if (operand) sources.push(operand);
  return sources;
}

inline std::string graph_text(const graph& g) {
  std::string lines;
  for (int id = 1; id < g.size(); ++id) {
    const op code = g[id].op;
    if (code == op::constant || code == op::operand) continue;
    std::string operands;
    for (const int source : sources_of(g, id)) add_item(operands, reference_text(g, source));
    if (code == op::store) lines += "  " + port_text(g, g[id].value) + " <- " + operands + "\n";
    else
      lines += "  " + reference_text(g, id) + " = " + op_text(g, id) +
               (operands.empty() ? "" : "(" + operands + ")") +
               (code == op::call || code == op::scan ? "" : " : " + type_text(g, id)) + "\n";
  }
  return lines;
}

inline std::string pattern_text(const pattern_term<op>* term) {
  if (term->is == term_kind::number) return number_text(term->number);
  if (term->is == term_kind::wildcard)
    return (term->ops.has(op::input) ? "x" : "constant") + std::to_string(term->slot);
  std::string names, operands;
  int count = 0;
  for (int code = 0; code <= static_cast<int>(op::load); ++code)
    if (term->ops.has(static_cast<op>(code)) && ++count <= 5)
      names += (count > 1 ? "|" : "") + std::string(name_of(static_cast<op>(code)));
  if (count > 5) names = "pointwise";
  const pattern_term<op>* operand = term + 1;
  for (int i = 0; i < term->arity; ++i, operand += operand->span)
    add_item(operands, pattern_text(operand));
  return operands.empty() ? names : names + "(" + operands + ")";
}

/// Each rule once, in the order of first firing, with its count.
inline std::string rules_text(const rule_log& log) {
  std::string lines;
  for (int i = 0; i < log.size; ++i) {
    int times = 0, first = -1;
    for (int j = 0; j < log.size; ++j)
      if (log[j].from == log[i].from && times++ == 0) first = j;
    if (first != i) continue;
    lines += "  " + std::to_string(times) + " x " + log[i].table + " " +
             std::to_string(log[i].number) + ": " + pattern_text(log[i].from) +
             (log[i].to ? " -> " + pattern_text(log[i].to) : "") + "\n";
  }
  return lines.empty() ? "  none\n" : lines;
}

/// For each node, whether the kernel computes it.
inline list<bool> nodes_in(const graph& g, const schedule& s, int kernel) {
  list<bool> inside(g.size());
  for (int id = g.size() - 1; id > 0; --id) {
    inside[id] = inside[id] || s.places[id].kernel == kernel;
    if (inside[id])
      for (const int source : sources_of(g, id))
        if (s.places[source].kernel < 0 && g[source].op != op::input &&
            g[source].op != op::constant)
          inside[source] = true;
  }
  return inside;
}

inline std::string buffer_text(const graph& g, const schedule& s, int buffer) {
  return buffer < s.first_slot() ? port_text(g, buffer)
                                 : "slot " + std::to_string(buffer - s.first_slot());
}

inline std::string kernel_title(const graph& g, const schedule& s, int index) {
  const scheduled_kernel& kernel = s.kernels[index];
  const node first = g[kernel.first_member];
  std::string title = "kernel " + std::to_string(index) + ": " + name_of(kernel.kind);
  if (kernel.kind == kernel_kind::call) title += " " + callee_text(g.callees.data[first.value]);
  else title += " over " + tuple_text(g, g.tuples.items[kernel.space]);
  if (kernel.piece) {
    const kernel_piece own = s.piece_of(g, index);
    title += ", the " + tuple_text(g, own.extent) + " from " + tuple_text(g, own.start);
    if (own.copies > 1)
      title +=
          " and " + std::to_string(own.copies - 1) + " more along axis " + std::to_string(own.axis);
  }
  if (kernel.axes) title += ", reducing " + axes_text(g, kernel.axes);
  return title + (index < s.early_kernels ? ", run once by prepare" : "");
}

/// A value in memory, with the order of its axes there unless that is row-major.
inline std::string value_text(const graph& g, const schedule& s, int id) {
  const node n = g[id];
  const int minor = s.places[id].minor;
  const bool strided = (n.op == op::input || n.op == op::store) && g.ports.data[n.value].strides;
  return reference_text(g, n.op == op::store ? n.a : id) + " " + type_text(g, id) +
         (minor     ? " in the order " + tuple_text(g, memory_order(g.shape(id).size, minor))
          : strided ? " with run-time strides"
                    : "");
}

inline std::string kernels_text(const passes_run& run) {
  const graph& g = run.g;
  const schedule& s = run.plan;
  std::string lines;
  for (int k = 0; k < s.kernels.size; ++k) {
    const std::string notes =
        run.kernel_notes.empty() ? "" : run.kernel_notes[static_cast<std::size_t>(k)];
    if (const int lead = s.kernels[k].lead; lead != k) {
      lines += "  " + kernel_title(g, s, k) + ", another piece of kernel " + std::to_string(lead) +
               "\n" + notes;
      continue;
    }
    const list<bool> inside = nodes_in(g, s, k);
    list<bool> read(g.size());
    std::string ops, reads, writes;
    for (int id = 1; id < g.size(); ++id) {
      if (!inside[id]) continue;
      if (const op code = g[id].op; code != op::store && code != op::reshape && code != op::expand)
        add_item(ops, name_of(code));
      for (const int source : sources_of(g, id))
        if (!inside[source] && g[source].op != op::constant && !std::exchange(read[source], true))
          add_item(reads, value_text(g, s, source));
      if (s.places[id].stored && s.places[id].kernel == k)
        add_item(writes, value_text(g, s, id) + " to " + buffer_text(g, s, s.places[id].buffer));
    }
    if (const int staged = s.kernels[k].first_member; s.kernels[k].kind == kernel_kind::copy)
      reads = buffer_text(g, s, s.places[staged].buffer), writes = port_text(g, g[staged].value);
    lines += "  " + kernel_title(g, s, k) + "\n";
    if (!ops.empty()) lines += "    fuses  " + ops + "\n";
    if (!reads.empty()) lines += "    reads  " + reads + "\n";
    if (!writes.empty()) lines += "    writes " + writes + "\n";
    lines += notes;
  }
  return lines;
}

inline std::string memory_text(const graph& g, const schedule& s) {
  std::string lines;
  for (int i = 0; i < s.slots.size; ++i) {
    std::string values;
    for (int id = 1; id < g.size(); ++id)
      if (s.places[id].stored && s.places[id].buffer == s.first_slot() + i)
        add_item(values, reference_text(g, g[id].op == op::store ? g[id].a : id) + " from kernel " +
                             std::to_string(s.places[id].kernel));
    if (!values.empty())
      lines += "  slot " + std::to_string(i) + ", " + size_text(g, s.slots[i].bytes) +
               (s.slots[i].early ? " frozen" : "") + " bytes: " + values + "\n";
  }
  return lines.empty() ? "  no value outlives its kernel\n" : lines;
}

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
