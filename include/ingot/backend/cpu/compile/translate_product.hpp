// Translates a contraction kernel into the parameters of a blocked matrix product.
#pragma once

#include <ingot/backend/cpu/abi/narrow.hpp>
#include <ingot/backend/cpu/compile/emit.hpp>
#include <ingot/backend/cpu/compile/kernel.hpp>
#include <ingot/backend/cpu/compile/simple_epilogue.hpp>

namespace ingot::detail {

/// Lays a matrix product out as its loops, its three parts and its tiles.
class product_translation {
  using blocking = tuning::blocking;
  using enum product_part;

  strided_kernel& k_;
  cpu_kernel& out_;
  product_writer writer_;
  int scratch_;
  const product_loops loops_;

  constexpr void add_operand(const stream& s) {
    out_.parameters.add_operand(s.buffer, s.first, s.stride, loops_.order, loops_.count);
  }

  /// Any of the loads and stores may be 0, for one that is missing.
  constexpr void add_part(product_part which, std::initializer_list<int> accesses) {
    writer_.start_part(which, static_cast<int>(accesses.size()));
    for (const int id : accesses)
      add_operand(id ? k_.streams[k_.facts[id].stream] : stream{-1, 0, {}});
  }

  /// Returns the type of its elements.
  constexpr dtype add_narrow_factor(product_part which, int id) {
    const narrow_factor factor = narrow_factor_at(k_, id);
    add_part(which, {factor.values, factor.scales, factor.offsets});
    const i64 other = writer_.header().group(), own = group_of(k_, id);
    writer_.header().group() = other ? lesser(other, own) : own;
    return k_.g.element(factor.values);
  }

  constexpr void add_simple_epilogue(const simple_epilogue& e) {
    add_part(result, {k_.g.outputs[0], e.scale, e.shift});
    writer_.add_bounds(e.low, e.high);
  }

  /// Computes `factor` into a tile, or with 0 the outputs from a tile of sums.
  constexpr void add_nest_part(product_part which, int factor, int slow, int fast,
                               bool transposed) {
    nest_emitter emitter(k_, {{transposed ? fast : slow, transposed ? slow : fast}, 2, 0, true},
                         scratch_);
    emitter.use_tile(factor ? 0 : loops_.sum);
    if (factor) emitter.fill_tile(factor);
    else emitter.emit_outputs();

    writer_.start_part(which, emitter.operands.size, transposed);
    for (const stream& s : emitter.operands) add_operand(s);
    const int start = out_.parameters.size();
    out_.nests[static_cast<int>(which)] = emitter.finish(out_.parameters, out_.instructions);
    const int size = out_.parameters.size() - start;
    writer_.set_nest_size(size);
    out_.overflows = out_.overflows || emitter.overflows || size > part_view::largest_nest;
  }

  /// Whether more of the loads under `id` are contiguous along `slow` than along `fast`.
  constexpr bool prefers(int id, int slow, int fast) const {
    list<bool> under(id + 1);
    under[id] = true;
    int balance = 0;
    for (; id > 0; --id) {
      if (!under[id]) continue;
      const node n = k_.g[id];
      under[n.a] = under[n.b] = under[n.c] = true;
      if (const stream& s = k_.streams[k_.facts[id].stream]; n.op == op::load)
        balance += (s.stride[slow] == 1) - (s.stride[fast] == 1);
    }
    return balance > 0;
  }

  /// A load whose offset is one number in memory, times a stride, can be read in place too.
  constexpr bool add_shifted_part(product_part which, int id) {
    if (k_.g[id].op != op::load || k_.g[id].b) return false;
    node offset = k_.g[k_.facts[id].offset];
    i64 stride = 1;
    if (offset.op == op::multiply && k_.g[offset.b].op == op::constant)
      stride = k_.g[offset.b].value, offset = k_.g[offset.a];
    if (offset.op != op::lookup || !k_.is_plain_load(offset.a) || k_.facts[offset.a].loops)
      return false;
    add_part(which, {id});
    const stream& start = k_.streams[k_.facts[offset.a].stream];
    writer_.add_shift(start.buffer, start.first, stride);
    return true;
  }

  constexpr void add_factor(product_part which, int id, int slow, int fast) {
    if (k_.is_plain_load(id)) add_part(which, {id});
    else if (!add_shifted_part(which, id))
      add_nest_part(which, id, slow, fast, prefers(id, slow, fast));
  }

