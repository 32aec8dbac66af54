// Translates a contraction kernel into the words of a blocked matrix product.
#pragma once

#include <ingot/backend/cpu/kernel.hpp>
#include <ingot/backend/cpu/simple_epilogue.hpp>

namespace ingot::detail {

/// Lays a matrix product out as its loops, its three parts and its tiles.
class product_translation {
  strided_kernel& k_;
  cpu_kernel& out_;
  list<i64>& words_;
  int scratch_;
  const product_loops loops_;

  constexpr void add_origin(const stream& s) {
    out_.buffer_words.push(words_.push(s.buffer)), words_.push(s.first);
    for (int i = 0; i < loops_.count; ++i) words_.push(s.stride[loops_.order[i]]);
  }

  constexpr void add_direct_part(int which, int id) {
    words_[product_word::left + which] = words_.size;
    for (const int word : {1, 0, 0}) words_.push(word);
    add_origin(k_.streams[k_.facts[id].stream]);
  }

  constexpr void add_simple_epilogue(const simple_epilogue& e) {
    words_[product_word::result] = words_.size;
    for (const int word : {3, 0, 0}) words_.push(word);
    for (const int id : {k_.g.outputs[0], e.scale, e.shift})
      add_origin(id ? k_.streams[k_.facts[id].stream] : stream{-1, 0, {}});
    words_.push(e.low), words_.push(e.high);
  }

