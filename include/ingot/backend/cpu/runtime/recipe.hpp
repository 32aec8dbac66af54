// Names each value that is computed from frozen inputs, so that programs can tell what they share.
#pragma once

#include <ingot/core/list.hpp>
#include <ingot/storage/memory.hpp>

#include <pthread.h>

#include <memory>
#include <vector>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

class folded_memory;

/// All that decides the bytes of a value: some numbers, and the recipes of what it is made from.
/// Equal recipes are one object. It holds its operands, so no other recipe can get their addresses.
///
/// One is found through its first operand, and so at last through a snapshot, whose lock guards it.
class recipe {
 public:
  using handle = std::shared_ptr<recipe>;

  class draft {
    enum class token : i64 {};
    list<token> tokens_;
    std::vector<handle> operands_;
    friend recipe;

   public:
    void add(i64 number) { tokens_.push(static_cast<token>(number)); }
    void add_address(auto* address) { add(reinterpret_cast<std::intptr_t>(address)); }
    void add_operand(const handle& operand) { operands_.push_back(operand); }

    bool operator==(const draft& other) const {
      bool same = tokens_.size == other.tokens_.size && operands_ == other.operands_;
      for (int i = 0; same && i < tokens_.size; ++i) same = tokens_[i] == other.tokens_[i];
      return same;
    }
  };

  /// The value, while a program holds it.
  std::weak_ptr<folded_memory> result;

  /// A draft with no operand is filed under `otherwise`.
  static handle of(draft wanted, const handle& otherwise) {
    if (wanted.operands_.empty()) wanted.add_operand(otherwise);
    return wanted.operands_[0]->find_or_add_user(
        [&](const recipe& user) { return user.own_ == wanted; },
        [&] {
          handle made = std::make_shared<recipe>();
          return made->own_ = std::move(wanted), made;
        });
  }

  /// For one of several values that `whole` has.
  static handle of_part(const handle& whole, i64 which, i64 bytes) {
    draft part;
    part.add_operand(whole), part.add(which), part.add(bytes);
    return of(std::move(part), whole);
  }

 private:
  draft own_;
  /// A recipe may end on any thread, so it leaves its entry for the next search to remove.
  std::vector<std::weak_ptr<recipe>> users_;
  friend class snapshot_locks;

  handle find_or_add_user(auto is_wanted, auto make) {
    for (std::size_t i = users_.size(); i-- > 0;) {
      handle user = users_[i].lock();
      if (user && is_wanted(*user)) return user;
      if (!user) users_[i].swap(users_.back()), users_.pop_back();
    }
    handle made = make();
    return users_.emplace_back(made), made;
  }
};

/// The right to use the recipes of some snapshots. A program has it until its values are there, so
/// another that is prepared at the same time waits, and then finds them.
class snapshot_locks {
  struct root : recipe {
    std::weak_ptr<const void> snapshot;  ///< Unlike its address, this is never another's.
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  };

  struct guard {
    pthread_mutex_t& mutex;
    explicit guard(pthread_mutex_t& taken) : mutex(taken) { pthread_mutex_lock(&mutex); }
    guard(const guard&) = delete;
    guard& operator=(const guard&) = delete;
    ~guard() { pthread_mutex_unlock(&mutex); }
  };

  /// By address, so that all threads lock them in one order.
  std::vector<recipe::handle> roots_;
  std::size_t locked_ = 0;

  pthread_mutex_t* mutex_of(std::size_t i) const { return &static_cast<root&>(*roots_[i]).mutex; }

 public:
  snapshot_locks() = default;
  snapshot_locks(const snapshot_locks&) = delete;
  snapshot_locks& operator=(const snapshot_locks&) = delete;
  ~snapshot_locks() {
    while (locked_ > 0) pthread_mutex_unlock(mutex_of(--locked_));
  }

  /// Returns the recipe of the snapshot itself. Call it for each snapshot, and then `lock`.
  recipe::handle include(const std::shared_ptr<const void>& snapshot) {
    // It is never destroyed, since a destructor of the user's may yet prepare a program.
    static root& all = *new root;
    const guard held(all.mutex);
    recipe::handle found = all.find_or_add_user(
        [&](const recipe& each) {
          const std::weak_ptr<const void>& own = static_cast<const root&>(each).snapshot;
          return !own.owner_before(snapshot) && !snapshot.owner_before(own);
        },
        [&]() -> recipe::handle {
          const auto made = std::make_shared<root>();
          return made->snapshot = snapshot, made;
        });
    auto place = roots_.begin();
    while (place != roots_.end() && *place < found) ++place;
    if (place == roots_.end() || *place != found) roots_.insert(place, found);
    return found;
  }

  void lock() {
    for (; locked_ < roots_.size(); ++locked_) pthread_mutex_lock(mutex_of(locked_));
  }
};

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
