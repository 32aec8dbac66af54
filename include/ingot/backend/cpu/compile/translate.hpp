// Chooses how the CPU runs a scheduled kernel, and gives it its code and its parameters.
#pragma once

#include <ingot/backend/cpu/abi/borders.hpp>
#include <ingot/backend/cpu/abi/fourier.hpp>
#include <ingot/backend/cpu/abi/opaque.hpp>
#include <ingot/backend/cpu/compile/few_channels.hpp>
#include <ingot/backend/cpu/compile/roll_up.hpp>
#include <ingot/backend/cpu/compile/translate_attention.hpp>
#include <ingot/backend/cpu/compile/translate_product.hpp>
#include <ingot/graph/call.hpp>
#include <ingot/graph/fourier.hpp>

namespace ingot::detail {

constexpr void translate_custom(const graph& g, const schedule& s, int id, parameter_list& out) {
  custom_arguments::add(out, location_of(g, s, id), g.shape(id));
  for (const int operand : operands_of(g, id))
    custom_arguments::add(out, location_of(g, s, operand), g.shape(operand));
}

constexpr void translate_opaque(const graph& g, const schedule& s, int id, parameter_list& out) {
  const node n = g[id];
  const int part = n.op == op::argsort ? id : n.c;
  const tuple shape = g.shape(n.a), shape_of_part = g.shape(part);
  const bool checks = n.op == op::check;
  const opaque_parameters all{.a = location_of(g, s, n.a),
                              .b = location_of(g, s, n.b),
                              .c = location_of(g, s, n.c),
                              .result = location_of(g, s, id),
                              .axis = checks ? 0 : n.value,
                              .check = checks ? range_check::from(g.attribute(id)) : range_check{},
                              .by_runs = n.b && g.shape_id(n.b) == 0,
                              .onto_zeros = g[n.a].op == op::constant,
                              .rank = shape.size,
                              .sizes = shape.at,
                              .sizes_of_part = shape_of_part.at};
  all.add_to(out, part != 0);
}

constexpr void translate_fourier(const graph& g, const schedule& s, int id, cpu_kernel& out) {
  const tuple shape = g.shape(id);
  const fourier_parameters all{.samples = samples_of(g, id),
                               .operand = location_of(g, s, g[id].a),
                               .result = location_of(g, s, id),
                               .scratch = {s.scratch_buffer(), 0},
                               .batch_axes = shape.size - 1,
                               .batch = shape.at};
  all.add_to(out.parameters);
  out.element = g.element(id);
  out.scratch_bytes = fourier_layout{all.samples}.scratch_size() * size_of(out.element);
}

/// Lists the frames that a kernel writes. Returns where the list starts, or 0 if there is none.
constexpr int describe_borders(const graph& g, const schedule& s, int index, parameter_list& out) {
  const int start = out.size();
  for (int id = s.kernels[index].first_member; id; id = s.places[id].next_member) {
    if (!s.places[id].inside) continue;
    const frame_extents frame = extents_of_frame(g, s, id);
    border_view::add(out, s.places[id].buffer, size_of(g.element(id)), frame.whole, frame.corner,
                     frame.inside);
  }
  if (out.size() == start) return 0;
  border_view::end_list(out);
  return start;
}

/// False, with nothing done, unless the kernel is a product with few channels.
constexpr bool translate_in_tiles(strided_kernel& k, const schedule& s, cpu_kernel& out) {
  const few_channel_product product(k);
  if (product.form.depth == 0) return false;
  nest_emitter emitter(k, product.order, s.scratch_buffer());
  emitter.emit_outputs();
  out.lane_loop = k.loops[product.order.lane_loop()], out.overflows = emitter.overflows;
  out.nests[0] = emitter.finish(out.parameters, out.instructions);
  product.complete(out.nests[0].form);
  return true;
}

/// In a `tiny` graph, every kernel with loops is one nest, but for small products beside a solve.
constexpr cpu_kernel translate(const graph& g, const schedule& s, int index, bool tiny = false) {
  cpu_kernel out{};
  const int first = s.kernels[index].first_member;
  const bool leads = s.kernels[index].lead == index;
  out.kind = s.kernels[index].kind, out.launches = leads;
  out.flops = s.kernels[index].flops, out.bytes = s.kernels[index].bytes;
  if (tiny && out.kind == kernel_kind::contraction) out.kind = kernel_kind::row;
  size_table sizes{s.sizes.borrow()};
  if (out.kind == kernel_kind::opaque && is_fourier(g[first].op)) {
    translate_fourier(g, s, first, out);
  } else if (g[first].op == op::attend) {
    attention_translation(g, s, sizes).run(first, out);
  } else if (out.kind == kernel_kind::check || out.kind == kernel_kind::opaque) {
    out.element = g.element(g[first].a);
    translate_opaque(g, s, first, out.parameters);
  } else if (out.kind == kernel_kind::call) {
    translate_custom(g, s, first, out.parameters);
  } else {
    strided_kernel k(lower(g, s, index));
    if (k.height > tuning::longest_chain) return out.overflows = true, std::move(out);
    if (out.kind == kernel_kind::contraction && !suits_microkernels(k)) out.kind = kernel_kind::row;
    const int lanes = out.kind == kernel_kind::row ? lanewise_columns(k) : -1;
    const bool is_small = out.kind == kernel_kind::row && is_small_product(k, lone_product(k)) &&
                          (!tiny || has_matrix_op(g, s));
    if (out.kind == kernel_kind::contraction && translate_in_tiles(k, s, out)) {
      out.kind = kernel_kind::row;
    } else if (out.kind == kernel_kind::contraction || lanes >= 0 || is_small) {
      const product_translation product(g, s, index, k, lanes, tiny, out);
    } else {
      const loop_order order = order_loops(k, tiny);
      if (g.unrolled && !order.inner) roll_up(k, order.lane_loop());
      nest_emitter emitter(k, order, s.scratch_buffer());
      emitter.straight_line = tiny, emitter.may_repeat = !s.kernels[index].in_place;
      emitter.carried_buffers = tiny && g.unrolled ? g.inputs : 0;
      emitter.plan_map(), emitter.emit_outputs();
      out.lane_loop = k.loops[order.lane_loop()];
      out.nests[0] = emitter.finish(out.parameters, out.instructions);
      out.scratch_bytes = emitter.scratch_bytes, out.overflows = emitter.overflows;
    }
    if (leads && out.kind != kernel_kind::copy)
      out.borders = describe_borders(g, s, index, out.parameters);
    sizes = std::move(k.g.sizes);
  }
  for (int i = s.sizes.size; i < sizes.terms.size; ++i) out.sizes.push(sizes.terms[i]);
  return out;
}

}  // namespace ingot::detail