  /// Computes `factor` into a tile, or with 0 the outputs from a tile of sums.
  constexpr void add_nest_part(int which, int factor, int slow, int fast, bool transposed) {
    nest_emitter emitter(k_, {{transposed ? fast : slow, transposed ? slow : fast}, 2, 0, true},
                         scratch_);
    emitter.use_tile(factor ? 0 : loops_.sum);
    if (factor) emitter.fill_tile(factor);
    else emitter.emit_outputs();

    const int start = words_.size;
    words_[product_word::left + which] = start;
    for (const int word : {emitter.operands.size, 0, int{transposed}}) words_.push(word);
    for (const stream& s : emitter.operands) add_origin(s);
    const int nest_start = words_.size;
    out_.nests[which] = emitter.finish(words_, out_.instructions, out_.buffer_words);
    words_[start + part_word::nest_words] = words_.size - nest_start;
    if (words_.size - nest_start > part_word::longest_nest)
      fail("ingot: a kernel has too many operands");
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

  constexpr void add_factor(int which, int id, int slow, int fast) {
    if (k_.is_plain_load(id)) add_direct_part(which, id);
    else add_nest_part(which, id, slow, fast, prefers(id, slow, fast));
  }

  /// The sums can go straight to a buffer whose rows are evenly spaced.
  constexpr bool result_is_direct() {
    const int store = k_.g.outputs[0];
    const stream to = k_.streams[k_.facts[store].stream];
    bool direct =
        k_.g.outputs.size == 1 && k_.g[store].a == loops_.sum && to.stride[loops_.columns()] == 1;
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
    if (out_.method != product_method::plain) return;
    const i64 rows = extent_of(loops_.first_row, loops_.first_depth - 1);
    const i64 columns = k_.loops[loops_.columns()].extent;
    if (is_static(rows))
      out_.shapes.low = rows % 6 == 1 || rows % 6 == 2, out_.shapes.tall = rows > 2;
    if (is_static(columns))
      out_.shapes.leftover = out_.shapes.tall ? round_up(columns % blocking::widest, 16) : 0;
    out_.shapes.packs = !loops_.prepacks && k_.is_plain_load(loops_.right) &&
                        k_.streams[k_.facts[loops_.right].stream].stride[loops_.columns()] == 1 &&
                        k_.g.sizes.range(rows).high > blocking::few_rows(blocking::widest) &&
                        k_.g.sizes.range(columns).high > blocking::widest;
  }

  constexpr void place_tiles(bool direct_result) {
    size_table& s = k_.g.sizes;
    const i64 whole_depth = extent_of(loops_.first_depth, loops_.count);
    const i64 depth = s.least(whole_depth, blocking::depth);
    const i64 all_columns = k_.loops[loops_.columns()].extent;
    const i64 columns = s.least(all_columns, blocking::columns);
    const bool one_pass = depth == whole_depth;
    const i64 right_rows = k_.is_plain_load(loops_.right) ? 0 : s.most(depth, columns);
    const bool winograd = out_.method == product_method::winograd;
    const i64 sum_rows = winograd ? 2 * winograd_tiling::tiles
                                  : s.least(extent_of(loops_.first_row, loops_.first_depth - 1),
                                            one_pass ? blocking::rows : blocking::span);
    const i64 row_stride = k_.streams[k_.facts[loops_.left].stream].stride[loops_.rows()];
    const bool left_in_place =
        k_.is_plain_load(loops_.left) && row_stride != 1 && is_static(row_stride);

    i64 end = words_[product_word::right_tile] =
        left_in_place ? 0 : blocking::rows * blocking::pitch;
    end = words_[product_word::panel] = s.plus(end, s.times(right_rows, blocking::pitch));
    if (!loops_.prepacks || winograd)
      end = s.plus(end, s.times(depth, s.rounded_up(columns, blocking::widest)));
    words_[product_word::sums] = end;
    if (!direct_result) end = s.plus(end, s.times(sum_rows, blocking::pitch));
    words_[product_word::carried] = end;
    if (const i64 runs = one_pass ? 0 : s.over(whole_depth, blocking::depth * blocking::run_length);
        s.range(runs).high > 0)
      end = s.plus(end, s.times(s.least(runs, 1), s.times(sum_rows, columns)));
    if (winograd)
      end = s.plus(end, 16 * (winograd_tiling::plane(winograd_tiling::columns) +
                              winograd_tiling::plane(round_up(whole_depth / 9, 16))));
    out_.scratch_bytes = s.times(end, size_of(out_.element));
    if (loops_.prepacks)
      out_.packed_bytes = round_up(all_columns, blocking::widest) *
                          (winograd ? whole_depth / 9 * 16 : whole_depth) * size_of(out_.element);
  }

 public:
  constexpr product_translation(const graph& whole, const schedule& s, int index, strided_kernel& k,
                                int lanes, cpu_kernel& out)
      : k_(k),
        out_(out),
        words_(out.words),
        scratch_(s.scratch_buffer()),
        loops_(whole, s, index, k, lanes) {
    out.kind = kernel_kind::contraction;
    out.method = lanes >= 0                ? product_method::lanewise
                 : loops_.suits_winograd() ? product_method::winograd
                                           : product_method::plain;
    out.element = k.g.element(loops_.sum);
    words_.grow_to(product_word::extents);
    words_[product_word::batch_loops] = loops_.first_row;
    words_[product_word::row_loops] = loops_.first_depth - 1 - loops_.first_row;
    words_[product_word::depth_loops] = loops_.count - loops_.first_depth;
    words_[product_word::shares] = 1;
    for (int i = 0; i < loops_.count; ++i) words_.push(k_.loops[loops_.order[i]].extent);

    add_factor(0, loops_.left, loops_.rows(), loops_.depth());
    add_factor(1, loops_.right, loops_.depth(), loops_.columns());
    const bool from_registers = out.method != product_method::winograd;
    const bool direct_result = from_registers && result_is_direct();
    if (direct_result) add_direct_part(2, k.g.outputs[0]);
    else if (const simple_epilogue e(k, loops_); from_registers && e.found) add_simple_epilogue(e);
    else add_nest_part(2, 0, loops_.rows(), loops_.columns(), false);

    words_[product_word::scratch] = scratch_;
    words_[product_word::prepacked] = loops_.prepacks ? s.kernels[index].packed : -1;
    out.buffer_words.push(product_word::prepacked);
    place_tiles(direct_result);
    choose_shapes();
  }
};

}  // namespace ingot::detail