  /// Whether the kernel adds its sums to a matrix in place, as a loop does for a weight's gradient.
  constexpr bool accumulates() const {
    const int store = k_.g.outputs[0];
    const node n = k_.g[k_.g[store].a];
    const int other = n.a == loops_.sum ? n.b : n.b == loops_.sum ? n.a : 0;
    if (n.op != op::add || !other || !k_.is_plain_load(other)) return false;
    const stream &to = k_.streams[k_.facts[store].stream],
                 &from = k_.streams[k_.facts[other].stream];
    bool same = to.buffer == from.buffer && to.first == from.first;
    for (const int loop : loops_.order) same = same && to.stride[loop] == from.stride[loop];
    return same;
  }

  /// The sums can go straight to a buffer whose rows are evenly spaced.
  constexpr bool result_is_direct(bool adds = false) {
    const int store = k_.g.outputs[0];
    const stream to = k_.streams[k_.facts[store].stream];
    bool direct = k_.g.outputs.size == 1 && (adds || k_.g[store].a == loops_.sum) &&
                  !k_.facts[store].offset && to.stride[loops_.columns()] == 1;
    for (int i = loops_.first_row + 1; direct && i < loops_.first_depth - 1; ++i)
      direct = to.stride[loops_.order[i - 1]] ==
               k_.g.sizes.times(to.stride[loops_.order[i]], k_.loops[loops_.order[i]].extent);
    return direct;
  }

  constexpr i64 extent_of(int first, int end) {
    i64 product = 1;
    for (int i = first; i < end; ++i)
      product = k_.g.sizes.times(product, k_.loops[loops_.order[i]].extent);
    return product;
  }

  constexpr void choose_shapes() {
    if (out_.method != product_method::plain && out_.method != product_method::widening) return;
    const i64 rows = extent_of(loops_.first_row, loops_.first_depth - 1);
    const i64 columns = k_.loops[loops_.columns()].extent;
    if (const i64 rest = rows % tuning::tile_rows; is_static(rows))
      out_.shapes.low = rest > 0 && rest <= tuning::low_tile_rows,
      out_.shapes.tall = rows > tuning::low_tile_rows;
    if (is_static(columns))
      out_.shapes.leftover =
          out_.shapes.tall ? round_up(columns % blocking::widest, tuning::most_lanes) : 0;
  }

  constexpr void place_tiles(bool direct_result) {
    size_table& s = k_.g.sizes;
    const i64 whole_depth = extent_of(loops_.first_depth, loops_.count);
    const i64 depth = s.least(whole_depth, blocking::depth);
    const i64 all_columns = k_.loops[loops_.columns()].extent;
    const i64 columns = s.least(all_columns, blocking::columns);
    const bool one_pass = depth == whole_depth;
    const bool integers = out_.method == product_method::integer;
    const bool widens = out_.method == product_method::widening;
    const narrow_layout narrow{size_of(out_.shapes.right), writer_.header().group(), integers};
    const i64 right_rows =
        integers || widens || k_.is_plain_load(loops_.right) ? 0 : s.most(depth, columns);
    const bool winograd = out_.method == product_method::winograd;
    const i64 sum_rows = winograd ? 2 * tuning::winograd::tiles
                                  : s.least(extent_of(loops_.first_row, loops_.first_depth - 1),
                                            one_pass ? blocking::rows : blocking::span);
    const i64 row_stride = k_.streams[k_.facts[loops_.left].stream].stride[loops_.rows()];
    const bool left_in_place =
        k_.is_plain_load(loops_.left) && row_stride != 1 && is_static(row_stride);

    i64 end = writer_.header().right_tile() = left_in_place ? 0 : blocking::rows * blocking::pitch;
    end = writer_.header().panel() = s.plus(end, s.times(right_rows, blocking::pitch));
    if (!loops_.prepacks || winograd || widens) {
      const i64 each =
          integers ? narrow.strip_bytes(blocking::depth) / narrow_layout::row_of_words : depth;
      const i64 panel = s.times(each, s.rounded_up(columns, blocking::widest));
      end = s.plus(end, widens ? s.most(panel, tuning::most_rows_widening * whole_depth) : panel);
    }
    writer_.header().sums() = end;
    if (!direct_result) end = s.plus(end, s.times(sum_rows, blocking::pitch));
    writer_.header().carried() = end;
    if (const i64 runs = one_pass ? 0 : s.over(whole_depth, blocking::depth * blocking::run_length);
        s.range(runs).high > 0)
      end = s.plus(end, s.times(s.least(runs, 1), s.times(sum_rows, columns)));
    if (winograd)
      end = s.plus(end,
                   16 * (tuning::winograd::plane(tuning::winograd::columns) +
                         tuning::winograd::plane(round_up(whole_depth / 9, tuning::most_lanes))));
    out_.scratch_bytes = s.times(end, size_of(out_.element));
    if (!loops_.prepacks) return;
    const i64 matrix = integers || widens
                           ? narrow.bytes(whole_depth, all_columns)
                           : round_up(all_columns, blocking::widest) * size_of(out_.element) *
                                 (winograd ? whole_depth / 9 * 16 : whole_depth);
    out_.packed_bytes = extent_of(0, loops_.first_row) * matrix +
                        (integers || widens ? narrow_layout::preamble : 0);
  }

