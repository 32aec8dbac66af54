// A compiled graph together with the memory that it runs in.
#pragma once

#include <ingot/backend/cpu/runtime/compiled.hpp>
#include <ingot/backend/cpu/runtime/debug.hpp>
#include <ingot/backend/cpu/runtime/fold.hpp>
#include <ingot/backend/cpu/runtime/parallel.hpp>
#include <ingot/backend/cpu/runtime/workspace.hpp>
#include <ingot/backend/overlap.hpp>
#include <ingot/backend/plan_cache.hpp>
#include <ingot/storage/program.hpp>
#include <ingot/storage/storage.hpp>

namespace ingot {

/// The default backend.
struct cpu {
  /// How many threads share each large kernel, the caller included.
  int threads = 1;
  /// Treats subnormal numbers as zero during a call, which keeps a decaying signal from slowing it.
  bool flush_denormals = false;
  /// Where the threads come from. It must outlive the program. With none, the program starts its
  /// own.
  thread_pool* pool = nullptr;
};

namespace detail::inline INGOT_DETAIL_ABI {

/// Takes the page faults now, not in the first call.
INGOT_DETAIL_NOINLINE inline void touch(char* start, i64 bytes) {
  if (start)
    std::memset(start, 0, static_cast<std::size_t>(lesser(bytes, tuning::most_kept_bytes)));
}

/// See `backend_traits`.
template <class Source, class Workspace>
class cpu_instance {
  using compiled = cpu_compiled<Source>;
  static constexpr const cpu_executable& e = compiled::executable;
  static constexpr bool dynamic = compiled::is_dynamic;

  static constexpr scratch_need static_scratch = [] {
    scratch_need most{};
    for (const launch& l : e.launches)
      if (!dynamic) most.include(l, l.scratch_bytes, l.share_bytes);
    return most;
  }();
  static constexpr bool needs_workspace = dynamic || static_scratch.any > 0 || e.slots.size > 0;

  /// Only a prepared program has options.
  static constexpr bool has_options = Workspace::plans > 1;
  static constexpr bool may_share = has_options && !compiled::tiny;

  struct sized_plan {
    i64 values[e.value_count()];
    i64 plan[e.plan_size()];
    scratch_need scratch_bytes;
  };

  /// Copied with the instance.
  struct state {
    argument arguments[compiled::ports + 1];
    void* buffers[compiled::buffers];
    plan_cache<sized_plan, dynamic ? Workspace::plans : 1> plans;
    i64 reserved_bytes;
    int set, debug;
    bool flushes;
  } s_;
  bool placed_ = false;
  std::shared_ptr<const void> folded_;
  Workspace workspace_;
  std::conditional_t<may_share, parallel_launcher, serial_launcher> launcher_;

  const i64* current_plan() const { return dynamic ? s_.plans.current().plan : nullptr; }
  i64* values() { return s_.plans.current().values; }
  scratch_need scratch_bytes() const {
    return dynamic ? s_.plans.current().scratch_bytes : static_scratch;
  }
  i64 scratch_room(scratch_need bytes) const { return launcher_.room(e, compiled::buffers, bytes); }

  /// Returns the memory after the slots, which has room for `extra` bytes.
  INGOT_DETAIL_NOINLINE char* place(i64 extra) {
    placed_ = false;
    const i64 scratch = scratch_room(scratch_bytes());
    const i64 bytes = scratch + place_slots(e, false, values(), nullptr, nullptr);
    char* start = workspace_.reserve(greater(bytes + extra, s_.reserved_bytes));
    s_.buffers[compiled::ports + 1] = start;
    place_slots(e, false, values(), start + scratch, s_.buffers);
    placed_ = true;
    return start + bytes;
  }

  bool must_place() const { return (needs_workspace || may_share) && !placed_; }

  void reserve(i64 bytes) {
    if (bytes > s_.reserved_bytes) workspace_.reserve(bytes), s_.reserved_bytes = bytes;
  }

