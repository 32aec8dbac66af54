// A stream at run time: an instance of each stage on some backend, and the queues between them.
#pragma once

#include <ingot/backend/cpu/runtime/instance.hpp>
#include <ingot/stream/block.hpp>
#include <ingot/stream/measure.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

/// What the stages of one stream share.
struct stage_context {
  const argument* arguments;  ///< Of the model.
  frame_queue* queues;
  char* memory;
  char* state;
  i64 position, ticks;
  i64 earlier;  ///< The ticks that the stage has run in this call already.
};

/// One stage, compiled for one tick or for any number.
template <class Backend, class Source, int Stage, bool OneTick>
class stage_instance {
  using instance = typename backend_traits<Backend>::template instance<
      stage_source<Source, first_alike<Source, OneTick>.data[Stage], OneTick>>;
  using kind = stage_port::kind;
  static constexpr int count = stage_of<Source, Stage, OneTick>.ports.size;

  template <int P>
  static constexpr stage_port role = stage_of<Source, Stage, OneTick>.ports.data[P];

  instance own_;
  i64 numbers_[count] = {};
  i64 sizes_[OneTick ? 1 : count][max_rank] = {};

  /// Puts the taps of a dilated window side by side.
  template <int P>
  INGOT_DETAIL_INLINE static char* gather(const stage_context& c, i64 first) {
    constexpr stage_port port = role<P>;
    constexpr i64 bytes = instance::ports[P].bytes / port.frames.taps;
    const char* const from = c.queues[port.index].find(c.memory, first);
    char* const to = c.state + port.gathered;
    INGOT_DETAIL_UNROLL(4)
      for (i64 tap = 0; tap < port.frames.taps; ++tap)
        std::memcpy(to + tap * bytes, from + tap * port.frames.gap * bytes, bytes);
    return to;
  }

  template <int P>
  INGOT_DETAIL_INLINE void bind(const stage_context& c, bool with_frozen) {
    constexpr stage_port port = role<P>;
    constexpr const port_info& info = instance::ports[P];
    argument& given = own_.arguments()[P];
    if (info.frozen && !with_frozen) return;
    given.sizes = info.sizes, given.strides = nullptr;
    const i64 first = c.position * port.frames.step + port.frames.offset;
    if constexpr (port.is == kind::argument) given.data = c.arguments[port.index].data;
    else if constexpr (port.is == kind::state) given.data = c.state + port.index;
    else if constexpr (OneTick && port.frames.taps > 1) given.data = gather<P>(c, first);
    else if constexpr (port.is == kind::read)
      given.data = c.queues[port.index].find(c.memory, first);
    else if constexpr (port.is == kind::write)
      given.data = c.queues[port.index].open(c.memory, first, first - c.earlier * port.frames.step);
    else given.data = reinterpret_cast<char*>(numbers_ + P);
    if constexpr (port.is == kind::ticks) numbers_[P] = c.ticks;
    if constexpr (port.is == kind::position) numbers_[P] = c.position;
    if constexpr (port.is == kind::gap) numbers_[P] = port.index;
    if constexpr (info.bytes < 0) {
      for (int i = 1; i < info.rank; ++i) sizes_[P][i] = info.sizes[i];
      sizes_[P][0] = port.frames.extent(c.ticks);
      given.sizes = sizes_[P];
    }
  }

  template <int P>
  INGOT_DETAIL_INLINE void close([[maybe_unused]] const stage_context& c) {
    if constexpr (constexpr stage_port port = role<P>; port.is == kind::write) {
      constexpr i64 frame_bytes = stream_compiled<Source>::queues.data[port.index].frame_bytes;
      c.queues[port.index].close(c.memory, c.position * port.frames.step + port.frames.offset,
                                 port.frames.extent(OneTick ? 1 : c.ticks), frame_bytes);
    }
  }

  template <int... P>
  INGOT_DETAIL_INLINE void run(const stage_context& c, std::integer_sequence<int, P...>) {
    (bind<P>(c, false), ...);
    own_.plan();
    if constexpr (requires { own_.run_disjoint(); }) own_.run_disjoint();
    else own_.run();
    (close<P>(c), ...);
  }

 public:
  explicit stage_instance(const Backend& options) : own_(options) {}

