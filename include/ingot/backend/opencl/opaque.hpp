// The kernels of the ops that are no loop nest. A work-item takes one line along the op's axis, so
// that sums keep their order and need no atomics.
#pragma once

#include <ingot/backend/opencl/device_kernel.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI::on_opencl {

class opaque_renderer {
  graph& g_;
  const node n_;
  const dtype type_;
  const tuple shape_;
  kernel_signature signature_;
  std::string out_, body_;

  std::string stride_of(const tuple& shape, i64 axis) {
    return signature_.size(g_.count(reduced_shape(shape, (i64{2} << axis) - 1)));
  }
  std::string read(int operand, const std::string& position) {
    return load_text(g_.element(operand), signature_.memory(underlying(g_, operand), false),
                     position);
  }
  std::string sum(const std::string& a, const std::string& b) const {
    return pointwise_text(op::add, type_, type_in_register(type_), a, b);
  }

  void cumsum() {
    body_ += fill(
        "  $0 total = 0, lost = 0;\n"
        "  for (long at = first, i = 0; i < length; ++i, at += step) {\n"
        "    const $0 more = $1 - lost, next = $2;\n",
        {type_in_register(type_), read(n_.a, "at"), sum("total", "more")});
    if (is_float(type_)) body_ += "    lost = isfinite(next) ? next - total - more : 0;\n";
    body_ += "    total = next;\n    " + store_text(type_, out_, "at", "total") + "\n  }\n";
  }

  /// A check before this kernel has seen that the indices are in range.
  void scatter() {
    const tuple part = g_.shape(n_.b);
    body_ += "  for (long at = first, i = 0; i < length; ++i, at += step) " +
             store_text(type_, out_, "at", read(n_.a, "at")) + "\n  long from = 0, index;\n";
    for (int axis = shape_.size - 1; axis >= 0; --axis)
      if (axis != n_.value)
        body_ += fill(
            "  index = item % $0, item /= $0;\n"
            "  if (index >= $1) return;\n"
            "  from += index * $2;\n",
            {signature_.size(shape_.at[axis]), signature_.size(part.at[axis]),
             stride_of(part, axis)});
    const std::string count = signature_.size(part.at[n_.value]), step = stride_of(part, n_.value);
    const std::string index = read(n_.b, "from"), value = read(n_.c, "from");
    body_ += fill(
        "  for (long i = 0; i < $0; ++i, from += $1) {\n"
        "    const long at = first + $2 * step;\n"
        "    $3\n"
        "  }\n",
        {count, step, index,
         store_text(type_, out_, "at", n_.op == op::scatter ? value : sum(out_ + "[at]", value))});
  }

 public:
  device_kernel result;

  opaque_renderer(graph& g, const table<layout>& layouts, int id)
      : g_(g),
        n_(g[id]),
        type_(g.element(id)),
        shape_(g.shape(id)),
        signature_(g, layouts),
        out_(signature_.memory(id, true)) {
    const i64 lines = signature_.made.items = g.count(reduced_shape(shape_, i64{1} << n_.value));
    const std::string count = signature_.size(lines), step = stride_of(shape_, n_.value);
    body_ = fill(
        "  long item = get_global_id(0);\n"
        "  if (item >= $0) return;\n"
        "  const long step = $1, length = $2, first = item / step * step * length + item % step;\n",
        {count, step, signature_.size(shape_.at[n_.value])});
    if (n_.op == op::cumsum) cumsum();
    else scatter();
    result = signature_.finish(body_, g.sizes);
  }
};

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI::on_opencl