  INGOT_DETAIL_NOINLINE void change_plan() {
    placed_ = false;
    if (const int known = s_.plans.find(e.interface, s_.arguments); known >= 0)
      return s_.plans.use(known);
    s_.plans.add([&](sized_plan& made) {
      resolve_sizes(e.interface, s_.arguments, made.values);
      made.scratch_bytes = resolve_launches(e, made.values, dynamic ? made.plan : nullptr);
      const i64 bytes =
          scratch_room(made.scratch_bytes) + place_slots(e, false, made.values, nullptr, nullptr);
      if (Workspace::plans > 1) reserve(bytes + staging_bytes(e.interface, made.values));
      if (s_.debug) log_plan(e.name, e.interface, made.values, bytes);
    });
  }

  INGOT_DETAIL_INLINE void take_pointers() {
    // g++ would copy two pointers as a vector. Such a load of what was just stored in pieces waits
    // until the last call has finished, which costs a tenth of the LSTM's step.
    INGOT_DETAIL_UNROLL(4)
      for (const int p : e.interface.passed) {
        char* data = s_.arguments[p].data;
        INGOT_DETAIL_FORGET(data);
        s_.buffers[p] = data;
      }
  }

  INGOT_DETAIL_INLINE bool is_plain_call() const {
    constexpr int count = e.interface.passed.size;
    if constexpr (count > tuning::most_inlined_ports) return false;
    else
      return s_.debug <= 1 && plainly_apart<compiled::interface>(
                                  s_.arguments, std::make_integer_sequence<int, count * count>{});
  }

  INGOT_DETAIL_INLINE void launch_range(int first, int end) {
    if constexpr (may_share)
      if (launcher_.is_shared())
        return launcher_.run(e, first, end, current_plan(), s_.buffers, compiled::buffers,
                             scratch_bytes());
    run_launches(e, s_.set, first, end, current_plan(), s_.buffers);
  }

  /// Calls `run` with the buffers of each slice of the batch.
  INGOT_DETAIL_INLINE void for_each_slice(auto run) {
    if constexpr (constexpr const batch_slices& slices = compiled::passes::slices;
                  slices.count == 1)
      run();
    else
      for (i64 next = 1; next <= slices.count; ++next) {
        run();
        const i64 moves = next < slices.count ? 1 : 1 - slices.count;
        for (const int p : e.interface.passed)
          if (slices.ports.has(p))
            s_.buffers[p] =
                static_cast<char*>(s_.buffers[p]) + ports[p].bytes / slices.count * moves;
      }
  }

  INGOT_DETAIL_INLINE void launch_all() {
    if constexpr (compiled::tiny) e.launches.data[e.early_launches].run[s_.set]({}, s_.buffers);
    else for_each_slice([&] { launch_range(e.early_launches, e.launches.size); });
  }

  /// Apart from `run`, so that a call that leaves the mode alone has nothing to undo if it throws.
  INGOT_DETAIL_NOINLINE void launch_flushed(u64 before) {
    const denormals_flushed mode(true, before);
    launch_all();
  }

  INGOT_DETAIL_NOINLINE void run_with_care() {
    bool staged[compiled::ports + 1];
    const bool stages = find_staged_results(e.interface, s_.arguments, staged);
    char* next =
        stages || must_place() ? place(stages ? staging_bytes(e.interface, values()) : 0) : nullptr;
    for (int p = inputs; stages && p < compiled::ports; ++p)
      if (staged[p])
        s_.buffers[p] =
            std::exchange(next, next + round_up(dense_bytes(ports[p], s_.arguments[p]), alignment));
    const denormals_flushed mode(s_.flushes);
    if (s_.debug > 1)
      for_each_slice([&] {
        profile_launches(e, values(), this, [](void* self, int i) {
          static_cast<cpu_instance*>(self)->launch_range(i, i + 1);
        });
      });
    else launch_all();
    for (int p = inputs; stages && p < compiled::ports; ++p)
      if (staged[p]) deliver(ports[p], s_.arguments[p], static_cast<char*>(s_.buffers[p]));
  }

