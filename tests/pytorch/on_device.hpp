// Runs the graph of a case on OpenCL.
#pragma once

#include "opencl/device_program.hpp"
#include "pytorch/check.hpp"

namespace pytorch {

class on_device {
  ingot::detail::graph resolved_;
  support::device_program program_;

 public:
  /// With `narrows` it computes in `float`, though the results still say `f64`.
  on_device(graph_source captured, ingot::storage kind, bool narrows);

  arrays operator()(const arrays& inputs) const;

  /// Whether it sums products, which is what images are for.
  bool has_products() const;
  bool read_images() const { return program_.stats().image_reads > 0; }
};

}  // namespace pytorch
