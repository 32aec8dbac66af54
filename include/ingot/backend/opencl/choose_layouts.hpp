// Gives each value in memory a layout, from what the products that write and read it want.
#pragma once

#include <ingot/backend/opencl/kernels.hpp>
#include <ingot/backend/opencl/layout.hpp>
#include <ingot/backend/opencl/stage.hpp>

#include <optional>

namespace ingot::detail::inline INGOT_DETAIL_ABI::on_opencl {

/// The lanes that one work-item of a product computes.
struct lane_tile {
  int width = 1;  ///< Of a vector.
  int vectors = 1;

  lane_tile(const target& can, i64 extent, bool is_depthwise) {
    if (extent < pixel_lanes) {
      vectors = static_cast<int>(greater(extent, 1));
      return;
    }
    width = can.uses_images() ? pixel_lanes : can.vector_width;
    while (width > pixel_lanes && round_up(extent, width) * 4 > extent * 5) width /= 2;
    const i64 count = blocks_of(extent, width);
    if (!is_depthwise && (count % 2 == 0 || count > 8)) vectors = 2;
  }

  int lanes() const { return width * vectors; }
};

inline layout layout_of_port(ingot::storage kind) {
  return kind == storage::buffer ? layout{} : public_layout(kind == storage::image_half);
}

struct chosen_layouts {
  table<layout> of;            ///< For each node.
  table<std::string> demoted;  ///< Why a value that was to be an image is in a buffer.

  void demote(int id, std::string reason) { of[id] = {}, demoted[id] = std::move(reason); }
};

class layout_choice {
  struct wish {
    int axis = -1;
    int panel = 0;  ///< The lanes of a tile, if the axis goes with them.
    bool is_made = false;
  };

  const graph& g_;
  const target& can_;
  table<wish> wishes_;

  /// The longest axis of an access whose index passes a test of its loops, or -1.
  int axis_where(const loop_kernel& kernel, int access, auto test) const {
    const tuple shape = g_.shape(static_cast<int>(kernel.k[access].value));
    const tuple indices = indices_of(kernel.k, access);
    int best = -1;
    for (int i = 0; i < shape.size; ++i)
      if (is_static(shape.at[i]) && shape.at[i] > 1 && test(kernel.varies[indices.at[i]]) &&
          (best < 0 || shape.at[i] >= shape.at[best]))
        best = i;
    return best;
  }

  /// What `staging` made a copy for, or 0.
  i64 purpose_of(int id) const { return g_[id].op == op::contiguous ? g_[id].value : 0; }

  /// Scales stay beside their weights, since an image of `half` would round them.
  bool may_be_image(int id) const {
    return can_.uses_images() && g_.element(id) == dtype::float32 && purpose_of(id) != narrow_part;
  }

  /// A value has the lanes of the product that writes it, or else those of the first that reads it.
  void listen_to(const loop_kernel& kernel) {
    for (const int access : kernel.accesses) {
      const auto value = static_cast<int>(kernel.k[access].value);
      wish& own = wishes_[value];
      if (own.is_made) continue;
      if (kernel.lanes >= 0)
        own.axis = axis_where(kernel, access, [&](loop_set l) { return has(l, kernel.lanes); });
      if (own.axis >= 0) {
        own.panel = lane_tile(can_, kernel.extent(kernel.lanes), kernel.is_depthwise).lanes();
        own.is_made = true;
      } else if (may_be_image(value) && kernel.k[access].op == op::load) {
        own.axis = axis_where(kernel, access, [&](loop_set l) { return l && !(l & kernel.rows); });
        own.is_made = (kernel.varies[access] & kernel.reduced) || purpose_of(value) >= packed_data;
      }
    }
  }

  /// Prefers the last axis across and the rest down, which puts a window's border off the image.
  std::optional<layout> fitting_image(int lanes, const tuple& shape, std::string& problem) const {
    const int axes = axes_except(lanes, shape).size;
    for (int turn = 0; turn <= axes; ++turn) {
      const int columns = axes >= 2 && turn < 2 ? 1 - turn : turn;
      const layout how = image_layout(lanes, shape, columns, can_.storage == storage::image_half);
      if (how.width(shape) <= can_.image_width && how.height(shape) <= can_.image_height)
        return how;
      if (turn == 0)
        problem = "its " + std::to_string(how.width(shape)) + " x " +
                  std::to_string(how.height(shape)) + " pixels exceed the device's limit of " +
                  std::to_string(can_.image_width) + " x " + std::to_string(can_.image_height);
    }
    return std::nullopt;
  }

  void grant(int id, const wish& wanted) {
    const tuple shape = g_.shape(id);
    const bool is_weights = purpose_of(id) >= narrow_part;
    if (g_.element(id) != dtype::float32 && !is_weights) return;
    if (!may_be_image(id)) {
      const int width = lane_tile(can_, shape.at[wanted.axis], true).width;
      if (is_weights && can_.is_cpu)
        result.of[id] = {layout::kind::panels, wanted.axis, wanted.panel};
      else result.of[id] = {layout::kind::blocked, wanted.axis, width};
      return;
    }
    for (int i = 0; i < shape.size; ++i) {
      if (shape.at[i] == 0) return;
      if (!is_static(shape.at[i])) return result.demote(id, "its size depends on data");
    }
    std::string problem;
    if (const auto how = fitting_image(wanted.axis, shape, problem)) result.of[id] = *how;
    else result.demote(id, problem);
  }

 public:
  chosen_layouts result;

  layout_choice(const graph& g, const schedule& s, const table<loop_kernel>& kernels,
                const target& can, const call_form& form)
      : g_(g), can_(can), wishes_(g.size()) {
    result = {table<layout>(g.size()), table<std::string>(g.size())};
    for (const loop_kernel& kernel : kernels)
      if (kernel.is_product) listen_to(kernel);
    for (int id = 1; id < g.size(); ++id) {
      const node n = g[id];
      if (n.op == op::input || n.op == op::store)
        result.of[id] = layout_of_port(form.ports[static_cast<std::size_t>(n.value)]);
      else if (wishes_[id].is_made && s.places[id].stored &&
               has_loops(s.kernels[s.places[id].kernel].kind) && purpose_of(id) != legal_copy)
        grant(id, wishes_[id]);
    }
  }
};

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI::on_opencl
