// Remembers the plans for the last few sets of run-time sizes.
#pragma once

#include <ingot/backend/interface.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

/// A `Plan` has the `values` of the interface's terms. There is room for one more than `Capacity`,
/// so that a plan which fails half way evicts nothing.
template <class Plan, int Capacity>
class plan_cache {
  static constexpr int room = Capacity > 1 ? Capacity + 1 : 1;

  Plan plans_[room];
  u64 last_used_[room] = {};  ///< 0 where there is no plan.
  u64 clock_ = 0;
  int current_ = 0, size_ = 0;

  int least_recent(u64 above) const {
    int found = -1;
    for (int i = 0; i < room; ++i)
      if (last_used_[i] >= above && (found < 0 || last_used_[i] < last_used_[found])) found = i;
    return found;
  }

 public:
  plan_cache() {}  // NOLINT(*-use-equals-default): `= default` could zero the plans

  int size() const { return size_; }
  Plan& current() { return plans_[current_]; }
  const Plan& current() const { return plans_[current_]; }

  bool is_current(const call_interface& c, const argument* arguments) const {
    return size_ > 0 && has_sizes(c, arguments, current().values);
  }

  /// The position of the plan for these arguments, or -1.
  int find(const call_interface& c, const argument* arguments) const {
    for (int i = 0; i < room; ++i)
      if (last_used_[i] && has_sizes(c, arguments, plans_[i].values)) return i;
    return -1;
  }

  void use(int position) { last_used_[current_ = position] = ++clock_; }

  /// `make` fills a plan in, or throws.
  void add(auto make) {
    const int spare = least_recent(0);
    if (room == 1) size_ = 0, last_used_[0] = 0;
    make(plans_[spare]);
    use(spare);
    if (size_ == Capacity) last_used_[least_recent(1)] = 0;
    else ++size_;
  }
};

/// Whether every run-time dim has a bound, and the arguments keep to them.
inline bool is_within_bounds(const call_interface& c, const argument* arguments) {
  for (const binding& b : c.bindings) {
    const i64 bound = c.terms.data[b.term].range.high;
    if (!b.is_stride && b.axis != binding::element &&
        (bound == unlimited || arguments[b.port].sizes[b.axis] > bound))
      return false;
  }
  return true;
}

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
