// A compiled graph together with the memory that it runs in.
#pragma once

#include <ingot/backend/cpu/plan.hpp>
#include <ingot/backend/cpu/workspace.hpp>
#include <ingot/backend/overlap.hpp>
#include <ingot/storage/storage.hpp>

namespace ingot {

/// The default backend.
struct cpu {};

namespace detail::inline INGOT_DETAIL_ABI {

/// Runs launches `first` to `end`. `words` is null unless there are run-time dims.
[[gnu::noinline]] inline void run_launches(const cpu_executable& e, int set, int first, int end,
                                           const i64* words, void* const* buffers) {
  for (int i = 0; i < end; ++i) {
    const launch& l = e.launches.data[i];
    if (i >= first) l.run[set](words ? words : l.words.data, buffers);
    if (words) words += l.words.size;
  }
}

/// A small frozen tensor lies inside its model, where its vectors would straddle cache lines.
inline i64 realigned_bytes(const port_info& port) {
  const bool small = port.bytes > 0 && port.bytes <= static_cast<i64>(inline_bytes);
  return port.frozen && small ? round_up(port.bytes, alignment) : 0;
}

/// Computes and packs all that depends only on frozen inputs.
[[gnu::cold]] inline shared_memory fold_constants(const cpu_executable& e, int set,
                                                  const i64* words, void** buffers) {
  const i64 folded = place_slots(e, true, nullptr, nullptr, nullptr);
  i64 bytes = folded;
  for (const launch& l : e.launches) bytes += round_up(l.packed_bytes, alignment);
  for (int p = 0; p < e.interface.inputs; ++p) bytes += realigned_bytes(e.interface.ports.data[p]);
  shared_memory block(bytes);
  place_slots(e, true, nullptr, block.data(), buffers);
  run_launches(e, set, 0, e.early_launches, words, buffers);

  char* next = block.data() + folded;
  for (const launch& l : e.launches) {
    if (l.prepack[set]) {
      buffers[l.packed_buffer] = std::exchange(next, next + round_up(l.packed_bytes, alignment));
      l.prepack[set](words ? words : l.words.data, buffers);
    }
    if (words) words += l.words.size;
  }
  for (int p = 0; p < e.interface.inputs; ++p)
    if (const port_info& port = e.interface.ports.data[p]; realigned_bytes(port))
      buffers[p] = std::memcpy(std::exchange(next, next + realigned_bytes(port)), buffers[p],
                               static_cast<std::size_t>(port.bytes));
  return block;
}

/// See `backend_traits`.
template <class Source, class Workspace>
class cpu_instance {
  using compiled = cpu_compiled<Source>;
  static constexpr const cpu_executable& e = compiled::executable;
  static constexpr bool dynamic = compiled::is_dynamic;

  static constexpr int word_count = [] {
    int count = 1;
    for (const launch& l : e.launches) count += dynamic ? l.words.size : 0;
    return count;
  }();
  static constexpr int value_count = [] {
    i64 most = 0;
    for (const launch& l : e.launches) most = greater(most, l.terms.size);
    return 1 + e.interface.terms.size + static_cast<int>(most);
  }();
  static constexpr i64 static_scratch = [] {
    i64 most = 0;
    for (const launch& l : e.launches) most = greater(most, dynamic ? 0 : l.scratch_bytes);
    return round_up(most, alignment);
  }();

  static constexpr bool needs_workspace = dynamic || static_scratch > 0 || e.slots.size > 0;

  /// Copied with the instance.
  struct state {
    argument arguments[compiled::ports + 1];
    void* buffers[compiled::buffers];
    i64 values[value_count];
    i64 words[word_count];
    i64 scratch_bytes;
    i64 reserved_bytes;
    int set;
    bool planned;
  } s_;
  bool placed_ = false;
  shared_memory folded_;
  Workspace workspace_;

  const i64* words() const { return dynamic ? s_.words : nullptr; }

  /// Returns the memory after the slots, which has room for `extra` bytes.
  [[gnu::noinline, gnu::cold]] char* place(i64 extra) {
    placed_ = false;
    const i64 bytes = s_.scratch_bytes + place_slots(e, false, s_.values, nullptr, nullptr);
    char* start = workspace_.reserve(greater(bytes + extra, s_.reserved_bytes));
    s_.buffers[compiled::ports + 1] = start;
    place_slots(e, false, s_.values, start + s_.scratch_bytes, s_.buffers);
    placed_ = true;
    return start + bytes;
  }

