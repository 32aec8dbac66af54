// Keeps one session for each queue in use, and chooses the device of the default one.
#pragma once

#include <ingot/backend/opencl/session.hpp>
#include <ingot/system/per_thread.hpp>

#include <thread>

namespace ingot::detail::inline INGOT_DETAIL_ABI::on_opencl {

/// Null, with the reason in `obstacle`, if the device cannot be used.
inline shared<cl_command_queue> new_queue(cl_device_id device, std::string& obstacle) {
  const device_facts facts(device);
  if (obstacle = facts.obstacle(); !obstacle.empty()) return nullptr;
  const cl_context_properties properties[] = {
      CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(facts.platform()), 0};
  cl_int status = CL_SUCCESS;
  if (cl_context made = cl().create_context(properties, 1, &device, nullptr, nullptr, &status)) {
    const shared<cl_context> context = owned(made, cl().release_context);
    if (cl_command_queue queue = cl().create_queue(made, device, 0, &status))
      return owned(queue, cl().release_queue, context);
  }
  obstacle = "gives no queue (error " + std::to_string(status) + ")";
  return nullptr;
}

class session_registry {
  std::mutex lock_;
  std::shared_ptr<session> by_default_;
  std::map<cl_command_queue, std::weak_ptr<session>> known_;

  std::shared_ptr<session> find_or_add(cl_command_queue queue) {
    std::erase_if(known_, [](const auto& entry) { return entry.second.expired(); });
    std::shared_ptr<session> found = known_[queue].lock();
    if (!found) known_[queue] = found = std::make_shared<session>(queue);
    // Registered once the driver has started, so that it runs before the driver stops. By then this
    // thread has lost its thread-local objects, the driver's too, so a new thread does the waiting.
    [[maybe_unused]] static const int registered = std::atexit([] {
      for (const std::shared_ptr<session>& each : all().running())
        std::thread([&] { each->drain(); }).join();
      is_exiting = true;
    });
    return found;
  }

  /// In a forked child it fails, and so does not wait for a lock that a lost thread holds.
  std::mutex& usable_lock() { return cl(), lock_; }

 public:
  static session_registry& all() {
    static session_registry& only = *new session_registry;
    return only;
  }

  std::vector<std::shared_ptr<session>> running() {
    std::vector<std::shared_ptr<session>> found;
    if (!is_driver_running()) return found;
    const std::lock_guard guard(lock_);
    for (const auto& entry : known_)
      if (std::shared_ptr<session> each = entry.second.lock()) found.push_back(std::move(each));
    return found;
  }

  std::shared_ptr<session> on(cl_command_queue queue) {
    const std::lock_guard guard(usable_lock());
    return find_or_add(queue);
  }

  /// It lives for ever, on the first GPU that works or else on any device that does. If there is
  /// none it is null, and `obstacles` gets a line for each device.
  std::shared_ptr<session> by_default(std::string& obstacles) {
    const std::lock_guard guard(usable_lock());
    if (by_default_) return by_default_;
    std::vector<cl_device_id> devices = devices_of(CL_DEVICE_TYPE_GPU);
    for (cl_device_id device : devices_of(CL_DEVICE_TYPE_ALL))
      if (std::ranges::count(devices, device) == 0) devices.push_back(device);
    for (cl_device_id device : devices) {
      std::string obstacle;
      if (const shared<cl_command_queue> queue = new_queue(device, obstacle))
        return by_default_ = find_or_add(queue.get());
      obstacles += "\n  \"" + device_facts(device).name() + "\" " + obstacle;
    }
    return nullptr;
  }
};

/// A null queue stands for the default one.
inline std::shared_ptr<session> session_on(cl_command_queue queue) {
  if (queue) return session_registry::all().on(queue);
  std::string obstacles;
  if (std::shared_ptr<session> found = session_registry::all().by_default(obstacles)) return found;
  if (obstacles.empty())
    fail("ingot: there is no OpenCL device; install a driver, or use the cpu backend");
  fail_with(
      ("ingot: there is no OpenCL device that can run the kernels; use the cpu backend" + obstacles)
          .c_str());
}

/// A kernel may need static objects that the driver made on the way, such as its compiler's. Those
/// are destroyed before any handler that we could register in time, but after a thread's objects.
inline void wait_for_kernels_when_thread_ends() {
  struct waiter {
    ~waiter() {
      for (const std::shared_ptr<session>& each : session_registry::all().running())
        each->drain_this_thread();
    }
  };
  of_this_thread<waiter>();
}

/// Whether the default queue is on a GPU that works. It opens no device if none could be that.
inline bool has_gpu() {
  if (!library_if_any().problem.empty() || has_lost_its_threads()) return false;
  std::vector<cl_device_id> gpus = devices_of(CL_DEVICE_TYPE_GPU);
  std::erase_if(gpus, [](cl_device_id gpu) { return !device_facts(gpu).obstacle().empty(); });
  if (gpus.empty()) return false;
  std::string obstacles;
  const std::shared_ptr<session> chosen = session_registry::all().by_default(obstacles);
  return chosen && std::ranges::count(gpus, chosen->device.get()) > 0;
}

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI::on_opencl
