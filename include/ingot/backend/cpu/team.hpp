// Divides a kernel among threads, by giving each its own words and its own scratch area.
//
// No sum is ever divided, and each element keeps its place in a vector, so the results have the
// same bits for any number of threads.
#pragma once

#include <ingot/backend/cpu/denormals.hpp>
#include <ingot/backend/cpu/executable.hpp>
#include <ingot/backend/cpu/threads.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

/// Narrows a loop nest to one share of one of its outer loops.
inline void narrow_nest(i64* words, const nest_form& form, int share, int shares) {
  const auto grain = [&](int d) -> i64 {
    return d != form.outer - 1 ? 1 : form.across ? 64 : form.rows;
  };
  int loop = 0;
  for (int d = 1; d < form.outer; ++d) {
    const i64 pieces = words[loop] / grain(loop);
    if (pieces > 8 * i64{shares} || (pieces > 0 && pieces % shares == 0)) break;
    if (words[d] / grain(d) > pieces) loop = d;
  }
  const index_range own = share_of(words[loop], grain(loop), share, shares);
  words[loop] = own.end - own.first;
  const int rank = form.outer + form.inner;
  for (int o = 0; o < form.operands; ++o) {
    i64* operand = words + rank + o * (rank + 2);
    operand[1] += own.first * operand[2 + loop];
  }
}

inline void check_thread_count(int threads) {
  if (threads < 1 || threads > 1024)
    fail("ingot: cpu::threads is %d; it can be from 1 to 1024", threads);
}

class team {
  /// The iterations that take some 15 microseconds, which is what it can cost to wake a thread.
  static constexpr double least_of_product = 1 << 20, least_of_nest = 1 << 16;

  int size_;
  thread_pool* users_;
  own_threads own_;

  struct job {
    const cpu_executable& e;
    int set;
    void* const* buffers;
    int buffer_count;
    i64 scratch_bytes;
    i64 stride = 0;  ///< From one share's scratch area to the next.
    u64 float_mode = 0;
    const launch* kernel = nullptr;
    const i64* words = nullptr;
    int shares = 0;
  };

  /// A share's words and table of buffers, which follow its scratch area.
  static i64 table_bytes(const cpu_executable& e, int buffer_count) {
    i64 words = 0;
    for (const launch& l : e.launches) words = greater(words, l.words.size);
    return round_up((words + buffer_count) * i64{sizeof(i64)}, alignment);
  }

  static void run_share(void* context, int share) {
    const job& j = *static_cast<const job*>(context);
    const launch& l = *j.kernel;
    const int scratch = j.e.interface.ports.size + 1;
    char* const start = static_cast<char*>(j.buffers[scratch]) + share * j.stride;
    auto* const words = reinterpret_cast<i64*>(start + j.scratch_bytes);
    auto* const buffers = reinterpret_cast<void**>(words + l.words.size);
    std::memcpy(words, j.words, static_cast<std::size_t>(l.words.size) * sizeof *words);
    std::memcpy(static_cast<void*>(buffers), static_cast<const void*>(j.buffers),
                static_cast<std::size_t>(j.buffer_count) * sizeof *buffers);
    buffers[scratch] = start;
    if (l.is_product) words[product_word::share] = share, words[product_word::shares] = j.shares;
    else narrow_nest(words, l.form, share, j.shares);
    const u64 differing = (float_control::mode() ^ j.float_mode) & ~float_control::status_bits;
    if (differing) float_control::set_mode(float_control::mode() ^ differing);
    l.run[j.set](words, buffers);
    if (differing) float_control::set_mode(float_control::mode() ^ differing);
  }

  int shares_for(const launch& l, const i64* words) const {
    if (!l.is_divisible()) return 1;
    const i64 loops = l.is_product
                          ? words[product_word::batch_loops] + words[product_word::row_loops] + 1 +
                                words[product_word::depth_loops]
                          : l.form.outer + l.form.inner;
    double shares = 1 / (l.is_product ? least_of_product : least_of_nest);
    for (i64 d = 0; d < loops; ++d)
      shares *= static_cast<double>(words[(l.is_product ? product_word::extents : 0) + d]);
    return shares < size_ ? static_cast<int>(shares) : size_;
  }

 public:
  [[gnu::noinline]] team(int size, thread_pool* users) : size_(size), users_(users) {
    check_thread_count(size);
    if (size > 1 && !users) own_.start(size - 1);
  }
  team(const team& other) : team(other.size_, other.users_) {}
  team& operator=(const team&) = delete;
  ~team() = default;

  bool is_shared() const { return size_ > 1; }

  /// The room for everyone's scratch area.
  [[gnu::noinline]] i64 room(const cpu_executable& e, int buffer_count, scratch_need need) const {
    if (size_ == 1) return need.any;
    const interval each{0, need.divisible + table_bytes(e, buffer_count)};
    return greater(need.any, (each * interval{0, size_}).high);
  }

  /// Runs launches `first` to `end`. `words` is null unless there are run-time dims.
  [[gnu::noinline]] void run(job j, int first, int end, const i64* words) {
    j.stride = j.scratch_bytes + table_bytes(j.e, j.buffer_count);
    j.float_mode = float_control::mode();
    for_each_launch(j.e, first, end, words, j.buffers, [&](const launch& l, const i64* own) {
      j.kernel = &l, j.words = own, j.shares = shares_for(l, own);
      if (j.shares < 2) l.run[j.set](j.words, j.buffers);
      else if (users_) users_->run(j.shares, run_share, &j);
      else own_.run(j.shares, run_share, &j);
    });
  }
};

/// For a call that is never divided.
struct no_team {
  no_team(int size, thread_pool*) { check_thread_count(size); }
  static i64 room(const cpu_executable&, int, scratch_need need) { return need.any; }
};

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
