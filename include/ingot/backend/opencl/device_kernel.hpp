// One kernel as OpenCL C, with what a launch has to pass it.
#pragma once

#include <ingot/backend/opencl/kernels.hpp>
#include <ingot/backend/opencl/layout.hpp>
#include <ingot/backend/opencl/spelling.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI::on_opencl {

struct device_kernel {
  struct operand {
    int value;  ///< In the whole graph.
    bool is_written;
  };

  std::string name;  ///< Empty for a step that runs on the host.
  std::string text;  ///< All that follows the name.
  table<operand> memory;
  table<i64> sizes;        ///< The arguments after the memory.
  table<size_term> terms;  ///< The graph's, and more.
  i64 items = 1;           ///< A size.
  int group = 64;          ///< The most work-items in a work-group; a power of two.
  bool is_shared = false;  ///< An item then takes a whole work-group.
  int image_reads = 0, gated_reads = 0;
};

/// Names a kernel's parameters in the order of their first use, so that equal kernels of different
/// layers have equal text.
class kernel_signature {
  const graph& g_;
  const table<layout>& layouts_;

  std::string declaration(int i) const {
    const auto [value, is_written] = made.memory[i];
    if (layouts_[value].is_image())
      return fill("__$0_only image2d_t m$1", {is_written ? "write" : "read", std::to_string(i)});
    return fill("__global $0$1* restrict m$2",
                {is_written ? "" : "const ", type_in_memory(g_.element(value)), std::to_string(i)});
  }

 public:
  device_kernel made;

  kernel_signature(const graph& g, const table<layout>& layouts) : g_(g), layouts_(layouts) {}

  std::string memory(i64 value, bool is_written) {
    int i = 0;
    while (i < made.memory.count() && made.memory[i].value != value) ++i;
    if (i == made.memory.count()) made.memory.push_back({static_cast<int>(value), is_written});
    return "m" + std::to_string(i);
  }

  std::string size(i64 value) {
    if (is_static(value)) return integer_literal(value);
    const auto position = std::ranges::find(made.sizes, value) - made.sizes.begin();
    if (position == made.sizes.count()) made.sizes.push_back(value);
    return "n" + std::to_string(position);
  }

  device_kernel finish(const std::string& body, const size_table& sizes) {
    std::string parameters;
    const auto add = [&](const std::string& one) {
      parameters += (parameters.empty() ? "" : ", ") + one;
    };
    for (int i = 0; i < made.memory.count(); ++i) add(declaration(i));
    for (int i = 0; i < made.sizes.count(); ++i) add("const long n" + std::to_string(i));
    made.text = "(" + parameters + ") {\n" + body + "}\n";
    made.terms.assign(sizes.terms.begin(), sizes.terms.end());
    return std::move(made);
  }
};

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI::on_opencl
