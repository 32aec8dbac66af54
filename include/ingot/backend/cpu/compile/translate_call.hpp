// Translates a barrier or a loop: a launch that runs another compiled graph in the caller's scratch
// area.
#pragma once

#include <ingot/backend/cpu/abi/call.hpp>
#include <ingot/backend/cpu/compile/translate.hpp>
#include <ingot/graph/outline.hpp>
#include <ingot/rules/resolve.hpp>
#include <ingot/storage/memory.hpp>

namespace ingot::detail {

/// What one call of a compiled graph takes in all. The amounts are sizes.
struct call_totals {
  i64 workspace_bytes, flops, bytes;
  i64 folded_bytes;  ///< For all that is computed and packed from fixed operands.
  i64 plan_bytes;    ///< For the kernels' parameters, if they depend on run-time dims.
  i64 share_bytes;   ///< For each thread that shares its kernels.
  int launches;
};

struct call_summary : call_totals {
  list<size_term> sizes;  ///< The schedule's, and more.
};

template <int Room>
struct kept_summary : call_totals {
  kept_list<size_term, Room, 2> sizes;

  constexpr int room() const { return room_for({sizes.room()}); }
  static constexpr kept_summary of(const call_summary& s) {
    kept_summary kept{s, {}};
    kept.sizes.keep(s.sizes);
    return kept;
  }
  constexpr call_summary borrow() const { return {*this, sizes.borrow()}; }
};

/// A kernel's scratch area, operations and traffic, as sizes of a table that starts as the
/// schedule's.
constexpr call_totals amounts_of(const cpu_kernel& kernel, const schedule& s, size_table& sizes) {
  const i64 share = kernel.kind == kernel_kind::call ? kernel.share_bytes : kernel.scratch_bytes;
  if (kernel.sizes.size == 0)
    return {kernel.scratch_bytes, kernel.flops, kernel.bytes, 0, 0, share, 0};
  list<size_term> terms = s.sizes.borrow();
  for (const size_term& term : kernel.sizes) terms.push(term);
  size_mapping restated(terms, sizes);
  for (int i = 0; i < s.sizes.size; ++i) restated.bind(first_symbol + i, first_symbol + i);
  const auto shared = [&](i64 size) {
    return size < first_symbol + s.sizes.size ? size : restated(size);
  };
  return {shared(kernel.scratch_bytes),
          shared(kernel.flops),
          shared(kernel.bytes),
          0,
          0,
          shared(share),
          0};
}

/// `kernels` has each one's original. What is needed of them is the same for their duplicates.
constexpr call_summary summarise(const schedule& s, const duplicates& alike,
                                 const cpu_kernel* kernels) {
  size_table sizes{s.sizes.borrow()};
  call_totals total{};
  i64 scratch = 0, most_words = 0;
  list<call_totals> restated(s.kernels.size);
  for (int k = 0; k < s.kernels.size; ++k) {
    const cpu_kernel& kernel = kernels[k];
    call_totals& own = restated.data[alike.kernels.data[k].original];
    if (alike.kernels.data[k].original == k) {
      own = amounts_of(kernel, s, sizes);
      scratch = sizes.most(scratch, own.workspace_bytes);
      total.share_bytes = sizes.most(total.share_bytes, own.share_bytes);
      most_words = greater(most_words, kernel.parameters.size());
    }
    total.folded_bytes += round_up(kernel.packed_bytes, alignment);
    if (s.sizes.size > 0) total.plan_bytes += kernel.parameters.size() * i64{sizeof(i64)};
    if (k < s.early_kernels) continue;
    total.flops = sizes.plus(total.flops, own.flops);
    total.bytes = sizes.plus(total.bytes, own.bytes);
    total.launches += kernel.launches;
  }
  total.workspace_bytes = sizes.rounded_up(scratch, alignment);
  total.share_bytes = sizes.plus(sizes.rounded_up(total.share_bytes, alignment),
                                 share_table_bytes(most_words, s.first_slot() + s.slots.size));
  for (const slot& each : s.slots) {
    i64& sum = each.early ? total.folded_bytes : total.workspace_bytes;
    sum = sizes.plus(sum, sizes.rounded_up(each.bytes, alignment));
  }
  return {total, std::move(sizes.terms)};
}

/// The operands of a call that its body can fold and pack.
struct fixed_operands {
  port_set ports;
  bool for_one_call;    ///< They are not frozen, but the same in each step of a loop.
  bool folds_on_entry;  ///< That loop is this call, and none around it.

