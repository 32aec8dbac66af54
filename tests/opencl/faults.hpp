// What the faulty driver is to get wrong.
#pragma once

#include <cstddef>

struct driver_faults {
  bool no_images = false, no_doubles = false, is_gpu = false;
  std::size_t image_side = 0;  ///< If not 0, the limit that it reports and keeps to.
  bool breaks_source = false, refuses_binaries = false;
  int allocations_left = -1;  ///< Negative for no limit.

  int sources = 0, binaries = 0;  ///< How many programs it has been given in each form.
};

driver_faults& faults();
