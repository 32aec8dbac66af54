// The threads that share a program's kernels: the user's, or the program's own.
#pragma once

#include <ingot/backend/cpu/isa/float_control.hpp>
#include <ingot/backend/cpu/tuning.hpp>
#include <ingot/backend/debug.hpp>
#include <ingot/system/process.hpp>

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <system_error>
#include <thread>

namespace ingot {

/// Derive from this to run a program's kernels on threads of your own.
class thread_pool {
 public:
  using task = void (*)(void* job, int share);

  /// Calls `work(job, share)` once for each share from 0 to `shares - 1`, in any order and on any
  /// threads, and returns when all have finished. `work` does not throw.
  virtual void run(int shares, task work, void* job) = 0;

 protected:
  ~thread_pool() = default;
};

namespace detail::inline INGOT_DETAIL_ABI {

/// The caller takes shares too, so it never waits for a thread to wake.
class own_threads {
  /// It is left alone once the process has lost its threads, since its parts still count them.
  struct crew {
    threaded_process process;
    std::mutex mutex;
    std::condition_variable wake;
    std::unique_ptr<std::thread[]> threads;
    int started = 0;
  };
  crew* crew_ = nullptr;

  thread_pool::task work_ = nullptr;
  void* job_ = nullptr;
  int shares_ = 0;
  std::atomic<int> unclaimed_ = 0;  ///< -1 tells the threads to stop.
  std::atomic<int> unfinished_ = 0, asleep_ = 0;

  INGOT_DETAIL_NOINLINE void take_shares() {
    for (int left = unclaimed_; left > 0; left = unclaimed_)
      if (unclaimed_.compare_exchange_strong(left, left - 1))
        work_(job_, shares_ - left), --unfinished_;
  }

  void wait_for_work() {
    for (const i64 end = nanoseconds_now() + tuning::awake_nanoseconds; nanoseconds_now() < end;
         relax())
      if (unclaimed_ != 0) return;
    std::unique_lock held(crew_->mutex);
    ++asleep_;
    if (unclaimed_ == 0) crew_->wake.wait(held);
    --asleep_;
  }

  void add_thread() {
    crew_->threads[static_cast<std::size_t>(crew_->started)] = std::thread([this] {
      while (unclaimed_ >= 0) take_shares(), wait_for_work();
    });
    ++crew_->started;
  }

  INGOT_DETAIL_NOINLINE void offer(int shares) {
    unclaimed_ += shares;
    if (asleep_ == 0 || crew_->process.has_lost_its_threads()) return;
    crew_->mutex.lock(), crew_->mutex.unlock();
    crew_->wake.notify_all();
  }

  INGOT_DETAIL_COLD INGOT_DETAIL_NOINLINE void stop() {
    if (crew_->process.has_lost_its_threads()) return;
    offer(-1);
    while (crew_->started > 0) crew_->threads[static_cast<std::size_t>(--crew_->started)].join();
    delete crew_;
  }

 public:
  own_threads() = default;
  own_threads(const own_threads&) = delete;
  own_threads& operator=(const own_threads&) = delete;
  ~own_threads() {
    if (crew_) stop();
  }

  /// Where there are no threads, the caller takes every share.
  INGOT_DETAIL_COLD INGOT_DETAIL_NOINLINE void start(int count) {
    if (!has_threads) return;
    crew_ = new crew;
    crew_->threads = std::make_unique<std::thread[]>(static_cast<std::size_t>(count));
#ifdef __cpp_exceptions
    try {
#endif
      while (crew_->started < count) add_thread();
#ifdef __cpp_exceptions
    } catch (const std::system_error& refusal) {
      fail("ingot: cannot start a thread: %s", refusal.what());
    }
#endif
  }

  void run(int shares, thread_pool::task work, void* job) {
    work_ = work, job_ = job, shares_ = shares;
    unfinished_ += shares;
    offer(shares);
    take_shares();
    for (i64 spins = 0; unfinished_ > 0; ++spins)
      if (spins < tuning::most_spins) relax();
      else std::this_thread::yield();
  }
};

}  // namespace detail::inline INGOT_DETAIL_ABI
}  // namespace ingot
