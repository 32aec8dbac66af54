// Owns the driver's objects, and releases each before those that it was made from.
#pragma once

#include <ingot/backend/opencl/library.hpp>

#include <atomic>
#include <memory>

namespace ingot::detail::inline INGOT_DETAIL_ABI::on_opencl {

template <class Handle>
using shared = std::shared_ptr<std::remove_pointer_t<Handle>>;

/// Set just before the driver's own static objects are destroyed, which the user's may outlive.
inline std::atomic<bool> is_exiting = false;

inline bool is_driver_running() { return !is_exiting && !has_lost_its_threads(); }

/// Takes over one reference to `handle`, and holds `parent` until that is released. A queue or a
/// buffer may keep its context in memory, but need not keep the context's handle valid.
template <class Handle>
shared<Handle> owned(Handle handle, auto release, std::shared_ptr<void> parent = nullptr) {
  return {handle, [release, parent = std::move(parent)](Handle own) mutable {
            if (is_driver_running()) release(own);
            parent.reset();
          }};
}

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI::on_opencl
