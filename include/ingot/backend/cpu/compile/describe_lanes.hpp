// What `explain` says of how the CPU runs a kernel: its lanes, and where it takes single elements.
#pragma once

#include <ingot/backend/cpu/compile/pipeline.hpp>
#include <ingot/schedule/describe.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

inline void add_once(std::string& items, const std::string& item) {
  if ((", " + items + ",").find(", " + item + ",") == std::string::npos) add_item(items, item);
}

/// Why an instruction takes one element at a time, or nothing if it does not.
inline std::string single_elements_text(const passes_run& run, const instruction& i,
                                        operand_view<const i64> memory, int lane_loop) {
  const op code = primitive_of(i.code);
  if ((code != op::load && code != op::store) || i.has_immediate()) return "";
  const std::string access = (code == op::load ? "loads from " : "stores to ") +
                             buffer_text(run.g, run.plan, static_cast<int>(memory.buffer()));
  if (i.detail & (code == op::load ? instruction::offset_varies : instruction::has_offset))
    return access + " at computed positions";
  if (i.layout == lanes::strided) {
    const i64 stride = memory.stride(lane_loop);
    return access + (is_static(stride) ? " with a stride of " + std::to_string(stride)
                                       : " unless a run-time stride is 1");
  }
  const bool has_masked_load =
      size_of(i.type) == 4 && i.layout == lanes::adjacent && !(i.detail & instruction::has_offset);
  return (i.detail & instruction::mask_varies) && !has_masked_load
             ? access + " at the edges of a pad"
             : "";
}

inline std::string lanes_text(const passes_run& run, int index) {
  const kernel_kind kind = run.plan.kernels[index].kind;
  if (kind == kernel_kind::opaque && is_on_matrices(run.g[run.plan.kernels[index].first_member].op))
    return "    lanes  along the rows of one matrix at a time\n";
  if (kind == kernel_kind::opaque && is_fourier(run.g[run.plan.kernels[index].first_member].op))
    return "    lanes  along one transform at a time\n";
  if (run.g[run.plan.kernels[index].first_member].op == op::attend)
    return "    lanes  along the queries, or for a few along their depth, in tiles of keys\n";
  if (kind == kernel_kind::opaque)
    return run.g[run.g[run.plan.kernels[index].first_member].b].op == op::check
               ? "    lanes  none: it moves whole runs of the part\n"
               : "    single elements: all\n";
  if (!is_fused(kind) && kind != kernel_kind::copy) return "";
  const cpu_kernel kernel =
      translate_for_cpu(run.g, run.plan, index, runs_straight(run.g, run.plan, run.slices));
  if (kernel.lane_loop.extent == 1 && kernel.kind != kernel_kind::contraction)
    return "    lanes  none: it works on single numbers\n";

  graph sizes;
  sizes.sizes.terms = run.plan.sizes.borrow();
  for (const size_term& term : kernel.sizes) sizes.sizes.terms.push(term);
  std::string line = "    lanes  along axis " + std::to_string(kernel.lane_loop.axis) +
                     ", in runs of " + size_text(sizes, kernel.lane_loop.extent);
  if (kernel.kind == kernel_kind::contraction)
    return line +
           (kernel.method == product_method::winograd  ? ", by Winograd's method"
            : kernel.method == product_method::integer ? ", in tiles of integers"
            : kernel.method == product_method::widening
                ? std::string(", in tiles that widen ") + name_of(kernel.shapes.right)
                : ", in tiles") +
           (kernel.packed_bytes > 0 ? ", with weights packed by prepare\n" : "\n");

  const nest_form form = kernel.nests[0].form;
  const int loops = form.outer + form.inner;
  std::string interleaved, single;
  for (const u64 packed : kernel.instructions) {
    const instruction i = instruction::from(packed);
    const bool moves = primitive_of(i.code) == op::load || primitive_of(i.code) == op::store;
    const auto memory =
        as_nest(kernel.parameters.unresolved(), loops).operand(moves ? i.c.bits : 0);
    if (moves && i.has_immediate())
      add_once(interleaved, buffer_text(run.g, run.plan, static_cast<int>(memory.buffer())));
    if (const std::string why =
            single_elements_text(run, i, memory, (form.across ? form.outer : loops) - 1);
        !why.empty())
      add_once(single, why);
  }
  if (form.tile.depth > 0) line += ", in tiles that stay in registers";
  if (form.period > 1) line += " rows of " + std::to_string(form.period);
  if (form.packs != packing::wide)
    line += ", " + std::to_string(32 / lanes_per_word(form.packs)) + " bits wide";
  if (!interleaved.empty()) line += "; shuffles for " + interleaved;
  return line + "\n" + (single.empty() ? "" : "    single elements: " + single + "\n");
}

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
