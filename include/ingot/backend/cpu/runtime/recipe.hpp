// Names each value that is computed from frozen inputs, so that programs can tell what they share.
//
// The code that folds uses `list` and `new`: `std::vector` and `std::make_shared` would add a
// twentieth to the time that including ingot takes.
#pragma once

#include <ingot/core/list.hpp>
#include <ingot/storage/memory.hpp>

#include <memory>
#include <mutex>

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
    list<handle> operands_;
    friend recipe;

   public:
    INGOT_DETAIL_COLD void add(i64 number) { tokens_.push(static_cast<token>(number)); }
    void add_address(auto* address) { add(reinterpret_cast<std::intptr_t>(address)); }
    INGOT_DETAIL_COLD void add_operand(const handle& operand) { operands_.push(operand); }

    bool operator==(const draft& other) const {
      bool same = tokens_.size == other.tokens_.size && operands_.size == other.operands_.size;
      for (int i = 0; same && i < operands_.size; ++i) same = operands_[i] == other.operands_[i];
      for (int i = 0; same && i < tokens_.size; ++i) same = tokens_[i] == other.tokens_[i];
      return same;
    }
  };

  /// The value, while a program holds it.
  std::weak_ptr<folded_memory> result;

  /// A draft with no operand is filed under `otherwise`.
  INGOT_DETAIL_COLD static handle of(draft wanted, const handle& otherwise) {
    if (wanted.operands_.size == 0) wanted.add_operand(otherwise);
    return wanted.operands_[0]->find_or_add_user(
        [&](const recipe& user) { return user.own_ == wanted; },
        [&] {
          handle made(new recipe);
          return made->own_ = std::move(wanted), made;
        });
  }

  /// For one of several values that `whole` has.
  INGOT_DETAIL_COLD static handle of_part(const handle& whole, i64 which, i64 bytes) {
    draft part;
    part.add_operand(whole), part.add(which), part.add(bytes);
    return of(std::move(part), whole);
  }

 private:
  draft own_;
  /// A recipe may end on any thread, so it leaves its entry for the next search to remove.
  list<std::weak_ptr<recipe>> users_;
  friend class snapshot_locks;

  handle find_or_add_user(auto is_wanted, auto make) {
    for (int i = users_.size; i-- > 0;) {
      handle user = users_[i].lock();
      if (user && is_wanted(*user)) return user;
      if (!user) users_[i].reset(), users_[i].swap(users_[--users_.size]);
    }
    handle made = make();
    return users_.push(made), made;
  }
};

/// The right to use the recipes of some snapshots. A program has it until its values are there, so
/// another that is prepared at the same time waits, and then finds them.
class snapshot_locks {
  struct root : recipe {
    std::weak_ptr<const void> snapshot;  ///< Unlike its address, this is never another's.
    std::mutex mutex{};
  };

  /// By address, so that all threads lock them in one order.
  list<recipe::handle> roots_;
  int locked_ = 0;

  std::mutex& mutex_of(int i) const { return static_cast<root&>(*roots_[i]).mutex; }

 public:
  snapshot_locks() = default;
  snapshot_locks(const snapshot_locks&) = delete;
  snapshot_locks& operator=(const snapshot_locks&) = delete;
  ~snapshot_locks() {
    while (locked_ > 0) mutex_of(--locked_).unlock();
  }

  /// Returns the recipe of the snapshot itself. Call it for each snapshot, and then `lock`.
  INGOT_DETAIL_COLD recipe::handle include(const std::shared_ptr<const void>& snapshot) {
    // It is never destroyed, since a destructor of the user's may yet prepare a program.
    static root& all = *new root;
    const std::lock_guard held(all.mutex);
    recipe::handle found = all.find_or_add_user(
        [&](const recipe& each) {
          const std::weak_ptr<const void>& own = static_cast<const root&>(each).snapshot;
          return !own.owner_before(snapshot) && !snapshot.owner_before(own);
        },
        [&] { return recipe::handle(new root{{}, snapshot}); });
    for (const recipe::handle& known : roots_)
      if (known == found) return found;
    for (int i = roots_.push(found); i > 0 && roots_[i] < roots_[i - 1]; --i)
      roots_[i].swap(roots_[i - 1]);
    return found;
  }

  void lock() {
    for (; locked_ < roots_.size; ++locked_) mutex_of(locked_).lock();
  }
};

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
