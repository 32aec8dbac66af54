// Follows kernels from their launch to their end. A driver need only report the failure of one
// through its event.
#pragma once

#include <ingot/backend/opencl/handles.hpp>

#include <algorithm>
#include <deque>
#include <mutex>
#include <thread>

namespace ingot::detail::inline INGOT_DETAIL_ABI::on_opencl {

/// Those of one queue, from any thread.
class launches {
  struct launch {
    shared<cl_event> event;
    std::thread::id thread;
  };

  std::mutex lock_;
  std::deque<launch> unfinished_;
  cl_int failure_ = CL_SUCCESS;

 public:
  void add(shared<cl_event> event) {
    const std::lock_guard guard(lock_);
    unfinished_.push_back({std::move(event), std::this_thread::get_id()});
  }

  /// Null if all that this thread launched is known to have ended.
  shared<cl_event> latest_of_this_thread() {
    const std::lock_guard guard(lock_);
    const auto found = std::ranges::find(unfinished_.rbegin(), unfinished_.rend(),
                                         std::this_thread::get_id(), &launch::thread);
    return found == unfinished_.rend() ? nullptr : found->event;
  }

  /// Fails if any kernel has, ever: OpenCL promises nothing of a context after that.
  void require_no_failure() {
    const auto event_info = cl().event_info;
    const std::lock_guard guard(lock_);
    for (; failure_ == CL_SUCCESS && !unfinished_.empty(); unfinished_.pop_front()) {
      const auto status = ask<cl_int>(event_info, unfinished_.front().event.get(),
                                      cl_event_info{CL_EVENT_COMMAND_EXECUTION_STATUS});
      if (status > CL_COMPLETE) break;
      failure_ = status;
    }
    require(failure_, "run a kernel to its end, so this queue's results cannot be trusted");
  }
};

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI::on_opencl
