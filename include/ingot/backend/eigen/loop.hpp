// Runs a loop on the Eigen backend: its body as a graph of its own, once for each step.
#pragma once

#include <ingot/backend/eigen/array.hpp>
#include <ingot/graph/graph.hpp>
#include <vector>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

namespace on_eigen {

/// A graph with calls for its scans.
struct outlined {
  const graph* g;
  const outlined* const* bodies;  ///< For each callee that is a loop.
};

/// `sizes` has the values of the caller's terms. Returns the call's results.
std::vector<array> run_loop(const auto& run_graph, const outlined& step, const loop_form& form,
                            const i64* sizes, const std::vector<array>& operands) {
  const graph& body = *step.g;
  std::vector<i64> own_sizes;
  for (const size_term& term : body.sizes.terms)
    own_sizes.push_back(term.is == size_term::kind::variable ? value_of(term.a, sizes) : 0);
  evaluate_sizes(body.sizes.terms.data, body.sizes.terms.size, 0, own_sizes.data());

  struct port_memory {
    dtype type;
    array bytes;
    i64 stride;  ///< From one step to the next.
  };
  const i64 steps = value_of(form.steps, sizes);
  std::vector<port_memory> ports;
  for (int p = 0; p < body.ports.size; ++p) {
    const bool moves = p >= form.carries && (p < form.carries + form.slices || p >= body.inputs);
    const dtype type = element_of(body.ports[p].type);
    const tuple declared = body.shape_of_type(body.ports[p].type);
    tuple shape = moves ? tuple{1, {steps}} : tuple{};
    i64 each = size_of(type);
    for (int i = 0; i < declared.size; ++i)
      shape.push(value_of(declared.at[i], own_sizes.data())), each *= shape.at[shape.size - 1];
    const array bytes = zeroed(shape);
    if (p < body.inputs) store(type, bytes, bytes.block.data(), packed(operands[ports.size()]));
    ports.push_back({type, bytes, moves ? each : 0});
  }

  std::vector<argument> arguments;
  for (i64 done = 0; done < steps; ++done) {
    const i64 at = form.reverse ? steps - 1 - done : done;
    arguments.clear();
    for (const port_memory& port : ports)
      arguments.push_back({port.bytes.block.data() + at * port.stride, nullptr, nullptr});
    run_graph(step, own_sizes.data(), arguments.data());
  }

  std::vector<array> results;
  for (int p = 0; const port_memory& port : ports) {
    if (p < form.carries || p >= body.inputs)
      results.push_back(load(port.type, port.bytes, port.bytes.block.data()));
    ++p;
  }
  return results;
}

}  // namespace on_eigen
}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
