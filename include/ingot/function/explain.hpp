// `explain` and `to_dot`: run the compiler's passes again, at run time, and show what they did.
#pragma once

#include <ingot/backend/cpu/compile/describe_lanes.hpp>
#include <ingot/backend/cpu/compile/pipeline.hpp>
#include <ingot/storage/program.hpp>

namespace ingot {
namespace detail {

template <class X>
concept any_program = requires(const X& x) { x.ingot_source(); };

inline namespace INGOT_DETAIL_ABI {

/// The `eigen` backend schedules nothing.
inline passes_run inspect(graph start, const program_source& source, bool is_barrier = false) {
  const bool interpreted = same_name(source.backend, "eigen");
  passes_run done;
  graph& g = done.g = std::move(start);
  resolve(g, interpreted ? inlining::all : inlining::all_but_barriers, {!interpreted, &done.fired});
  if (interpreted) return done;
  if (g.parameters > 0) rewrite_loops_for_cpu(g, &done.fired), done.with_loops = g.copy();
  done.slices = slices_for_cpu(g, is_barrier).count;
  rewrite_for_cpu(g, done.slices, &done.fired);
  done.plan =
      schedule_that_fits(g, done.slices, is_barrier || source.unrolls, source.raised_limits);
  for (int k = 0; k < done.plan.kernels.size; ++k) done.kernel_notes.push_back(lanes_text(done, k));
  return done;
}

/// Calls `visit(title, graph)` on a program's graph, and once on the body of each barrier in it.
class barrier_walk {
  struct signature {
    callee target;
    fixed_operands frozen;
  };
  const program_source& source_;
  list<signature> seen_;

 public:
  explicit barrier_walk(const program_source& source) : source_(source) {}

  void run(const std::string& title, const passes_run& one, auto& visit) {
    visit(title, one);
    for (int k = 0; k < one.plan.kernels.size; ++k) {
      const node first = one.g[one.plan.kernels[k].first_member];
      if (first.op != op::call || source_.passes) continue;
      const signature own{one.g.callees.data[first.value], fixed_operands_of(one.g, one.plan, k)};
      if (own.target.is == callee::part::loop) {
        run(title + ", scan of kernel " + std::to_string(k),
            inspect(
                with_frozen_inputs(body_of_loop(one.with_loops, own.target.loop.scan), own.frozen),
                source_, true),
            visit);
        continue;
      }
      bool known = false;
      for (const signature& other : seen_)
        known = known || (other.target == own.target && other.frozen == own.frozen);
      if (known) continue;
      seen_.push(own);
      run(callee_text(own.target),
          inspect(with_frozen_inputs(body_of(own.target, {}), own.frozen), source_, true), visit);
    }
  }
};

/// The graph, and then those of the functions that it calls, each once.
inline std::string captured_text(graph g, list<const routine*>& seen) {
  compact(g);
  std::string text = std::string(g.options.name) + ", as captured\n" + graph_text(g);
  for (const callee& c : g.callees) {
    bool known = c.is == callee::part::by_hand;
    for (const routine* other : seen) known = known || other == c.of;
    if (!known) seen.push(c.of), text += "\n" + captured_text(c.of->body(), seen);
  }
  return text;
}

/// A line for each operand that a precision rounds: in a captured graph, and then in its callees.
inline std::string rounding_text(graph g, list<callee>& seen) {
  compact(g);
  const weight_search search(g);
  std::string lines, of_callees;
  for (const rounded_operand& each : search.found) {
    const dtype type = element_for(each.to);
    lines += "  " + reference_text(g, each.user) +
             (g[each.user].op == op::gather ? ", a look-up: the table "
              : each.is_activation          ? ", a product: at each call, the operand "
                                            : ", a product: the weights ") +
             reference_text(g, each.value) + " " + type_text(g, each.value) + " as " +
             name_of(type);
    if (type == dtype::int8)
      lines +=
          ", with a scale for each " + std::to_string(group_size(g.shape(each.value), each.axes));
    lines += "\n";
  }
  for (int id = 1; id < g.size(); ++id) {
    if (g[id].op != op::call) continue;
    const callee target = search.callee_of(id);
    bool known = !target.precisions.any;
    for (const callee& other : seen) known = known || other == target;
    if (known) continue;
    seen.push(target);
    of_callees += rounding_text(captured_body(target), seen);
  }
  return "\n" + std::string(g.options.name) + ", narrowed\n" +
         (lines.empty() ? "  nothing\n" : lines) + of_callees;
}

/// `room` keeps the passes, if they have to be run again.
inline const passes_run& passes_of(const program_source& source, passes_run& room) {
  if (source.passes) return *source.passes;
  return room = inspect(source.captured(), source);
}

/// A template, so that a program which explains nothing does not compile the passes to machine
/// code.
template <class = void>
std::string explanation(const program_source& source, const statistics& cost) {
  passes_run room;
  const passes_run& whole = passes_of(source, room);
  std::string text = std::string(whole.g.options.name) + " on " + source.backend + ": kernels " +
                     std::to_string(cost.kernels) + ", flops " + std::to_string(cost.flops) +
                     ", workspace " + std::to_string(cost.workspace_bytes) + " bytes\n\n";
  if (!source.unrolls && !source.raised_limits)
    text +=
        "Its short axes are not unrolled, which can be slow. Build with " INGOT_DETAIL_LIMIT_FLAGS
        "\n\n";
  list<const routine*> seen;
  text += captured_text(source.captured(), seen);
  if (list<callee> rounded; has_precision(source.captured()))
    text += rounding_text(source.captured(), rounded);
  const auto add = [&](const std::string& title, const passes_run& one) {
    text += "\n" + title + ", rules that fired\n" + rules_text(one.fired) + "\n" + title +
            ", as rewritten" +
            (one.slices > 1 ? " for each of " + std::to_string(one.slices) + " slices\n" : "\n") +
            graph_text(one.g);
    if (one.plan.kernels.size == 0) return;
    text += "\n" + title + ", kernels\n" + kernels_text(one) + "\n" + title + ", memory\n" +
            (source.passes ? one.memory_notes : memory_text(one.g, one.plan));
    if (!one.source.empty()) text += "\n" + title + ", source\n" + one.source;
  };
  barrier_walk(source).run(whole.g.options.name, whole, add);
  return text;
}

inline std::string in_quotes(const std::string& label) {
  std::string text = "\"";
  for (const char c : label)
    text += c == '\n' ? "\\n" : c == '"' ? "\\\"" : c == '\\' ? "\\\\" : std::string(1, c);
  return text + "\"";
}

/// A value that several kernels recompute is drawn in each of them.
inline std::string dot_of(const passes_run& one, const std::string& prefix) {
  const graph& g = one.g;
  const bool scheduled = one.plan.kernels.size > 0;
  std::string nodes, edges;
  const auto name = [&](int id, int kernel) {
    const int home = !scheduled || g[id].op == op::input ? -1
                     : one.plan.places[id].kernel < 0    ? kernel
                                                         : one.plan.places[id].kernel;
    return prefix + "k" + std::to_string(home + 1) + "n" + std::to_string(id);
  };
  const auto draw = [&](int id, int kernel) {
    std::string label = op_text(g, id);
    for (const int source : sources_of(g, id))
      if (g[source].op == op::constant) label += " " + reference_text(g, source);
      else edges += "  " + name(source, kernel) + " -> " + name(id, kernel) + ";\n";
    if (g[id].op != op::call) label += "\n" + type_text(g, id);
    const bool is_port = g[id].op == op::input || g[id].op == op::store;
    nodes += "  " + name(id, kernel) + " [label=" + in_quotes(label) +
             (is_port ? ", style=filled" : "") + "];\n";
  };

  for (int id = 1; id < g.size(); ++id)
    if (g[id].op == op::input ||
        (!scheduled && g[id].op != op::constant && g[id].op != op::operand))
      draw(id, -1);
  for (int k = 0; k < one.plan.kernels.size; ++k) {
    nodes += "  subgraph cluster_" + prefix + std::to_string(k) +
             " {\n  label=" + in_quotes(kernel_title(g, one.plan, k)) + ";\n";
    const list<bool> inside = nodes_in(g, one.plan, k);
    for (int id = 1; id < g.size(); ++id)
      if (inside[id]) draw(id, k);
    nodes += "  }\n";
  }
  return nodes + edges;
}

template <class = void>
std::string drawing(const program_source& source) {
  passes_run room;
  const passes_run& whole = passes_of(source, room);
  std::string text = "digraph " + in_quotes(whole.g.options.name) + " {\n  node [shape=box];\n";
  int drawn = 0;
  const auto add = [&](const std::string& title, const passes_run& one) {
    const std::string prefix = "f" + std::to_string(drawn) + "_";
    if (drawn++ == 0) text += dot_of(one, prefix);
    else
      text += "  subgraph cluster_" + prefix + " {\n  label=" + in_quotes(title) + ";\n" +
              dot_of(one, prefix) + "  }\n";
  };
  barrier_walk(source).run(whole.g.options.name, whole, add);
  return text + "}\n";
}

}  // namespace INGOT_DETAIL_ABI
}  // namespace detail

inline namespace INGOT_DETAIL_ABI {

/// For people: the graph before and after rewriting, the rules that fired, the kernels and the
/// memory.
template <detail::any_program Program>
std::string explain(const Program& compiled) {
  return detail::explanation(compiled.ingot_source(), compiled.stats());
}

/// The rewritten graph in Graphviz's language, with a cluster for each kernel.
template <detail::any_program Program>
std::string to_dot(const Program& compiled) {
  return detail::drawing(compiled.ingot_source());
}

}  // namespace INGOT_DETAIL_ABI
}  // namespace ingot
