// Lets an expression keep the values that a view showed, without copying them until they change.
//
// A view has no block in which to count its readers. So each reader takes an entry in a table, and
// a write through any view first gives a copy to the readers of that memory that its thread made.
#pragma once

#include <ingot/storage/block.hpp>
#include <ingot/storage/footprint.hpp>
#include <ingot/system/thread_mark.hpp>

namespace ingot::detail {

/// Some elements that an expression reads where they lie, or the copy that it got of them.
class watched_elements {
  static constexpr thread_mark vacant = 0, being_copied = 1;

  struct entry {
    std::atomic<thread_mark> thread;  ///< The one that took it, which alone reads the last five.
    std::atomic<shared_memory*> copy;
    std::atomic<bool> expires;
    element_layout layout;
    char* data;
    i64 sizes[max_rank], strides[max_rank];
    bool strided;
  };

  /// Threads are spread over several tables, so that they seldom share a cache line. A reader
  /// that finds its table full copies at once.
  static constexpr int table_bits = 5, entries_each = 32;
  struct table {
    std::atomic<int> used;  ///< No entry from here on was ever taken.
    std::atomic<int> taken;
    entry entries[entries_each];
  };
  constinit inline static table tables[1 << table_bits]{};

  entry* entry_ = nullptr;
  shared_memory copy_;  ///< If there is no entry.

  INGOT_DETAIL_TAGGED static table& table_of(thread_mark thread) {
    return tables[u64{thread} * 0x9e3779b97f4a7c15U >> (64 - table_bits)];
  }

  INGOT_DETAIL_TAGGED static bool may_have_readers() {
    return table_of(this_thread()).taken.load(std::memory_order_relaxed) > 0;
  }

  INGOT_DETAIL_TAGGED static shared_memory copy_of(const element_layout& layout,
                                                   const argument& given) {
    shared_memory dense(dense_bytes(layout, given));
    for_each_run(layout, given, [&](const char* place, i64 start, std::size_t bytes) {
      std::memcpy(dense.data() + start, place, bytes);
    });
    return dense;
  }

  INGOT_DETAIL_TAGGED const shared_memory* copy() const {
    return entry_ ? entry_->copy.load(std::memory_order_acquire) : &copy_;
  }

  INGOT_DETAIL_TAGGED INGOT_DETAIL_NOINLINE void watch(const element_layout& layout,
                                                       const argument& given) {
    const thread_mark thread = this_thread();
    table& own = table_of(thread);
    for (int i = 0; i < entries_each && dense_bytes(layout, given) > 0; ++i) {
      entry& e = own.entries[i];
      thread_mark before = vacant;
      if (e.thread.load(std::memory_order_relaxed) != vacant ||
          !e.thread.compare_exchange_strong(before, thread))
        continue;
      e.expires.store(false, std::memory_order_relaxed);
      e.layout = layout, e.data = given.data;
      e.strided = given.strides != nullptr;
      for (int axis = 0; axis < layout.rank; ++axis)
        e.sizes[axis] = given.sizes[axis], e.strides[axis] = e.strided ? given.strides[axis] : 0;
      for (int used = own.used; used <= i;) own.used.compare_exchange_weak(used, i + 1);
      own.taken.fetch_add(1, std::memory_order_relaxed);
      entry_ = &e;
      return;
    }
    copy_ = copy_of(layout, given);
  }

  /// An expression may end on another thread, while the one that made it is writing.
  INGOT_DETAIL_TAGGED INGOT_DETAIL_NOINLINE void release() {
    thread_mark maker = being_copied;
    while (maker == being_copied)
      maker = entry_->thread.exchange(being_copied, std::memory_order_acquire);
    table_of(maker).taken.fetch_sub(1, std::memory_order_relaxed);
    delete entry_->copy.load(std::memory_order_relaxed);
    entry_->copy.store(nullptr, std::memory_order_relaxed);
    entry_->thread.store(vacant, std::memory_order_release);
  }

  INGOT_DETAIL_TAGGED INGOT_DETAIL_NOINLINE static void copy_for_readers(
      const element_layout& layout, const argument& target) {
    const thread_mark thread = this_thread();
    table& own = table_of(thread);
    for (int i = 0; i < own.used.load(std::memory_order_relaxed); ++i) {
      entry& e = own.entries[i];
      thread_mark before = thread;
      if (e.thread.load(std::memory_order_relaxed) != thread ||
          e.expires.load(std::memory_order_relaxed) ||
          !e.thread.compare_exchange_strong(before, being_copied))
        continue;
      struct unlock {
        entry& locked;
        thread_mark thread;
        ~unlock() { locked.thread.store(thread, std::memory_order_release); }
      } const in_the_end{e, thread};
      const argument shown{e.data, e.sizes, e.strided ? e.strides : nullptr};
      const footprint read = footprint_of(e.layout, shown), written = footprint_of(layout, target);
      if (!e.copy && written.first < read.end && read.first < written.end)
        e.copy = new shared_memory(copy_of(e.layout, shown));
    }
  }

 public:
  INGOT_DETAIL_TAGGED watched_elements(const element_layout& layout, const argument& given) {
    watch(layout, given);
  }
  /// Of the same elements as `other`.
  INGOT_DETAIL_TAGGED watched_elements(const element_layout& layout, const argument& given,
                                       const watched_elements& other) {
    if (const shared_memory* kept = other.copy()) copy_ = *kept;
    else watch(layout, given);
  }
  INGOT_DETAIL_TAGGED watched_elements(watched_elements&& other) noexcept
      : entry_(std::exchange(other.entry_, nullptr)), copy_(std::move(other.copy_)) {}
  watched_elements& operator=(watched_elements&&) = delete;
  INGOT_DETAIL_TAGGED constexpr ~watched_elements() {
    if (entry_) release();
  }

  /// Points `given` at the copy, if there is one.
  INGOT_DETAIL_TAGGED void redirect(argument& given) const {
    if (const shared_memory* kept = copy()) given.data = kept->data(), given.strides = nullptr;
  }

  /// Says that the reader is about to be evaluated for the last time, and needs no copy.
  INGOT_DETAIL_TAGGED void expire() const {
    if (entry_) entry_->expires.store(true, std::memory_order_relaxed);
  }

  /// Allocates only if an expression reads the memory, and never waits.
  INGOT_DETAIL_TAGGED static void before_write(const element_layout& layout,
                                               const argument& target) {
    if (may_have_readers()) copy_for_readers(layout, target);
  }

  /// The same for one element, at the cost of one load if no expression is alive.
  template <class T>
  INGOT_DETAIL_TAGGED static void before_write(T& element) {
    if (may_have_readers()) [[unlikely]]
      copy_for_readers({sizeof(T), 0, -1}, {reinterpret_cast<char*>(&element), nullptr, nullptr});
  }
};

}  // namespace ingot::detail
