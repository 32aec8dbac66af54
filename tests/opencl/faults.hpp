// What the faulty driver is to get wrong, and what it has seen.
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <cstddef>
#include <cstdlib>
#include <map>
#include <string>

struct driver_faults {
  bool no_images = false, is_gpu = false;
  bool no_doubles = false;     ///< It also refuses source that uses them.
  bool is_inexact = false;     ///< Division and other functions are as far off as OpenCL allows.
  std::size_t image_side = 0;  ///< If not 0, the limit that it reports and keeps to.
  bool breaks_source = false, refuses_binaries = false, refuses_contexts = false;
  bool kernels_fail = false;  ///< Only their events say so.
  int allocations_left = -1;  ///< Negative for no limit.

  /// Bytes that replace the device's answers. It keeps to the limits on work-groups among them.
  std::map<cl_device_info, std::string> answers;
  /// The answers are those of one more device, which comes first and can do nothing else.
  bool has_decoy = false;

  int sources = 0, binaries = 0;  ///< How many programs it has been given in each form.
};

/// Whether the faulty driver is in between, as a GPU that is inexact and has no `double`.
inline bool is_on_phone() {
  const char* preset = std::getenv("FAULTY_DRIVER");
  return preset && preset == std::string("phone");
}

/// They start as none, or as a phone's.
driver_faults& faults();

template <class T>
std::string bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

struct driver_references {
  int to_contexts = 0;
  int late_releases = 0;  ///< Of objects whose context had no reference left.
};

driver_references references();

/// Of the buffers and images that have been made, and not yet released.
std::size_t bytes_on_device();
