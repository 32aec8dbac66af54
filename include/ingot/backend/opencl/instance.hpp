// The `opencl` backend, as the front end sees it.
#pragma once

#include <ingot/backend/opencl/runtime.hpp>
#include <ingot/backend/unscheduled.hpp>
#include <ingot/storage/program.hpp>

namespace ingot {
namespace detail::inline INGOT_DETAIL_ABI {

/// See `backend_traits`.
template <class Source>
class opencl_instance : public on_opencl::runtime {
  using passes = unscheduled_passes<Source, true>;
  static constexpr graph g = passes::tensors.borrow();
  static constexpr const call_interface& interface = interface_of<passes>::value;

 public:
  static constexpr bool takes_images = true;
  static constexpr int inputs = interface.inputs;
  static constexpr const port_info* ports = interface.ports.data;

  explicit opencl_instance(const opencl& options) : runtime(g, interface, options) {}

  void describe(program_source& source) const { source.passes = latest_passes(); }
};

}  // namespace detail::inline INGOT_DETAIL_ABI

template <>
struct detail::backend_traits<opencl> {
  static constexpr const char* name = "opencl";
  template <class Source>
  using instance = opencl_instance<Source>;
};

}  // namespace ingot
