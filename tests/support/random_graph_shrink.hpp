// Cuts a graph that shows a fault down to one from which no node can be taken.
#pragma once

#include <functional>

#include "support/interpreter_rounding.hpp"

namespace support {

/// A graph, which may still have `grad` nodes, and one call of it.
struct example {
  graph g;
  call given;
};

/// One way to make a graph smaller.
struct cut {
  enum class kind : std::uint8_t { drop_output, return_instead, bypass, make_input };
  kind is;
  int node;
  int replacement = 0;
};

/// The graph after a cut, with only the nodes and inputs that it then needs.
inline example after(const example& old, const cut& c) {
  using kind = cut::kind;
  const graph& g = old.g;
  const auto changed = [&](int id) {
    node n = g[id];
    if (id == c.node && c.is == kind::make_input) return node{op::input, n.type, 0, 0, 0, -1};
    if (id == c.node && c.is == kind::return_instead)
      return node{op::store, g[c.replacement].type, c.replacement, 0, 0, g.ports.size};
    for (int* operand : {&n.a, &n.b, &n.c})
      if (*operand == c.node && c.is == kind::bypass) *operand = c.replacement;
    return n;
  };
  std::vector<int> outputs, now(g.size());
  std::vector<char> needed(g.size()), used(g.ports.size + 1);
  for (const int id : g.outputs)
    if (id != c.node || c.is != kind::drop_output) outputs.push_back(id), needed[id] = 1;
  for (int id = g.size() - 1; id > 0; --id)
    if (const node n = changed(id); needed[id]) {
      needed[n.a] = needed[n.b] = needed[n.c] = 1;
      if ((n.op == op::input && n.value >= 0) || n.op == op::store) used[n.value] = 1;
    }

  example made{with_tables_of(g), {old.given.variables, {}}};
  std::vector<int> port_now(g.inputs);
  const auto add_port = [&](const port& p, const elements& values) {
    return made.given.inputs.push_back(values), made.g.ports.push(p), made.g.inputs++;
  };
  for (int p = 0; p < g.inputs; ++p)
    if (used[p]) port_now[p] = add_port(g.ports[p], old.given.inputs[p]);
  for (int id = 1; id < g.size(); ++id) {
    node n = changed(id);
    if (!needed[id] || n.op == op::store) continue;
    if (n.op == op::input && n.value < 0) {
      dice roll(id);
      elements values(count_of(size_values(g.sizes.terms, old.given.variables)(g.shape(id))));
      for (double& x : values)
        x = is_float(g.element(id)) ? roll.between(-64, 64) / 32.0 : roll.below(2);
      n.value = add_port({n.type, 0, false, 0, false}, values);
    } else if (n.op == op::input) {
      n.value = port_now[n.value];
    }
    now[id] = made.g.add({n.op, n.type, now[n.a], now[n.b], now[n.c], n.value});
  }
  for (const int id : outputs)
    if (const node n = changed(id); n.value < g.inputs)
      add_update(made.g, port_now[n.value], now[n.a]);
    else add_result(made.g, now[n.a]);
  return made;
}

/// The boldest come first. No integer is replaced, so that indices stay checked and in range.
inline std::vector<cut> cuts_of(const graph& g) {
  using kind = cut::kind;
  std::vector<cut> cuts;
  for (const int output : g.outputs) {
    if (g.outputs.size > 1) cuts.push_back({kind::drop_output, output});
    for (int id = 1; id < g[output].a; ++id)
      if (g[id].op != op::store && is_float(g.element(id)))
        cuts.push_back({kind::return_instead, output, id});
  }
  std::vector<char> fixed(g.size());  // The buffers that an opaque op has to be given.
  for (const node& n : g.nodes.items)
    if (is_opaque(n.op)) fixed[n.a] = fixed[n.c] = 1;
  for (int id = g.size() - 1; id > 0; --id) {
    const node n = g[id];
    if (fixed[id] || category(g.element(id)) == 1 || n.op == op::store) continue;
    if (n.a) cuts.push_back({kind::make_input, id});
    for (const int operand : {n.a, n.b, n.c})
      if (operand && g[operand].type == n.type) cuts.push_back({kind::bypass, id, operand});
  }
  return cuts;
}

/// Makes cuts for as long as one leaves a smaller graph that `still_fails`.
inline example shrunk(example best, const std::function<bool(const example&)>& still_fails) {
  for (bool progress = true; std::exchange(progress, false);)
    for (const cut& c : cuts_of(best.g))
      if (example smaller = after(best, c);
          smaller.g.size() < best.g.size() && still_fails(smaller)) {
        best = std::move(smaller), progress = true;
        break;
      }
  return best;
}

/// The graph, its sizes and the first elements of its inputs.
inline std::string example_text(const example& e) {
  std::ostringstream text;
  text << graph_text(e.g);
  const size_values size(e.g.sizes.terms, e.given.variables);
  for (int i = 0; i < e.g.sizes.terms.size; ++i)
    if (const std::string name = size_text(first_symbol + i);
        text.str().find(name) != std::string::npos)
      text << name << " = " << size(first_symbol + i) << '\n';
  for (int p = 0; p < e.g.inputs; ++p) {
    text << "input #" << p << ':';
    const elements& values = e.given.inputs[p];
    for (int i = 0; i < lesser(std::ssize(values), 16); ++i) text << ' ' << values[i];
    if (e.g.ports[p].strides)
      text << ", strides " << tuple_text(size(e.g.tuples.items[e.g.ports[p].strides]));
    text << (values.size() > 16 ? " ...\n" : "\n");
  }
  return text.str();
}

}  // namespace support
