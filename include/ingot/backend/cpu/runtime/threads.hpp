// The threads that share a program's kernels: the user's, or the program's own.
#pragma once

#include <ingot/backend/cpu/isa/float_control.hpp>
#include <ingot/backend/cpu/tuning.hpp>
#include <ingot/storage/memory.hpp>

#include <pthread.h>
#include <sched.h>

#include <atomic>
#include <cstring>
#include <ctime>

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

/// The caller takes shares too, so it never waits for a thread to wake. This is built on pthreads
/// because <thread> and <mutex> would add to the build time of every program.
class own_threads {
  /// Rises in the child of a `fork`, which has none of its parent's threads, but a lock and a
  /// condition that may still count them.
  inline static int generation = 0;

  int born_in_ = generation;
  pthread_mutex_t mutex_ = PTHREAD_MUTEX_INITIALIZER;
  pthread_cond_t wake_ = PTHREAD_COND_INITIALIZER;
  memory handles_;
  int started_ = 0;

  thread_pool::task work_ = nullptr;
  void* job_ = nullptr;
  int shares_ = 0;
  std::atomic<int> unclaimed_ = 0;  ///< -1 tells the threads to stop.
  std::atomic<int> unfinished_ = 0, asleep_ = 0;

  pthread_t* handles() const { return reinterpret_cast<pthread_t*>(handles_.data()); }

  static i64 now() {
    std::timespec time{};
    clock_gettime(CLOCK_MONOTONIC, &time);
    return i64{time.tv_sec} * 1'000'000'000 + time.tv_nsec;
  }

  INGOT_DETAIL_NOINLINE void take_shares() {
    for (int left = unclaimed_; left > 0; left = unclaimed_)
      if (unclaimed_.compare_exchange_strong(left, left - 1))
        work_(job_, shares_ - left), --unfinished_;
  }

  void wait_for_work() {
    for (const i64 end = now() + tuning::awake_nanoseconds; now() < end; relax())
      if (unclaimed_ != 0) return;
    pthread_mutex_lock(&mutex_);
    ++asleep_;
    if (unclaimed_ == 0) pthread_cond_wait(&wake_, &mutex_);
    --asleep_;
    pthread_mutex_unlock(&mutex_);
  }

  static void* serve(void* self) {
    for (auto& pool = *static_cast<own_threads*>(self); pool.unclaimed_ >= 0;)
      pool.take_shares(), pool.wait_for_work();
    return nullptr;
  }

  INGOT_DETAIL_NOINLINE void offer(int shares) {
    unclaimed_ += shares;
    if (asleep_ == 0 || born_in_ != generation) return;
    pthread_mutex_lock(&mutex_);
    pthread_mutex_unlock(&mutex_);
    pthread_cond_broadcast(&wake_);
  }

  INGOT_DETAIL_COLD INGOT_DETAIL_NOINLINE void stop() {
    offer(-1);
    while (started_ > 0) pthread_join(handles()[--started_], nullptr);
  }

 public:
  own_threads() = default;
  own_threads(const own_threads&) = delete;
  own_threads& operator=(const own_threads&) = delete;
  ~own_threads() {
    if (started_ > 0 && born_in_ == generation) stop();
  }

  INGOT_DETAIL_COLD INGOT_DETAIL_NOINLINE void start(int count) {
    static const int failure = pthread_atfork(nullptr, nullptr, [] { ++generation; });
    if (failure) fail("ingot: cannot start a thread: %s", std::strerror(failure));
    handles_ = memory(count * i64{sizeof(pthread_t)});
    for (; started_ < count; ++started_)
      if (const int code = pthread_create(handles() + started_, nullptr, serve, this))
        fail("ingot: cannot start a thread: %s", std::strerror(code));
  }

  void run(int shares, thread_pool::task work, void* job) {
    work_ = work, job_ = job, shares_ = shares;
    unfinished_ += shares;
    offer(shares);
    take_shares();
    for (i64 spins = 0; unfinished_ > 0; ++spins)
      if (spins < tuning::most_spins) relax();
      else sched_yield();
  }
};

}  // namespace detail::inline INGOT_DETAIL_ABI
}  // namespace ingot