  /// `c` has the most ticks that a call can bring.
  INGOT_DETAIL_COLD void prepare(const stage_context& c) {
    [&]<int... P>(std::integer_sequence<int, P...>) {
      (bind<P>(c, true), ...);
    }(std::make_integer_sequence<int, count>{});
    own_.prepare();
  }

  INGOT_DETAIL_INLINE void run(const stage_context& c) {
    run(c, std::make_integer_sequence<int, count>{});
  }
  statistics stats() const { return own_.stats(); }
};

template <class Backend, class Source, int Stage>
class stage_runner {
  using compiled = stream_compiled<Source>;
  static constexpr int timing = compiled::template ticks_of<Stage>;
  static constexpr bool runs_once = compiled::timings.data[timing].rate.frames == 0;

  static constexpr i64 most_single_ticks =
      count_single_ticks(stage_of<Source, Stage, true>.borrow());

  stage_instance<Backend, Source, Stage, true> one_;
  stage_instance<Backend, Source, Stage, runs_once> many_;
  i64 state_ = 0, position_ = 0, last_ticks_ = 0;

 public:
  explicit stage_runner(const Backend& options) : one_(options), many_(options) {}

  /// Takes its state from `end` on.
  void place(i64& end) {
    state_ = std::exchange(end, end + stage_of<Source, Stage, true>.state_bytes);
  }

  void prepare(stage_context c, const i64* most_ticks) {
    c.state = c.memory + state_, c.ticks = last_ticks_ = most_ticks[timing];
    many_.prepare(c);
    c.ticks = 1;
    one_.prepare(c);
  }

  INGOT_DETAIL_INLINE void run(stage_context c, const i64* counts) {
    c.state = c.memory + state_, c.position = position_;
    c.ticks = last_ticks_ = counts[timing] - position_;
    position_ = counts[timing];
    if (c.ticks > most_single_ticks) return many_.run(c);
    for (c.ticks = 1; c.position < position_; ++c.position, ++c.earlier) one_.run(c);
  }

  void reset() { position_ = 0; }

  void add_stats(statistics& total) const {
    const bool together = last_ticks_ > most_single_ticks;
    const statistics own = together ? many_.stats() : one_.stats();
    const i64 runs = together ? 1 : last_ticks_;
    total.workspace_bytes += own.workspace_bytes;
    total.kernels += runs * own.kernels, total.flops += runs * own.flops;
  }
};

template <class Backend, class Source, class Stages>
struct stage_runners;
template <class Backend, class Source, int... Stage>
struct stage_runners<Backend, Source, std::integer_sequence<int, Stage...>>
    : stage_runner<Backend, Source, Stage>... {
  explicit stage_runners(const Backend& options)
      : stage_runner<Backend, Source, Stage>(options)... {}

  INGOT_DETAIL_INLINE static void each(auto& self, auto action) {
    using Self = std::remove_reference_t<decltype(self)>;
    (action(static_cast<
            std::conditional_t<std::is_const_v<Self>, const stage_runner<Backend, Source, Stage>&,
                               stage_runner<Backend, Source, Stage>&>>(self)),
     ...);
  }
};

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

  static constexpr i64 frames_for(i64 samples) { return samples / rate.samples * rate.frames; }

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
        frames_for(first), frames_for(count),
        s_.queues[end.queue].find(memory_.data(), frames_for(before) - s_.latency));
  }

  template <int... In, int... Out>
  void run_piece(i64 first, i64 count, std::integer_sequence<int, In...>,
                 std::integer_sequence<int, Out...>) {
    const i64 before = std::exchange(s_.samples, -1);
    (take<In>(before, first, count), ...);
    i64 counts[layout.timings.size];
    INGOT_DETAIL_UNROLL(64)
      for (int i = 0; i < layout.timings.size; ++i)
        counts[i] = count_at(layout.timings.data[i], counts, before + count);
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
    return ports[port].sizes[axis] < 0 ? frames_for(s_.block) : ports[port].sizes[axis];
  }
  i64 latency() const { return s_.latency; }

  INGOT_DETAIL_COLD void prepare() {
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
    runners::each(stages_, [&](auto& stage) { stage.prepare(context(), most_ticks); });
    reset();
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
