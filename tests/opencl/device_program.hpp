// Runs a graph that was made at run time on OpenCL. The backend is compiled once, beside this.
#pragma once

#include <ingot/backend/opencl/target.hpp>
#include <memory>

#include "support/interpreter.hpp"

namespace support {

struct device_setup {
  ingot::storage storage = ingot::storage::buffer;
  bool passes_images = false;  ///< Every argument and result that can be an `image` is one.
  int max_image_size = 0, max_image_arguments = 0;
};

/// A tensor of any type. `long double` holds every int64.
struct any_tensor {
  std::vector<i64> sizes;
  std::vector<long double> values;
};

class device_program {
  struct state;
  std::shared_ptr<state> state_;

 public:
  /// `g` has no calls or gradients left.
  device_program(const graph& g, device_setup setup);

  /// What each port holds after the call.
  std::vector<any_tensor> operator()(std::vector<any_tensor> inputs) const;

  ingot::statistics stats() const;
  std::string listing() const;  ///< The layouts and the source.
};

/// The graph with `float` in place of `double`, since only `float` is kept in images.
graph in_float(const graph& g);

constexpr const char* name_of(ingot::storage kind) {
  return kind == ingot::storage::buffer  ? "buffers"
         : kind == ingot::storage::image ? "float images"
                                         : "half images";
}

}  // namespace support
