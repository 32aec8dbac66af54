// What the peers that use Eigen share.
//
// Which way of writing a workload is fastest depends on the CPU and the compiler, so several
// compete.
#pragma once

#include <Eigen/Core>

#include "../harness/contender.hpp"

namespace bench {

using Eigen::ColMajor, Eigen::Dynamic, Eigen::RowMajor;

template <int Rows, int Columns>
using matrix = Eigen::Matrix<float, Rows, Columns, Columns == 1 ? ColMajor : RowMajor>;

inline std::string describe_eigen() {
  return "Eigen: " + std::to_string(EIGEN_WORLD_VERSION) + "." +
         std::to_string(EIGEN_MAJOR_VERSION) + ", -O3, " +
         std::to_string(Eigen::internal::packet_traits<float>::size) + " floats a vector";
}

}  // namespace bench
