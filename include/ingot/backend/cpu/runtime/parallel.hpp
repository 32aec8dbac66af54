// Divides a kernel among threads, by giving each its own parameters and its own scratch area.
//
// No sum is ever divided, and each element keeps its place in a vector, so the results have the
// same bits for any number of threads.
#pragma once

#include <ingot/backend/cpu/abi/product.hpp>
#include <ingot/backend/cpu/isa/float_control.hpp>
#include <ingot/backend/cpu/runtime/executable.hpp>
#include <ingot/backend/cpu/runtime/threads.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

/// Narrows a loop nest to one share of one of its outer loops.
inline void narrow_nest(nest_view<i64> nest, const nest_form& form, int share, int shares) {
  const auto grain = [&](int d) -> i64 {
    return d != form.outer - 1 ? 1 : form.across ? tuning::longest_stretch : form.rows;
  };
  int loop = 0;
  for (int d = 1; d < form.outer - (form.length > 0); ++d) {
    const i64 pieces = nest.extent(loop) / grain(loop);
    if (pieces > tuning::even_nest_pieces * shares || (pieces > 0 && pieces % shares == 0)) break;
    if (nest.extent(d) / grain(d) > pieces) loop = d;
  }
  // A step that backs up must stay in its own share, so the last one has a whole grain too.
  const i64 rest = form.backs_up ? nest.extent(loop) % grain(loop) : 0;
  index_range own = share_of(nest.extent(loop) - rest, grain(loop), share, shares);
  if (share == shares - 1) own.end += rest;
  nest.extent(loop) = own.end - own.first;
  for (int o = 0; o < form.operands; ++o)
    nest.operand(o).first() += own.first * nest.stride(o, loop);
}

inline void check_thread_count(int threads) {
  if (threads < 1 || threads > 1024)
    fail("ingot: cpu::threads is %d; it can be from 1 to 1024", threads);
}

class parallel_launcher {
  int size_;
  thread_pool* users_;
  own_threads own_;

  struct job {
    const cpu_executable& e;
    void* const* buffers;
    int buffer_count;
    char* areas;  ///< One for each share: its scratch, and then its table.
    i64 area_bytes;
    i64 scratch_bytes = area_bytes - table_bytes(e, buffer_count);
    int set = chosen_set();
    u64 float_mode = float_control::mode();
    const launch* kernel = nullptr;
    kernel_parameters parameters{};
    int shares = 0;
  };

  static i64 table_bytes(const cpu_executable& e, int buffer_count) {
    i64 most = 0;
    for (const launch& l : e.launches) most = greater(most, l.parameters.size);
    return share_table_bytes(most, buffer_count);
  }

  static void run_share(void* context, int share) {
    const job& j = *static_cast<const job*>(context);
    const launch& l = *j.kernel;
    const int scratch = j.e.interface.ports.size + 1;
    char* const start = j.areas + share * j.area_bytes;
    auto* const own = reinterpret_cast<i64*>(start + j.scratch_bytes);
    auto* const buffers = reinterpret_cast<void**>(start + j.scratch_bytes + l.parameters.bytes());
    l.parameters.copy(own, j.parameters);
    std::memcpy(static_cast<void*>(buffers), static_cast<const void*>(j.buffers),
                static_cast<std::size_t>(j.buffer_count) * sizeof *buffers);
    buffers[scratch] = start;
    if (l.is_product) product_view(own).share() = share, product_view(own).shares() = j.shares;
    else narrow_nest({own, l.form.outer + l.form.inner}, l.form, share, j.shares);
    const u64 differing = (float_control::mode() ^ j.float_mode) & ~float_control::status_bits;
    if (differing) float_control::set_mode(float_control::mode() ^ differing);
    l.run[j.set]({own}, buffers);
    if (differing) float_control::set_mode(float_control::mode() ^ differing);
  }

  int shares_for(const launch& l, kernel_parameters parameters) const {
    if (!l.is_divisible()) return 1;
    const int loops = l.is_product ? as_product(parameters).loops() : l.form.outer + l.form.inner;
    double shares =
        1 / (l.is_product ? tuning::least_share_of_product : tuning::least_share_of_nest);
    for (int d = 0; d < loops; ++d)
      shares *= static_cast<double>(l.is_product ? as_product(parameters).extent(d)
                                                 : as_nest(parameters, loops).extent(d));
    if (l.is_product)
      shares *= static_cast<double>(
          greater(tuning::rows_of_a_read / greater(as_product(parameters).rows(), 1), 1));
    return shares < size_ ? static_cast<int>(shares) : size_;
  }

  INGOT_DETAIL_NOINLINE void divide(job j, int first, int end, const i64* plan, const team& inner) {
    for_each_launch(j.e, first, end, plan, j.buffers, [&](const launch& l, kernel_parameters own) {
      j.kernel = &l, j.parameters = own, j.shares = shares_for(l, own);
      if (l.share) l.share(own, j.buffers, &inner);
      else if (j.shares < 2) l.run[j.set](own, j.buffers);
      else if (users_) users_->run(j.shares, run_share, &j);
      else own_.run(j.shares, run_share, &j);
    });
  }

  static void run_callee(const team& all, const cpu_executable& e, const i64* plan,
                         void* const* buffers, int count) {
    static_cast<parallel_launcher*>(all.launcher)
        ->divide({e, buffers, count, all.areas, all.area_bytes}, e.early_launches, e.launches.size,
                 plan, all);
  }

 public:
  INGOT_DETAIL_NOINLINE parallel_launcher(int size, thread_pool* users)
      : size_(size), users_(users) {
    check_thread_count(size);
    if (size > 1 && !users) own_.start(size - 1);
  }
  parallel_launcher(const parallel_launcher& other)
      : parallel_launcher(other.size_, other.users_) {}
  parallel_launcher& operator=(const parallel_launcher&) = delete;
  ~parallel_launcher() = default;

  bool is_shared() const { return size_ > 1; }

  /// The room for everyone's scratch area.
  INGOT_DETAIL_NOINLINE i64 room(const cpu_executable& e, int buffer_count,
                                 scratch_need need) const {
    if (size_ == 1) return need.any;
    const interval each{0, need.divisible + table_bytes(e, buffer_count)};
    const interval all{0, size_};
    return greater(interval::clamp(need.any + (interval{0, need.in_callees} * all).high),
                   (each * all).high);
  }

  /// Runs launches `first` to `end`. A callee's own memory takes the start of the scratch area, so
  /// there the threads' areas come after it.
  INGOT_DETAIL_NOINLINE void run(const cpu_executable& e, int first, int end, const i64* plan,
                                 void* const* buffers, int count, scratch_need need) {
    char* const scratch = static_cast<char*>(buffers[e.interface.ports.size + 1]);
    divide({e, buffers, count, scratch, need.divisible + table_bytes(e, count)}, first, end, plan,
           {run_callee, this, scratch + need.any, need.in_callees});
  }
};

/// For a call that is never divided.
struct serial_launcher {
  serial_launcher(int size, thread_pool*) { check_thread_count(size); }
  static i64 room(const cpu_executable&, int, scratch_need need) { return need.any; }
};

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
