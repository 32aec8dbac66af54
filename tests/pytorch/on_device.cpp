// Turns the arrays of a case into the tensors of a device program, and back.
#include "pytorch/on_device.hpp"

#include <ingot/rules/resolve.hpp>

namespace pytorch {
namespace {

using namespace support;

graph resolved(graph g) {
  resolve(g, inlining::all);
  return g;
}

}  // namespace

on_device::on_device(graph_source captured, ingot::storage kind, bool narrows)
    : resolved_(resolved(captured())),
      program_(narrows ? in_float(resolved_) : resolved_.borrow(),
               {kind, kind == ingot::storage::image}) {}

arrays on_device::operator()(const arrays& inputs) const {
  std::vector<any_tensor> given;
  for (const array& x : inputs) given.push_back({x.sizes, x.values});
  const std::vector<any_tensor> ports = program_(given);
  arrays results;
  for (int p = resolved_.inputs; p < resolved_.ports.size; ++p)
    results.push_back({dtype_names[static_cast<int>(element_of(resolved_.ports[p].type))],
                       ports[p].sizes, ports[p].values});
  return results;
}

bool on_device::has_products() const {
  for (int id = 1; id < resolved_.size(); ++id)
    if (resolved_[id].op == op::reduce_sum && resolved_[resolved_[id].a].op == op::multiply &&
        resolved_[resolved_[resolved_[id].a].a].op == op::expand)
      return true;
  return false;
}

}  // namespace pytorch