  constexpr bool are_frozen() const { return ports != port_set{} && !for_one_call; }
  constexpr bool operator==(const fixed_operands&) const = default;
};

constexpr fixed_operands fixed_operands_of(const graph& g, const schedule& s, int index) {
  const int call = s.kernels[index].first_member;
  const list<int> operands = operands_of(g, call);
  const callee target = g.callees.data[g[call].value];
  port_set frozen{}, invariant{};
  for (int i = target.loop.carries + target.loop.slices;
       i < operands.size && i < port_set::capacity; ++i) {
    const int id = underlying(g, operands[i]), maker = s.places[id].kernel;
    invariant.insert(i);
    if (s.kernels[index].packed >= 0 && !is_carry(target, i) &&
        (g[id].op == op::input ? g.ports.data[g[id].value].frozen : maker < s.early_kernels))
      frozen.insert(i);
  }
  const bool repays = target.is == callee::part::loop &&
                      g.sizes.range(target.loop.steps).high >= tuning::fewest_steps_to_fold;
  if (frozen != port_set{}) return {frozen, g.options.folds_in_each_call, false};
  return {repays ? invariant : frozen, repays, repays};
}

constexpr graph with_frozen_inputs(graph g, const fixed_operands& fixed) {
  g.ports.own();
  for (int p = 0; p < g.inputs; ++p) g.ports[p].frozen = fixed.ports.has(p);
  g.options.folds_in_each_call = fixed.for_one_call;
  return g;
}

/// `body`, `its_plan` and `summary` are the callee's.
constexpr cpu_kernel translate_call(const graph& g, const schedule& s, int index, const graph& body,
                                    const schedule& its_plan, const call_summary& summary) {
  const int call = s.kernels[index].first_member;
  const list<int> operands = operands_of(g, call);
  graph caller;
  caller.nodes.items = g.nodes.items.borrow(), caller.tuples.items = g.tuples.items.borrow();
  caller.ports = g.ports.borrow();
  caller.sizes.terms = s.sizes.borrow();
  size_table& sizes = caller.sizes;
  size_mapping restated(summary.sizes, sizes);
  const callee target = g.callees.data[g[call].value];
  const loop_form loop = target.loop;
  const bool loops = target.is == callee::part::loop;
  if (!loops) bind_sizes(restated, caller, body, operands);
  for (int i = 0; loops && i < its_plan.sizes.size; ++i)
    restated.bind(first_symbol + i, its_plan.sizes[i].a);

  cpu_kernel out{};
  parameter_list& parameters = out.parameters;
  i64 unused = 0;
  const auto bytes_of = [&](int port) {
    const tuple shape = body.shape_of_type(body.ports[port].type);
    i64 bytes = size_of(element_of(body.ports[port].type));
    for (int i = 0; i < shape.size; ++i) bytes = sizes.times(bytes, restated(shape.at[i]));
    return bytes;
  };
  const auto reserve = [&](i64 bytes) {
    return location{s.scratch_buffer(),
                    std::exchange(unused, sizes.plus(unused, sizes.rounded_up(bytes, alignment)))};
  };
  for (int p = 0, position = 0; p < body.ports.size; ++p) {
    const bool is_input = p < body.inputs;
    const location given = is_input ? location_of(g, s, operands[p]) : location{-1, 0};
    location at = given;
    if (!is_input || is_carry(target, p)) {
      int id = call;
      while (id && (g[id].op != op::result || g[id].value != position))
        id = s.places[id].next_member;
      // The body writes a result that the caller does not want, all the same.
      at = id ? location_of(g, s, id) : reserve(bytes_of(p)), ++position;
    }
    call_view::add_port(parameters, at, given, bytes_of(p));
  }
  const i64 runs = loops ? loop.steps : 1;
  const fixed_operands fixed = fixed_operands_of(g, s, index);
  const bool has_table = fixed.are_frozen();
  const bool keeps_folded = has_table || (summary.folded_bytes > 0 && !fixed.folds_on_entry);
  const location plan = reserve(summary.plan_bytes),
                 folded = keeps_folded ? location{s.kernels[index].packed, 0}
                                       : reserve(summary.folded_bytes);
  call_view::add_run(parameters, {s.scratch_buffer(), unused}, plan, folded, runs);
  for (int i = 0; i < its_plan.sizes.size; ++i)
    parameters.add_extent(
        its_plan.sizes[i].is == size_term::kind::variable ? restated(first_symbol + i) : 0);

  out.kind = kernel_kind::call, out.launches = summary.launches;
  out.scratch_bytes = sizes.plus(unused, restated(summary.workspace_bytes));
  out.packed_bytes = has_table      ? greater(its_plan.slots.size, 1) * i64{sizeof(void*)}
                     : keeps_folded ? summary.folded_bytes
                                    : 0;
  out.share_bytes = restated(summary.share_bytes);
  out.flops = sizes.times(runs, restated(summary.flops));
  out.bytes = sizes.times(runs, restated(summary.bytes));
  for (int i = s.sizes.size; i < sizes.terms.size; ++i) out.sizes.push(sizes.terms[i]);
  return out;
}

}  // namespace ingot::detail
