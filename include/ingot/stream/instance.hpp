// A stream at run time: takes a block from the caller, runs its stages, and gives one back.
#pragma once

#include <ingot/backend/cpu/runtime/instance.hpp>
#include <ingot/stream/block.hpp>
#include <ingot/stream/measure.hpp>
#include <ingot/stream/runner.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

/// The options of a backend, for a program that streams.
template <class Backend>
struct streaming {
  Backend options;
  i64 fixed_block;  ///< 0 if blocks may have any size.
};

/// See `backend_traits`. Its ports are the model's, and a call brings one block.
template <class Backend, class Source>
class stream_instance {
  using compiled = stream_compiled<Source>;
  using runners = stage_runners<Backend, Source, std::make_integer_sequence<int, compiled::stages>>;
  static constexpr const stream_layout& layout = compiled::layout;
  static constexpr frame_rate rate = layout.rate;

  struct state {
    argument arguments[Source::value.ports.size];
    frame_queue queues[layout.queues.size];
    i64 fixed_block, block, piece, latency;
    i64 samples;  ///< So far; or -1 after a call that failed half way.
    bool flushes;
  } s_{};
  runners stages_;
  memory memory_;

  stage_context context() { return {s_.arguments, s_.queues, memory_.data(), nullptr, 0, 0, 0}; }

  template <stream_end End>
  INGOT_DETAIL_INLINE auto block() const {
    return signal_block<ports[End.port].rank, ports[End.port].element_size>(s_.arguments[End.port],
                                                                            End.axis);
  }

  template <int I>
  INGOT_DETAIL_INLINE void take(i64 before, i64 first, i64 count) {
    if constexpr (constexpr stream_end end = layout.inputs.data[I]; end.queue >= 0) {
      frame_queue& queue = s_.queues[end.queue];
      block<end>().template transfer<true>(first, count,
                                           queue.open(memory_.data(), before, before));
      queue.close(memory_.data(), before, count, layout.queues.data[end.queue].frame_bytes);
    }
  }

  template <int I>
  INGOT_DETAIL_INLINE void give(i64 before, i64 first, i64 count) {
    constexpr stream_end end = layout.results.data[I];
    block<end>().template transfer<false>(
        rate.frames_for(first), rate.frames_for(count),
        s_.queues[end.queue].find(memory_.data(), rate.frames_for(before) - s_.latency));
  }

  template <int... In, int... Out>
  void run_piece(i64 first, i64 count, std::integer_sequence<int, In...>,
                 std::integer_sequence<int, Out...>) {
    const i64 before = std::exchange(s_.samples, -1);
    (take<In>(before, first, count), ...);
    i64 counts[layout.timings.size];
    count_ticks(layout, before + count, counts);
    const stage_context c = context();
    runners::each(stages_, [&](auto& stage) { stage.run(c, counts); });
    (give<Out>(before, first, count), ...);
    s_.samples = before + count;
  }

  /// A piece's results are written after its inputs are read, but before those of the next.
  template <int Out, int... In>
  void check_overlap(std::integer_sequence<int, In...>) const {
    constexpr stream_end result = layout.results.data[Out];
    for (int p = s_.block > s_.piece ? 0 : inputs; p < result.port; ++p) {
      if (ports[p].frozen ||
          !overlap(ports[result.port], s_.arguments[result.port], ports[p], s_.arguments[p]))
        continue;
      if (p >= inputs)
        fail("ingot: outputs %d and %d of into() overlap", p - inputs + 1,
             result.port - inputs + 1);
      if (!((p == layout.inputs.data[In].port &&
             !overtakes(block<result>(), block<layout.inputs.data[In]>(), rate)) ||
            ...))
        fail(
            "ingot::stream: the block runs in pieces, and the output overlaps a control or samples "
            "that are still to be read");
    }
  }

