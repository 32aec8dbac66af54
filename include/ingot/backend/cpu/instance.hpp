// A compiled graph together with the memory that it runs in.
#pragma once

#include <ingot/backend/cpu/plan.hpp>
#include <ingot/backend/cpu/workspace.hpp>
#include <ingot/backend/overlap.hpp>

namespace ingot {

/// The default backend.
struct cpu {};

namespace detail::inline INGOT_DETAIL_ABI {

/// Runs launches `first` to `end`. `words` is null unless there are run-time dims.
INGOT_DETAIL_INLINE void run_launches(const cpu_executable& e, int set, int first, int end, const i64* words,
                         void* const* buffers) {
  for (int i = 0; i < end; ++i) {
    const launch& l = e.launches.data[i];
    if (i >= first) l.run[set](words ? words : l.words.data, buffers);
    if (words) words += l.words.size;
  }
}

/// Computes and packs all that depends only on frozen inputs.
[[gnu::cold]] inline shared_memory fold_constants(const cpu_executable& e, int set,
                                                  const i64* words, void** buffers) {
  const i64 folded = place_slots(e, true, nullptr, nullptr, nullptr);
  i64 bytes = folded;
  for (const launch& l : e.launches) bytes += round_up(l.packed_bytes, alignment);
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
  return block;
}

/// What a backend offers the front end. A call fills in the inputs' `arguments`, calls `plan`,
/// reads the results' sizes with `size_of_result`, fills in their `arguments`, and calls `run`.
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
  i64 placed_bytes_ = -1;  ///< The scratch area and the slots, once they are laid out.
  shared_memory folded_;
  Workspace workspace_;

  const i64* words() const { return dynamic ? s_.words : nullptr; }

  /// Returns the memory after the slots, which has room for `extra` bytes.
  char* place(i64 extra) {
    placed_bytes_ = -1;
    const i64 bytes = s_.scratch_bytes + place_slots(e, false, s_.values, nullptr, nullptr);
    char* start = workspace_.reserve(greater(bytes + extra, s_.reserved_bytes));
    s_.buffers[compiled::ports + 1] = start;
    place_slots(e, false, s_.values, start + s_.scratch_bytes, s_.buffers);
    placed_bytes_ = bytes;
    return start + bytes;
  }

  [[gnu::noinline]] void run_staged(const bool* staged) {
    char* next = place(staging_bytes(e.interface, s_.values));
    for (int p = inputs; p < compiled::ports; ++p)
      if (staged[p])
        s_.buffers[p] =
            std::exchange(next, next + round_up(dense_bytes(ports[p], s_.arguments[p]), alignment));
    run_launches(e, s_.set, e.early_launches, e.launches.size, words(), s_.buffers);
    for (int p = inputs; p < compiled::ports; ++p)
      if (staged[p]) deliver(ports[p], s_.arguments[p], static_cast<char*>(s_.buffers[p]));
  }

 public:
  static constexpr int inputs = compiled::inputs;
  static constexpr const port_info* ports = e.interface.ports.data;

  cpu_instance() {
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
    s_.planned = false, placed_bytes_ = -1;
    resolve_sizes(e.interface, s_.arguments, s_.values);
    s_.scratch_bytes = resolve_launches(e, s_.values, s_.words);
    s_.planned = true;
  }

  /// Does every allocation that a call within the bounds could need, and folds the frozen inputs.
  void prepare() {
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

  void run() {
    bool staged[compiled::ports + 1];
    const bool any_staged = find_staged_results(e.interface, s_.arguments, staged);
    for (const int p : e.interface.passed) s_.buffers[p] = s_.arguments[p].data;
    if (any_staged) return run_staged(staged);
    if (placed_bytes_ < 0) place(0);
    run_launches(e, s_.set, e.early_launches, e.launches.size, words(), s_.buffers);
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
}  // namespace ingot
