// Chooses how the CPU runs a scheduled kernel: the order of its loops, and its code and words.
#pragma once

#include <ingot/backend/cpu/borders.hpp>
#include <ingot/backend/cpu/opaque.hpp>
#include <ingot/backend/cpu/translate_product.hpp>
#include <ingot/schedule/twins.hpp>

namespace ingot::detail {

/// What it costs, in sixteenths of an instruction, to run the lanes along a loop. Only accesses
/// that depend on one of the loops `hot` count.
constexpr i64 lane_cost(const strided_kernel& k, int loop, unsigned hot) {
  i64 cost = 16;
  for (int id = 1; id < k.facts.size; ++id) {
    const scalar_facts& f = k.facts.data[id];
    if (!f.stream || f.affine || !(f.loops & hot)) continue;
    const i64 stride = k.streams.data[f.stream].stride[loop];
    const bool gathers = k.facts.data[f.offset].loops >> loop & 1;
    cost += gathers ? 128 : stride == 0 ? 8 : stride == 1 ? 16 : is_static(stride) ? 128 : 96;
  }
  const i64 extent = greater(lesser(k.nominal_extent(loop), 1024), 1);
  const i64 finishing = k.loops[loop].reduced ? 512 / round_up(extent, 8) : 0;
  return cost * round_up(extent, 8) / extent + finishing;
}

constexpr loop_order order_loops(strided_kernel& k) {
  int lane = -1;
  i64 best = 0;
  for (int i = 0; i < k.loop_count; ++i)
    if (k.loops[i].extent != 1)
      if (const i64 cost = lane_cost(k, i, k.reduced ? k.reduced : ~0U); lane < 0 || cost <= best)
        lane = i, best = cost;
  if (lane < 0) lane = k.add_unit_loop(false);

  loop_order order{{}, 0, 0, !k.loops[lane].reduced};
  for (const bool reduced : {false, true}) {
    int& count = reduced ? order.inner : order.outer;
    for (int i = 0; i < k.loop_count; ++i)
      if (i != lane && k.loops[i].extent != 1 && k.loops[i].reduced == reduced)
        order.loop[order.size()] = i, ++count;
    if (k.loops[lane].reduced == reduced) order.loop[order.size()] = lane, ++count;
  }
  // Starting the last loop anew costs more than a step of it, so it should not be a very short one.
  if (int* last = order.loop + order.size() - 1; order.across && order.inner > 1)
    if (k.nominal_extent(*last) < 4 && k.nominal_extent(last[-1]) >= 4) std::swap(*last, last[-1]);
  return order;
}

/// Appends the buffer that holds a value, and where in it the value starts.
constexpr void locate(const graph& g, const schedule& s, int id, list<i64>& words) {
  const node source = g[id = underlying(g, id)];
  words.push(source.op == op::literal ? s.literal_buffer()
             : source.op == op::input ? source.value
                                      : s.places[id].buffer);
  words.push(source.op == op::literal ? source.value : 0);
}

/// For the result and then each operand: where it is, its rank and its sizes.
constexpr void translate_custom(const graph& g, const schedule& s, int id, list<i64>& words) {
  const auto describe = [&](int value) {
    locate(g, s, value, words);
    const tuple shape = g.shape(value);
    words.push(shape.size);
    for (int i = 0; i < shape.size; ++i) words.push(shape.at[i]);
  };
  describe(id);
  for (const int operand : operands_of(g, id)) describe(operand);
}

constexpr void translate_opaque(const graph& g, const schedule& s, int id, cpu_kernel& out) {
  const node n = g[id];
  out.element = g.element(id);
  for (const int operand : {n.a, n.b, n.c, id}) locate(g, s, operand, out.words);
  const tuple attribute = n.op == op::check ? g.attribute(id) : tuple{1, {n.value}};
  for (const i64 word : {attribute.at[0], attribute.at[1], i64{g.shape(id).size}})
    out.words.push(word);
  for (const tuple& shape : {g.shape(n.a), g.shape(n.b)})
    for (int i = 0; i < shape.size; ++i) out.words.push(shape.at[i]);
}

/// In a `tiny` graph, every kernel with loops is one nest.
constexpr cpu_kernel translate(const graph& g, const schedule& s, int index, bool tiny = false) {
  cpu_kernel out{};
  out.kind = s.kernels[index].kind, out.launches = 1;
  out.flops = s.kernels[index].flops, out.bytes = s.kernels[index].bytes;
  if (tiny && out.kind == kernel_kind::contraction) out.kind = kernel_kind::row;
  size_table sizes{s.sizes.borrow()};
  if (out.kind == kernel_kind::check || out.kind == kernel_kind::opaque) {
    translate_opaque(g, s, s.kernels[index].first_member, out);
  } else if (out.kind == kernel_kind::call) {
    translate_custom(g, s, s.kernels[index].first_member, out.words);
  } else {
    strided_kernel k(lower(g, s, index));
    const int lanes = out.kind == kernel_kind::row ? lanewise_columns(k) : -1;
    if (out.kind == kernel_kind::contraction || lanes >= 0) {
      const product_translation product(g, s, index, k, lanes, out);
    } else {
      nest_emitter emitter(k, order_loops(k), s.scratch_buffer());
      emitter.straight_line = tiny;
      emitter.emit_outputs();
      out.nests[0] = emitter.finish(out.words, out.instructions, out.buffer_words);
      out.scratch_bytes = emitter.scratch_bytes;
    }
    if (out.kind != kernel_kind::copy)
      out.border_word = describe_borders(g, s, index, out.words, out.buffer_words);
    sizes = std::move(k.g.sizes);
  }
  for (int i = s.sizes.size; i < sizes.terms.size; ++i) out.sizes.push(sizes.terms[i]);
  return out;
}

/// Turns the words of a kernel into those of its twin.
constexpr void rename_buffers(i64* words, const list<int>& buffer_words, const twins& all,
                              int twin) {
  if (all.kernels.data[twin].original == twin) return;
  for (const int at : buffer_words) words[at] = all.counterpart(twin, words[at]);
}

}  // namespace ingot::detail