 public:
  static constexpr int inputs = compiled::inputs;
  static constexpr const port_info* ports = e.interface.ports.data;

  explicit cpu_instance(cpu options = {}) : launcher_(options.threads, options.pool) {
    s_.buffers[compiled::ports] = const_cast<unsigned char*>(e.literals.data);
    s_.reserved_bytes = 0;
    s_.set = chosen_set(), s_.debug = debug_level(), s_.flushes = options.flush_denormals;
  }
  /// Shares the folded constants, and has a workspace of its own.
  cpu_instance(const cpu_instance& other) : folded_(other.folded_), launcher_(other.launcher_) {
    std::memcpy(static_cast<void*>(&s_), &other.s_, sizeof s_);
    touch(workspace_.reserve(s_.reserved_bytes), s_.reserved_bytes);
  }
  cpu_instance& operator=(const cpu_instance&) = delete;
  ~cpu_instance() = default;

  argument* arguments() { return s_.arguments; }
  bool is_planned_for(const argument* given) const {
    return is_within_bounds(e.interface, given) || s_.plans.find(e.interface, given) >= 0;
  }
  i64 size_of_result(int port, int axis) const {
    return value_of(ports[port].sizes[axis], s_.plans.current().values);
  }

  void plan() {
    if constexpr (dynamic)
      if (!s_.plans.is_current(e.interface, s_.arguments)) change_plan();
  }

  /// Does every allocation that a call within the bounds could need, and folds the frozen inputs.
  INGOT_DETAIL_COLD bool prepare([[maybe_unused]] const frozen_input* origins) {
    change_plan();
    i64 most[e.value_count()] = {};
    for (int i = 0; i < e.interface.terms.size; ++i) most[i] = values()[i];
    raise_to_bounds(e.interface.terms, most);
    reserve(place_slots(e, false, most, nullptr, nullptr) + staging_bytes(e.interface, most) +
            scratch_room(resolve_launches(e, most, nullptr, true)));
    touch(workspace_.reserve(s_.reserved_bytes), s_.reserved_bytes);
    place(0);
    for (int p = 0; p < compiled::ports; ++p)
      s_.buffers[p] = p < inputs ? s_.arguments[p].data : nullptr;
    if constexpr (compiled::folds) {
      const denormals_flushed mode(s_.flushes);
      folded_ = fold_and_share(e, s_.set, values(), s_.arguments, origins, s_.buffers);
    }
    return false;
  }

  INGOT_DETAIL_INLINE void run() {
    take_pointers();
    if (!is_plain_call()) return run_with_care();
    if (must_place()) place(0);
    if constexpr (has_options)
      if (s_.flushes)
        if (const u64 mode = float_control::mode(); ~mode & float_control::flush_bits)
          return launch_flushed(mode);
    launch_all();
  }

  /// As `run`, for a caller that knows that all arguments are contiguous and that nothing written
  /// overlaps anything else, and that has set the floating-point mode itself.
  INGOT_DETAIL_INLINE void run_disjoint() {
    take_pointers();
    if (must_place()) place(0);
    launch_all();
  }

  static void describe(program_source& source) {
    source.unrolls = compiled::passes::how.unrolls || !compiled::passes::has_use_for_unrolling;
    source.raised_limits = limits_are_raised;
  }

  statistics stats() const {
    using summary = snug_summary<typename compiled::passes>;
    i64 sizes[summary::count + 1] = {};
    for (int i = 0; i < e.interface.terms.size; ++i) sizes[i] = s_.plans.current().values[i];
    statistics result = statistics_at(summary::total, summary::terms, sizes);
    result.workspace_bytes += scratch_room(scratch_bytes()) - scratch_bytes().any;
    result.plans = s_.plans.size();
    return result;
  }
};

}  // namespace detail::inline INGOT_DETAIL_ABI

template <>
struct detail::backend_traits<cpu> {
  static constexpr const char* name = "cpu";
  template <class Source>
  using instance = cpu_instance<Source, owned_workspace>;
};

}  // namespace ingot
