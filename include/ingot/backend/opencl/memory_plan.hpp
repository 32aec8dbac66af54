// Lets the values of a program take turns in a few buffers and images.
#pragma once

#include <ingot/backend/opencl/device_kernel.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI::on_opencl {

struct device_slot {
  i64 bytes;         ///< A size.
  image_size image;  ///< Empty for a buffer.
  bool is_constant;  ///< Filled once, and shared by the copies of a program.
  bool is_needed;    ///< After `prepare`.
  bool is_free = false;
};

/// An image serves only values of its very size, since a larger one has no zeros at their edge.
class memory_plan {
  static i64 nominal_bytes(const graph& g, i64 bytes) { return nominal_count(g, {1, {bytes}}); }

  int take(graph& g, const device_slot& wanted, bool shares) {
    int best = -1;
    const auto misfit = [&](int i) {
      return std::abs(nominal_bytes(g, slots[i].bytes) - nominal_bytes(g, wanted.bytes));
    };
    for (int i = 0; i < slots.count() && shares; ++i)
      if (slots[i].is_free && slots[i].image == wanted.image &&
          (best < 0 || misfit(i) < misfit(best)))
        best = i;
    if (best < 0) return slots.push_back(wanted), slots.count() - 1;
    slots[best].is_free = false;
    slots[best].bytes = g.sizes.most(slots[best].bytes, wanted.bytes);
    return best;
  }

 public:
  table<int> slot_of;  ///< For each node, or -1.
  table<device_slot> slots;

  memory_plan() = default;
  memory_plan(graph& g, const table<device_kernel>& kernels, int early_kernels,
              const table<layout>& layouts)
      : slot_of(g.size(), -1) {
    table<int> last_use(g.size(), -1);
    for (int k = 0; k < kernels.count(); ++k)
      for (const auto& operand : kernels[k].memory) last_use[operand.value] = k;
    const auto is_pooled = [&](int id, int kernel) {
      return kernel >= early_kernels && g[id].op != op::input && g[id].op != op::literal &&
             g[id].op != op::store;
    };

    for (int k = 0; k < kernels.count(); ++k) {
      for (const auto& [id, is_written] : kernels[k].memory) {
        if (slot_of[id] >= 0) continue;
        const layout& how = layouts[id];
        const tuple shape = g.shape(id);
        const image_size image = how.is_image()
                                     ? image_size{how.width(shape), how.height(shape), how.is_half}
                                     : image_size{};
        const i64 bytes = how.is_image()
                              ? image.bytes()
                              : g.sizes.times(g.count(how.padded(shape)), size_of(g.element(id)));
        const bool is_constant = g[id].op == op::input
                                     ? g.ports[static_cast<int>(g[id].value)].frozen
                                     : g[id].op == op::literal || k < early_kernels;
        slot_of[id] =
            take(g, {bytes, image, is_constant, last_use[id] >= early_kernels}, is_pooled(id, k));
      }
      for (const auto& [id, is_written] : kernels[k].memory)
        if (last_use[id] == k && is_pooled(id, k) && !slots[slot_of[id]].is_constant)
          slots[slot_of[id]].is_free = true;
    }
  }
};

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI::on_opencl
