// Turns a graph into the kernels for one device and one form of call.
//
// Legalisation happens here. Every value starts with the layout that its products want; one that a
// kernel objects to is demoted to a buffer, and a caller's image is copied to one.
#pragma once

#include <ingot/backend/opencl/fourier.hpp>
#include <ingot/backend/opencl/memory_plan.hpp>
#include <ingot/backend/opencl/numbers.hpp>
#include <ingot/backend/opencl/matrix.hpp>
#include <ingot/backend/opencl/opaque.hpp>
#include <ingot/backend/opencl/prelude.hpp>
#include <ingot/backend/opencl/render.hpp>
#include <ingot/backend/opencl/sort.hpp>
#include <ingot/graph/outline.hpp>
#include <ingot/schedule/describe.hpp>

#include <memory>

namespace ingot::detail::inline INGOT_DETAIL_ABI::on_opencl {

class compiled : public passes_run {
  target can_;
  call_form all_ports_;  ///< With the inputs that `numbers` adds.
  table<loop_kernel> loops_;

  /// The last of the images that one kernel has too many of. The caller's are the last to go.
  objection excess_image(const device_kernel& kernel) const {
    for (const bool written : {false, true}) {
      i64 count = 0;
      int last = 0;
      for (const auto& [id, is_written] : kernel.memory) {
        if (is_written != written || !layouts.of[id].is_image()) continue;
        if (++count == 1 || !is_port(id) || is_port(last)) last = id;
      }
      if (count > (written ? can_.images_written : can_.images_read))
        return {last, "a kernel would have more image arguments than the device allows"};
    }
    return {};
  }

  bool is_port(int id) const { return g[id].op == op::input || g[id].op == op::store; }

  objection render_loops(int index) {
    const loop_kernel& kernel = loops_[index];
    const tiling tiles(kernel, layouts.of, can_);
    if (tiles.problem) return tiles.problem;
    unrolled_kernel body(g, kernel, tiles, layouts.of);
    if (body.problem) return body.problem;
    kernels[index] = renderer(g, layouts.of, kernel, tiles, body, can_).result;
    return excess_image(kernels[index]);
  }

  objection render(int index) {
    if (has_loops(plan.kernels[index].kind)) return render_loops(index);
    const int id = plan.kernels[index].first_member;
    device_kernel on_host;
    if (g[id].op == op::custom) on_host.memory.push_back({id, true});
    for (const int operand : whole_operands(g, id)) {
      const int value = underlying(g, operand);
      if (layouts.of[value].is != layout::kind::plain)
        return {value, "an op that is no loop nest reads it as a plain array"};
      on_host.memory.push_back({value, false});
    }
    for (int member = id; member; member = plan.places[member].next_member)
      if (g[member].op == op::result) on_host.memory.push_back({member, true});
    if (is_on_matrices(g[id].op)) kernels[index] = render_on_matrices(g, layouts.of, id);
    else if (is_fourier(g[id].op)) kernels[index] = render_fourier(g, layouts.of, id);
    else if (g[id].op == op::argsort) kernels[index] = render_argsort(g, layouts.of, id);
    else kernels[index] = is_opaque(g[id].op) ? opaque_renderer(g, layouts.of, id).result : on_host;
    return {};
  }

  /// Returns an objection to a caller's image, which takes another graph to meet.
  objection legalise() {
    for (int index = 0; index < kernels.count();) {
      const objection problem = render(index);
      if (!problem) {
        ++index;
        continue;
      }
      if (is_port(problem.value)) return problem;
      layouts.demote(problem.value, layouts.of[problem.value].is_image() ? problem.reason : "");
      index = std::min(index, plan.places[problem.value].kernel);
    }
    return {};
  }

  void cut_into_kernels() {
    const fusion fused(g, {.frames = false, .packs = false, .opaque_delivers = false});
    plan = schedule_for_device(g, fused);
    loops_.clear();
    for (int k = 0; k < plan.kernels.size; ++k)
      loops_.push_back(has_loops(plan.kernels[k].kind) ? loop_kernel(g, fused.facts, plan, k)
                                                       : loop_kernel());
    layouts = layout_choice(g, plan, loops_, can_, all_ports_).result;
    kernels = table<device_kernel>(plan.kernels.size);
  }

