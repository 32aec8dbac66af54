// Runs the stages of a stream: points each one's ports at its queues, and calls its backend.
#pragma once

#include <ingot/stream/compiled.hpp>
#include <ingot/stream/queue.hpp>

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

  /// `c` has the most ticks that a call can bring, and `origins` are those of the model's inputs.
  INGOT_DETAIL_COLD bool prepare(const stage_context& c, const frozen_input* origins) {
    return [&]<int... P>(std::integer_sequence<int, P...>) {
      (bind<P>(c, true), ...);
      const frozen_input own[] = {
          (role<P>.is == kind::argument ? origins[role<P>.index] : frozen_input{})...};
      return prepare_instance(own_, own);
    }(std::make_integer_sequence<int, count>{});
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

  bool prepare(stage_context c, const i64* most_ticks, const frozen_input* origins) {
    c.state = c.memory + state_, c.ticks = last_ticks_ = most_ticks[timing];
    const bool reads_frozen = many_.prepare(c, origins);
    c.ticks = 1;
    return one_.prepare(c, origins) || reads_frozen;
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

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
