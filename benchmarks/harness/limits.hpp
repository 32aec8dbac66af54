// Loops that find how fast this core can multiply and add, and how fast it can move data.
#pragma once

#include "contender.hpp"

namespace bench {

struct probe {
  const char* limit;   // "FMA" or "memory"
  std::size_t amount;  // the floating-point operations or bytes of one call
  job work;
};

/// The memory probes cover `bytes` in all, so they run from the same cache as a workload of that
/// size. With `copies` they write one half of it, and otherwise they only read.
std::vector<probe> probes(std::size_t bytes, bool copies);

}  // namespace bench
