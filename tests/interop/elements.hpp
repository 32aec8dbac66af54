// Reads a view element by element, which follows its strides and compiles no kernel.
#pragma once

#include "support/compare.hpp"

namespace support {

/// Compares the elements of a view of rank 2 or less in row-major order.
template <class View>
verdict shows(const View& x, std::initializer_list<double> expected) {
  constexpr int rank = ingot::shape_of<View>::rank;
  ref::reals got;
  for (i64 i = 0; i < x.size(); ++i)
    if constexpr (rank == 2) got.push_back(x(i / x.size(1), i % x.size(1)));
    else if constexpr (rank == 1) got.push_back(x(i));
    else got.push_back(x());
  return compare_values(got, expected, 0);
}

}  // namespace support