  constexpr product_method choose_method(bool tiny, bool folds_in_each_call) const {
    using enum product_method;
    return loops_.is_small(tiny)                            ? small
           : loops_.multiplies_integers()                   ? integer
           : loops_.widens_weights()                        ? widening
           : !folds_in_each_call && loops_.suits_winograd() ? winograd
                                                            : plain;
  }

  /// A small product adds its sums to a matrix in memory, or subtracts them, by itself.
  constexpr bool add_sum_with_matrix() {
    const int store = k_.g.outputs[0];
    const node n = k_.g[k_.g[store].a];
    const int other = n.b == loops_.sum ? n.a : n.b;
    const auto is_rows = [&](int id) {
      return k_.streams[k_.facts[id].stream].stride[loops_.columns()] == 1;
    };
    const bool adds = n.op == op::add && (n.a == loops_.sum || n.b == loops_.sum);
    if ((!adds && (n.op != op::subtract || n.b != loops_.sum)) || k_.g.outputs.size != 1 ||
        k_.facts[store].offset || !is_rows(store) || !k_.is_plain_load(other) || !is_rows(other))
      return false;
    add_part(result, {store, other});
    writer_.add_sign(adds ? 1 : -1);
    return true;
  }

  /// It has a tile for each of its parts, and nothing else in its scratch area.
  constexpr void finish_small() {
    if (result_is_direct()) add_part(result, {k_.g.outputs[0]});
    else if (!add_sum_with_matrix())
      add_nest_part(result, 0, loops_.rows(), loops_.columns(), false);
    const auto extent = [&](int loop) { return static_cast<int>(k_.loops[loop].extent); };
    out_.shapes = {
        false, false, 0, extent(loops_.rows()), extent(loops_.columns()), extent(loops_.depth())};
    constexpr i64 tile = tuning::small_product::longest_side * tuning::small_product::longest_side;
    writer_.header().right_tile() = tile, writer_.header().sums() = 2 * tile;
    writer_.header().scratch_buffer() = scratch_, writer_.header().packed_buffer() = -1;
    if (out_.instructions.size > 0) out_.scratch_bytes = 3 * tile * size_of(out_.element);
  }

 public:
  constexpr product_translation(const graph& whole, const schedule& s, int index, strided_kernel& k,
                                int lanes, bool tiny, cpu_kernel& out)
      : k_(k),
        out_(out),
        writer_(out.parameters),
        scratch_(s.scratch_buffer()),
        loops_(whole, s, index, k, lanes) {
    out.kind = kernel_kind::contraction;
    out.method = lanes >= 0 ? product_method::lanewise
                            : choose_method(tiny, whole.options.folds_in_each_call);
    out.element = k.g.element(loops_.sum), out.lane_loop = k.loops[loops_.columns()];
    writer_.header().batch_loops() = loops_.first_row;
    writer_.header().row_loops() = loops_.first_depth - 1 - loops_.first_row;
    writer_.header().depth_loops() = loops_.count - loops_.first_depth;
    for (int i = 0; i < loops_.count; ++i)
      out.parameters.add_extent(k_.loops[loops_.order[i]].extent);

    const bool integers = out.method == product_method::integer;
    if (integers) out.shapes.left = add_narrow_factor(left, loops_.left);
    else add_factor(left, loops_.left, loops_.rows(), loops_.depth());
    if (integers || out.method == product_method::widening)
      out.shapes.right = add_narrow_factor(right, loops_.right);
    else add_factor(right, loops_.right, loops_.depth(), loops_.columns());
    if (out.method == product_method::small) {
      finish_small();
      return;
    }
    const bool from_registers = out.method != product_method::winograd && !integers;
    const bool direct_result = from_registers && result_is_direct(accumulates());
    writer_.header().accumulates() = direct_result && accumulates();
    if (direct_result) add_part(result, {k.g.outputs[0]});
    else if (const simple_epilogue e(k, loops_); from_registers && e.found) add_simple_epilogue(e);
    else add_nest_part(result, 0, loops_.rows(), loops_.columns(), false);

    writer_.header().scratch_buffer() = scratch_;
    writer_.header().packed_buffer() = loops_.prepacks ? s.kernels[index].packed : -1;
    place_tiles(direct_result);
    choose_shapes();
  }
};

}  // namespace ingot::detail
