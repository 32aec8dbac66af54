// The `eigen` backend, as the front end sees it.
#pragma once

#include <ingot/backend/eigen/outlined.hpp>
#include <ingot/backend/eigen/run.hpp>
#include <ingot/backend/overlap.hpp>
#include <ingot/backend/unscheduled.hpp>

namespace ingot {

/// The reference backend: runs a function one primitive at a time, with no rewrite and no fusion.
struct eigen {};

namespace detail::inline INGOT_DETAIL_ABI {

template <class Source>
using eigen_passes = unscheduled_passes<Source, false>;

/// See `backend_traits`.
template <class Source>
class eigen_instance {
  static constexpr const auto& kept = eigen_passes<Source>::tensors;

  argument arguments_[kept.ports.size + 1] = {};
  i64 sizes_[kept.sizes.size + 1] = {};

 public:
  static constexpr graph g = kept.borrow();
  static constexpr const call_interface& interface = interface_of<eigen_passes<Source>>::value;
  static constexpr int inputs = interface.inputs;
  static constexpr const port_info* ports = interface.ports.data;

  explicit eigen_instance(eigen) {}

  argument* arguments() { return arguments_; }
  void prepare() { plan(); }
  void plan() { resolve_sizes(interface, arguments_, sizes_); }
  bool is_planned_for(const argument*) const { return false; }
  i64 size_of_result(int port, int axis) const { return value_of(ports[port].sizes[axis], sizes_); }

  void run() {
    // Every result is staged here; this only rejects the calls that have no meaning.
    bool staged[interface.ports.size + 1];
    find_staged_results(interface, arguments_, staged);
    run_on_eigen(on_eigen::outlined_source<typename eigen_passes<Source>::resolved>::value, sizes_,
                 arguments_);
  }

  statistics stats() const { return {.kernels = kept.nodes.size - 1, .plans = 1}; }
};

}  // namespace detail::inline INGOT_DETAIL_ABI

template <>
struct detail::backend_traits<eigen> {
  static constexpr const char* name = "eigen";
  template <class Source>
  using instance = eigen_instance<Source>;
};

}  // namespace ingot