  /// Layers of one shape share a kernel.
  void write_source() {
    std::map<std::string, std::string> names;
    for (device_kernel& kernel : kernels) {
      if (kernel.text.empty() || kernel.items == 0) continue;
      const auto [entry, is_new] =
          names.try_emplace(kernel.text, "k" + std::to_string(names.size()));
      kernel.name = entry->second;
      if (is_new) source += "\n__kernel void " + kernel.name + kernel.text;
    }
    if (source.empty()) return;
    if (!can_.has_doubles && source.find("double") != std::string::npos)
      fail("ingot: \"%s\" computes in double, which the OpenCL device lacks; use float",
           g.options.name);
    source = with_prelude(std::move(source), can_);
  }

  void compile_bodies() {
    for (const scheduled_kernel& kernel : plan.kernels) {
      const node n = g[kernel.first_member];
      if (n.op != op::call) continue;
      const graph body = body_of_loop(with_loops, g.callees.data[n.value].loop.scan);
      call_form step{
          std::vector(static_cast<std::size_t>(body.ports.size), storage::buffer), {}, true};
      for (int i = 0; i < body.sizes.terms.size; ++i) step.sizes.push_back(first_symbol + i);
      target on_buffers = can_;
      on_buffers.storage = storage::buffer;
      bodies[kernel.first_member] =
          std::make_shared<const compiled>(body, on_buffers, std::move(step));
    }
  }

  std::string layout_text(int id) const {
    const layout& how = layouts.of[id];
    const tuple shape = g.shape(id);
    if (how.is_image())
      return fill("$0 image of $1 x $2",
                  {how.is_half ? "half" : "float", std::to_string(how.width(shape)),
                   std::to_string(how.height(shape))});
    if (how.is != layout::kind::plain)
      return fill("buffer with axis $0 in blocks of $1",
                  {std::to_string(how.lanes), std::to_string(how.block)});
    return layouts.demoted[id].empty() ? "buffer"
                                       : "buffer, not an image, since " + layouts.demoted[id];
  }

  void describe() {
    if (can_.storage != storage::buffer && !can_.has_images)
      memory_notes += "  all is in buffers, since the device has no images\n";
    for (int id = 1; id < g.size(); ++id) {
      if (memory.slot_of[id] < 0) continue;
      memory_notes += "  " + (is_port(id) ? port_text(g, g[id].value) : reference_text(g, id)) +
                      " " + type_text(g, id) + ", slot " + std::to_string(memory.slot_of[id]) +
                      ": " + layout_text(id);
      if (const auto port = static_cast<std::size_t>(g[id].value);
          is_port(id) && !copied[port].empty())
        memory_notes += ", copied through a buffer, since " + copied[port];
      if (is_port(id) && port_of(id) < 0) memory_notes += ", a number that the host works out";
      memory_notes += "\n";
      if (!is_port(id) && plan.places[id].stored)
        plan.places[id].buffer = plan.first_slot() + memory.slot_of[id];
    }
  }

 public:
  call_form form;
  host_numbers numbers;
  copied_ports copied;
  chosen_layouts layouts;
  table<device_kernel> kernels;  ///< One for each of the plan's.
  memory_plan memory;
  std::map<int, std::shared_ptr<const compiled>> bodies;  ///< Of the loops, by their `call` nodes.

  /// `resolved` has no calls or gradients left.
  compiled(const graph& resolved, const target& can, call_form given)
      : can_(can), all_ports_(given), form(std::move(given)) {
    with_loops = specialised(resolved, form, &fired);
    graph simplified = numbers.take_from(without_loops(with_loops).copy(), form);
    simplify(simplified, &fired);
    all_ports_.ports.insert(all_ports_.ports.begin() + resolved.inputs,
                            static_cast<std::size_t>(numbers.count()), storage::buffer);
    copied.resize(all_ports_.ports.size());
    for (;;) {
      g = staging(simplified, can, all_ports_, copied).g;
      cut_into_kernels();
      const objection problem = legalise();
      if (!problem) break;
      std::string& reason = copied[static_cast<std::size_t>(g[problem.value].value)];
      if (!reason.empty())
        fail("ingot: the OpenCL device cannot even copy %s, since %s",
             port_text(g, g[problem.value].value).c_str(), problem.reason);
      reason = problem.reason;
    }
    loops_.clear();
    memory = memory_plan(g, kernels, plan.early_kernels, layouts.of);
    write_source(), compile_bodies();
    describe();
  }

  /// The caller's port of an `input` or a `store`, or -1 for one of `numbers`.
  i64 port_of(int id) const { return numbers.callers_port(g[id].value); }
};

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI::on_opencl