  INGOT_DETAIL_INLINE bool is_plain_call() const {
    constexpr int count = e.interface.passed.size;
    if constexpr (count > 4) return false;
    else
      return plainly_apart<compiled::interface>(s_.arguments,
                                                std::make_integer_sequence<int, count * count>{});
  }

  INGOT_DETAIL_INLINE void launch_all() {
    if (needs_workspace && !placed_) place(0);
    if constexpr (compiled::tiny)
      e.launches.data[e.early_launches].run[s_.set](nullptr, s_.buffers);
    else run_launches(e, s_.set, e.early_launches, e.launches.size, words(), s_.buffers);
  }

  [[gnu::noinline]] void run_with_care() {
    bool staged[compiled::ports + 1];
    if (find_staged_results(e.interface, s_.arguments, staged)) run_staged(staged);
    else launch_all();
  }

  [[gnu::noinline, gnu::cold]] void run_staged(const bool* staged) {
    char* next = place(staging_bytes(e.interface, s_.values));
    for (int p = inputs; p < compiled::ports; ++p)
      if (staged[p])
        s_.buffers[p] =
            std::exchange(next, next + round_up(dense_bytes(ports[p], s_.arguments[p]), alignment));
    launch_all();
    for (int p = inputs; p < compiled::ports; ++p)
      if (staged[p]) deliver(ports[p], s_.arguments[p], static_cast<char*>(s_.buffers[p]));
  }

 public:
  static constexpr int inputs = compiled::inputs;
  static constexpr const port_info* ports = e.interface.ports.data;

  explicit cpu_instance(cpu = {}) {
    s_.buffers[compiled::ports] = const_cast<unsigned char*>(e.literals);
    s_.scratch_bytes = static_scratch, s_.reserved_bytes = 0;
    s_.set = chosen_set(), s_.planned = !dynamic;
  }
  /// Shares the folded constants, and has a workspace of its own.
  cpu_instance(const cpu_instance& other) : folded_(other.folded_) {
    std::memcpy(&s_, &other.s_, sizeof s_);
    touch(workspace_.reserve(s_.reserved_bytes));
  }
  cpu_instance& operator=(const cpu_instance&) = delete;
  ~cpu_instance() = default;

  argument* arguments() { return s_.arguments; }
  bool is_planned_for(const argument* given) const {
    return s_.planned && has_sizes(e.interface, given, s_.values);
  }
  i64 size_of_result(int port, int axis) const {
    return value_of(ports[port].sizes[axis], s_.values);
  }

  void plan() {
    if (!dynamic || is_planned_for(s_.arguments)) return;
    s_.planned = false, placed_ = false;
    resolve_sizes(e.interface, s_.arguments, s_.values);
    s_.scratch_bytes = resolve_launches(e, s_.values, s_.words);
    s_.planned = true;
  }

  /// Does every allocation that a call within the bounds could need, and folds the frozen inputs.
  [[gnu::cold]] void prepare() {
    plan();
    i64 most[value_count] = {};
    for (int i = 0; i < e.interface.terms.size; ++i) most[i] = s_.values[i];
    raise_to_bounds(e.interface.terms, most);
    s_.reserved_bytes = place_slots(e, false, most, nullptr, nullptr) +
                        staging_bytes(e.interface, most) + resolve_launches(e, most, nullptr, true);
    touch(workspace_.reserve(s_.reserved_bytes));
    place(0);
    for (int p = 0; p < inputs; ++p) s_.buffers[p] = s_.arguments[p].data;
    folded_ = fold_constants(e, s_.set, words(), s_.buffers);
  }

  INGOT_DETAIL_INLINE void run() {
#pragma GCC unroll 4
    for (const int p : e.interface.passed) s_.buffers[p] = s_.arguments[p].data;
    if (is_plain_call()) launch_all();
    else run_with_care();
  }

  statistics stats() const {
    if (!s_.planned) return {compiled::kernels - compiled::early, 0, 0, 0};
    return {compiled::kernels - compiled::early, count_flops(compiled::work, s_.values),
            s_.scratch_bytes + place_slots(e, false, s_.values, nullptr, nullptr), 1};
  }

 private:
  /// Takes the page faults now, not in the first call.
  void touch(char* start) const {
    if (start)
      std::memset(start, 0, static_cast<std::size_t>(lesser(s_.reserved_bytes, i64{64} << 20)));
  }
};

}  // namespace detail::inline INGOT_DETAIL_ABI

template <>
struct detail::backend_traits<cpu> {
  template <class Source>
  using instance = cpu_instance<Source, owned_workspace>;
};

}  // namespace ingot