  template <int... Out>
  void run_pieces(std::integer_sequence<int, Out...> results) {
    constexpr std::make_integer_sequence<int, layout.inputs.size> signals;
    if (layout.results.size > 1 || s_.block > s_.piece) (check_overlap<Out>(signals), ...);
    const denormals_flushed mode(s_.flushes);
    for (i64 first = 0; first < s_.block; first += s_.piece)
      run_piece(first, lesser(s_.piece, s_.block - first), signals, results);
  }

  void read_block_size() {
    s_.block = s_.arguments[layout.inputs.data[0].port].sizes[layout.inputs.data[0].axis];
    for (const stream_end& input : layout.inputs)
      if (const i64 size = s_.arguments[input.port].sizes[input.axis]; size != s_.block)
        fail("ingot::stream: the block has %lld samples in one argument and %lld in another",
             0LL + s_.block, 0LL + size);
  }

 public:
  static constexpr int inputs = Source::value.inputs;
  static constexpr const port_info* ports = compiled::ports.data;

  explicit stream_instance(const streaming<Backend>& given) : stages_(given.options) {
    s_.fixed_block = given.fixed_block;
    if constexpr (std::same_as<Backend, cpu>) s_.flushes = given.options.flush_denormals;
  }
  /// Goes on from where the other has got to.
  stream_instance(const stream_instance& other)
      : s_(other.s_), stages_(other.stages_), memory_(other.memory_.size()) {
    std::memcpy(memory_.data(), other.memory_.data(), static_cast<std::size_t>(memory_.size()));
  }
  stream_instance& operator=(const stream_instance&) = delete;
  ~stream_instance() = default;

  argument* arguments() { return s_.arguments; }
  bool is_planned_for(const argument*) const { return std::same_as<Backend, cpu>; }
  i64 size_of_result(int port, int axis) const {
    return ports[port].sizes[axis] < 0 ? rate.frames_for(s_.block) : ports[port].sizes[axis];
  }
  i64 latency() const { return s_.latency; }

  INGOT_DETAIL_COLD bool prepare(const frozen_input* origins) {
    read_block_size();
    if (s_.block == 0)
      fail("ingot::stream: the example has no samples; give it the usual size of a block");
    s_.piece = round_up(s_.block, rate.samples);
    i64 counts[layout.timings.size] = {}, most_ticks[layout.timings.size] = {};
    tick_lead leads[layout.timings.size] = {};
    s_.latency = find_latency(layout, greater(s_.fixed_block, rate.samples), counts);
    find_most_ticks(layout, s_.piece, counts, leads, most_ticks);
    i64 end = place_queues(layout, s_.piece, s_.latency, most_ticks, counts, s_.queues);
    runners::each(stages_, [&](auto& stage) { stage.place(end); });
    memory_ = memory(end);
    reset();
    bool reads_frozen = false;
    runners::each(stages_, [&](auto& stage) {
      reads_frozen = stage.prepare(context(), most_ticks, origins) || reads_frozen;
    });
    reset();
    return reads_frozen;
  }

  void reset() {
    std::memset(memory_.data(), 0, static_cast<std::size_t>(memory_.size()));
    for (frame_queue& queue : s_.queues) queue.base = 0;
    runners::each(stages_, [](auto& stage) { stage.reset(); });
    s_.samples = 0;
  }

  void plan() {
    read_block_size();
    if (s_.block % rate.samples != 0)
      fail("ingot::stream: a block of %lld samples is no multiple of the model's hop of %lld",
           0LL + s_.block, 0LL + rate.samples);
    if (s_.samples < 0) fail("ingot::stream: an earlier call failed half way; reset the stream");
  }

  void run() { run_pieces(std::make_integer_sequence<int, layout.results.size>{}); }

  /// Of the last piece.
  statistics stats() const {
    statistics total{.workspace_bytes = memory_.size(), .plans = 1};
    runners::each(stages_, [&](const auto& stage) { stage.add_stats(total); });
    return total;
  }
};

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI

template <class Backend>
struct ingot::detail::backend_traits<ingot::detail::streaming<Backend>> {
  static constexpr const char* name = backend_traits<Backend>::name;
  template <class Source>
  using instance = stream_instance<Backend, Source>;
};
