// Gives the kernel of an `attend` node its parameters.
#pragma once

#include <ingot/backend/cpu/abi/attention.hpp>
#include <ingot/backend/cpu/compile/kernel.hpp>
#include <ingot/backend/cpu/compile/strided_buffer.hpp>

namespace ingot::detail {

class attention_translation {
  const graph& g_;
  const schedule& s_;
  size_table& sizes_;

  /// With a stride for each axis of the scores.
  struct operand {
    location at;
    i64 number, feature_stride;
    tuple strides;
  };

  constexpr i64 parts_of(i64 size, i64 each) {
    return sizes_.over(sizes_.plus(size, each - 1), each);
  }

  constexpr i64 number_in(int constant) const {
    const i64 value = g_[constant].value;
    if (!is_float(g_.element(constant))) return interval::clamp(value);
    return std::bit_cast<std::uint32_t>(static_cast<float>(std::bit_cast<double>(value)));
  }

  constexpr operand operand_for(int id, i64 feature_axis = -1) {
    const strided_buffer view =
        as_strided_buffer(g_, id, sizes_, [&](int each) { return s_.places[each].kernel >= 0; });
    if (g_[view.base].op == op::constant) return {{-1, 0}, number_in(view.base), 0, {}};
    location at = location_of(g_, s_, view.base);
    at.first_byte = sizes_.plus(at.first_byte, sizes_.times(view.first, size_of(g_.element(id))));
    return {at, 0, feature_axis < 0 ? 0 : view.strides.at[feature_axis],
            along_proper_axes(view.strides, g_.shape(id), feature_axis)};
  }

 public:
  constexpr attention_translation(const graph& g, const schedule& s, size_table& sizes)
      : g_(g), s_(s), sizes_(sizes) {}

  constexpr void run(int id, cpu_kernel& out) {
    using limits = tuning::attention;
    const attend_node n = attend_node::at(g_, id);
    const tuple terms = g_.shape(n.keys), scores = along_proper_axes(terms, terms, n.depth_axis);
    const int key = scores.size - 1;
    const i64 depth = terms.at[n.depth_axis], outputs = g_.shape(n.values).at[n.output_axis];
    const operand keys = operand_for(n.keys, n.depth_axis),
                  values = operand_for(n.values, n.output_axis);
    operand result{location_of(g_, s_, id), 0, 1, {}};
    for (i64 i = key - 1, stride = outputs; i >= 0; stride = sizes_.times(stride, scores.at[i--]))
      result.strides.at[i] = stride;

    tuple order{};
    i64 groups = 1, rows = 1;
    for (const bool shares : {false, true})
      for (int i = 0; i < key; ++i)
        if (shares == (keys.strides.at[i] == 0 && values.strides.at[i] == 0)) {
          i64& count = shares ? rows : groups;
          count = sizes_.times(count, scores.at[i]), order.push(i);
        }
    const tuple row_sizes = in_order(scores, order);
    const i64 of_row = sizes_.times(scores.at[key], sizes_.plus(depth, outputs));
    const attention_parameters all{
        .blocks = {0, sizes_.times(groups, parts_of(rows, limits::rows))},
        .scratch_buffer = s_.scratch_buffer(),
        .group_rows = rows,
        .key_count = scores.at[key],
        .depth = depth,
        .outputs = outputs,
        .spares_blind_rows = n.spares_blind_rows,
        .steps = n.steps.size,
        .axes = row_sizes.size,
        .sizes = row_sizes.at};
    const i64 units = parts_of(sizes_.least(rows, limits::rows), limits::rows_of_unit_cost);
    all.add_to(out.parameters, sizes_.times(of_row, units));

    const auto add = [&](const operand& each) {
      const tuple strides = in_order(each.strides, order);
      attention_operand{each.at, each.number, each.strides.at[key], each.feature_stride, strides.at}
          .add_to(out.parameters, all.axes);
    };
    for (const operand& each : {operand_for(n.queries, n.depth_axis), keys, values, result,
                                operand_for(n.scale), operand_for(n.first), operand_for(n.last)})
      add(each);
    for (const score_step& step : n.steps) {
      attention_parameters::add_step(out.parameters, step.does, number_in(step.fill));
      add(operand_for(step.operand));
    }
    out.element = g_.element(id), out.nests[0].form = attention_form;
    out.flops = sizes_.times(sizes_.times(groups, rows), sizes_.times(of_row, 2));
    out.scratch_bytes =
        sizes_.times(attention_layout::size(sizes_, depth, outputs), size_of(out.element));
  }
};

}  // namespace ingot::detail
