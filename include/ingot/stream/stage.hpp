// A stage of a stream: its graph, and what is passed for each of its ports.
#pragma once

#include <ingot/schedule/contraction.hpp>

namespace ingot::detail {

/// Tick t reads `span` frames from `t * step + offset`, and several ticks read all in between.
/// A dilated window reads so for each of its taps, which lie `gap` frames apart.
struct frame_range {
  i64 step, offset, span;
  i64 taps = 1, gap = 0;

  /// From the first frame to the last.
  constexpr i64 extent(i64 ticks) const { return (ticks - 1) * step + span + (taps - 1) * gap; }

  constexpr bool operator==(const frame_range&) const = default;
};
inline constexpr frame_range own_frames{1, 0, 1};

/// What a stream passes for one port of a stage.
struct stage_port {
  enum class kind : std::uint8_t {
    argument,  ///< Input `index` of the model.
    ticks,     ///< How many to run.
    position,  ///< How many have run.
    gap,       ///< The number `index`.
    state,     ///< A carry, `index` bytes into the stage's state.
    read,      ///< Frames of the queue `index`.
    write
  };
  kind is;
  int index;
  frame_range frames;
  i64 gathered = 0;  ///< Where in the stage's state the taps of one tick are put side by side.
};

struct stage_graph {
  graph body;
  list<stage_port> ports;
  i64 state_bytes = 0;
  i64 bytes_in_place = 0;  ///< Of the carries that start as zeros, which one tick need not copy.
};

/// How many ticks take less time one by one than together. Two do if the weights stay in L1. So do
/// more where a loop would copy large carries in and out, as those of a feedback delay.
constexpr i64 count_single_ticks(const stage_graph& one_tick) {
  constexpr i64 cached_bytes = 32 << 10, copied_in_a_tick = 2 << 10;
  i64 weight_bytes = 0;
  for (const port& p : one_tick.body.ports)
    if (p.frozen)
      weight_bytes += nominal_count(one_tick.body, one_tick.body.shape_of_type(p.type)) *
                      size_of(element_of(p.type));
  return weight_bytes > cached_bytes ? 1 : 2 + one_tick.bytes_in_place / copied_in_a_tick;
}

template <int Room>
struct kept_stage {
  kept_graph<Room> body;
  kept_list<stage_port, Room> ports;
  i64 state_bytes, bytes_in_place;

  constexpr int room() const { return body.room(); }
  static constexpr kept_stage of(const stage_graph& stage) {
    kept_stage kept{kept_graph<Room>::of(stage.body), {}, stage.state_bytes, stage.bytes_in_place};
    kept.ports.keep(stage.ports);
    return kept;
  }
  constexpr stage_graph borrow() const {
    return {body.borrow(), ports.borrow(), state_bytes, bytes_in_place};
  }
};

}  // namespace ingot::detail
