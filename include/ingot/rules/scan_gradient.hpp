// The gradient of a scan: another scan, in the opposite order, whose carries are the gradients of
// the first one's. It computes each step again from the carries, so only those are kept.
#pragma once

#include <ingot/graph/scan.hpp>

namespace ingot::detail {

/// `Sweep` is a `reverse_sweep`, which goes through one step.
template <class Sweep>
class scan_gradient {
  graph& g_;
  Sweep& outer_;
  const int id_;
  const scan_node forward_;
  const list<bool> inside_;
  list<int> given_;  ///< The gradient of each possible result, or 0.
  list<bool> varies_, matters_;

  constexpr int given(int output, yield is) const {
    return given_.data[scan_result{output, is}.packed()];
  }

  /// Finds the values that depend on a variable, in any step.
  constexpr void find_what_varies() {
    for (int id = 1; id < id_; ++id) varies_.data[id] = outer_.needs(id);
    for (int k = 0; k < forward_.parameters.size; ++k)
      varies_[forward_.parameters[k]] = outer_.needs(forward_.operands[k]);
    for (bool grew = true; std::exchange(grew, false);) {
      for (int id = 1; id < id_; ++id)
        if (const node& n = g_.nodes.items.data[id]; inside_.data[id] && !varies_.data[id])
          varies_.data[id] =
              passes_gradient(n) && (varies_.data[n.a] || varies_.data[n.b] || varies_.data[n.c]);
      for (int k = 0; k < forward_.carries; ++k)
        if (varies_[forward_.outputs[k]] && !std::exchange(varies_[forward_.parameters[k]], true))
          grew = true;
    }
  }

  /// Finds the carries that a gradient reaches. Zeros in the others could meet an infinity.
  constexpr void find_what_matters() {
    for (int k = 0; k < forward_.outputs.size; ++k) {
      if (given(k, yield::stacked) || given(k, yield::summed)) matters_[forward_.outputs[k]] = true;
      if (given(k, yield::last) || given(k, yield::history))
        matters_[forward_.parameters[k]] = true;
    }
    for (bool grew = true; std::exchange(grew, false);) {
      for (int id = id_ - 1; id > 0; --id)
        if (const node& n = g_.nodes.items.data[id];
            matters_.data[id] && inside_.data[id] && passes_gradient(n))
          matters_.data[n.a] = matters_.data[n.b] = matters_.data[n.c] = true;
      for (int k = 0; k < forward_.carries; ++k)
        if (matters_[forward_.parameters[k]] && !std::exchange(matters_[forward_.outputs[k]], true))
          grew = true;
    }
  }

 public:
  static constexpr bool passes_gradient(const node& n) {
    return n.op != op::detach && is_float(element_of(n.type));
  }

  /// `gradients` has those of the results, by their `value`.
  constexpr scan_gradient(graph& g, Sweep& outer, int id, list<int> gradients)
      : g_(g),
        outer_(outer),
        id_(id),
        forward_(scan_node::at(g, id)),
        inside_(inside_of(g, forward_.parameters, id)),
        given_(std::move(gradients)),
        varies_(id),
        matters_(id) {
    given_.grow_to(forward_.outputs.size * scan_result::kinds);
    find_what_varies(), find_what_matters();
  }

  constexpr void pass_back() {
    scan_node back{.operands = {}, .parameters = {}, .outputs = {}, .steps = forward_.steps};
    back.order = forward_.order == step_order::forward   ? step_order::reverse
                 : forward_.order == step_order::reverse ? step_order::forward
                                                         : step_order::any;
    const auto bind = [&](int operand, int like) {
      back.operands.push(operand);
      return back.parameters[back.parameters.push(new_parameter(g_, g_[like].type))];
    };

    Sweep step = outer_.within(inside_, varies_);
    list<int> carried;
    for (int k = 0; k < forward_.carries; ++k) {
      const int carry = forward_.parameters[k], last = given(k, yield::last);
      if (!varies_[carry] || !matters_[carry]) continue;
      carried.push(k);
      step.contribute(forward_.outputs[k], bind(last ? last : g_.number(0, carry), carry));
    }
    back.carries = carried.size;
    for (int k = 0; k < forward_.outputs.size; ++k) {
      const int output = forward_.outputs[k];
      if (const int each = given(k, yield::history))
        step.contribute(forward_.parameters[k], bind(each, output));
      if (const int each = given(k, yield::stacked)) step.contribute(output, bind(each, output));
      step.contribute(output, given(k, yield::summed));
    }
    step.run();

    list<int> receivers;
    for (const int k : carried)
      receivers.push(forward_.operands[k]),
          back.outputs.push(step.gradient(forward_.parameters[k]));
    for (int k = forward_.carries; k < forward_.parameters.size; ++k)
      if (const int each = step.adjoint(forward_.parameters[k]))
        receivers.push(forward_.operands[k]), back.outputs.push(each);
    const int first_sum = back.outputs.size;
    for (int id = 1; id < id_; ++id)
      if (!inside_.data[id] && step.adjoint(id))
        receivers.push(id), back.outputs.push(step.adjoint(id));
    if (receivers.size == 0) return;

    list<int> again;
    for (int k = 0; k < forward_.parameters.size; ++k)
      again.push(bind(
          k < forward_.carries ? forward_.result(g_, id_, k, yield::history) : forward_.operands[k],
          forward_.parameters[k]));
    substitute(g_, forward_.parameters, again, back.outputs);
    const int made = back.add_to(g_);
    for (int k = 0; k < receivers.size; ++k) {
      const yield is = k < back.carries ? yield::last
                       : k < first_sum  ? yield::stacked
                                        : yield::summed;
      outer_.contribute(receivers[k], back.result(g_, made, k, is));
    }
  }
};

}  // namespace ingot::detail
