// Counting draws and batches, in a body or outside one.
#pragma once

#include <ingot/ops/operators.hpp>

namespace ingot::detail {

/// Adds one, without a kernel outside a body.
template <std::derived_from<tensor<i64>> Counter>
INGOT_DETAIL_TAGGED constexpr void increment(Counter& counter) {
  if (INGOT_DETAIL_CAPTURING) counter = traced<i64, shape<>>(node_of(counter)) + 1;
  else counter() = static_cast<i64>(static_cast<u64>(counter()) + 1);
}

}  // namespace ingot::detail
