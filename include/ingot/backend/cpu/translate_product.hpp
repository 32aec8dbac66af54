// Translates a contraction kernel into the words of a blocked matrix product.
#pragma once

#include <ingot/backend/cpu/kernel.hpp>

namespace ingot::detail {

/// Lays a matrix product out as batch loops, further reduced loops, rows, columns and depth.
class product_translation {
  strided_kernel& k_;
  cpu_kernel& out_;
  list<i64>& words_;
  int scratch_;
  int sum_ = 0, left_ = 0, right_ = 0;
  int rows_ = -1, columns_ = -1, depth_ = -1;
  int loops_[max_loops + 2]{};
  int loop_count_ = 0;

  constexpr bool varies(int id, int loop) const { return k_.facts[id].loops >> loop & 1; }
  constexpr bool is_free(int loop) const {
    return k_.loops[loop].extent != 1 && !k_.loops[loop].reduced;
  }

  /// The longest loop for which `suits` holds, or -1.
  constexpr int longest(auto suits) const {
    int best = -1;
    for (int i = 0; i < k_.loop_count; ++i)
      if (suits(i) && (best < 0 || k_.nominal_extent(i) >= k_.nominal_extent(best))) best = i;
    return best;
  }

  constexpr void choose_loops() {
    const auto one_sided = [&](int i) {
      return is_free(i) && !(varies(left_, i) && varies(right_, i));
    };
    const stream result = k_.streams[k_.facts[k_.g.outputs[0]].stream];
    columns_ = longest([&](int i) { return one_sided(i) && result.stride[i] == 1; });
    if (columns_ < 0) columns_ = longest(one_sided);
    if (columns_ < 0) columns_ = k_.add_unit_loop(false);
    else if (varies(left_, columns_)) std::swap(left_, right_);
    rows_ = longest([&](int i) { return is_free(i) && i != columns_ && !varies(right_, i); });
    if (rows_ < 0) rows_ = k_.add_unit_loop(false);
    depth_ = longest([&](int i) { return k_.loops[i].reduced && k_.loops[i].extent != 1; });

    for (const bool reduced : {false, true}) {
      const int before = loop_count_;
      for (int i = 0; i < k_.loop_count; ++i)
        if (k_.loops[i].extent != 1 && k_.loops[i].reduced == reduced && i != rows_ &&
            i != columns_ && i != depth_)
          loops_[loop_count_++] = i;
      words_[reduced ? product_word::reduced_loops : product_word::batch_loops] =
          loop_count_ - before;
    }
    for (const int loop : {rows_, columns_, depth_}) loops_[loop_count_++] = loop;
    for (int i = 0; i < loop_count_; ++i) words_.push(k_.loops[loops_[i]].extent);
  }

  constexpr void add_origin(const stream& s) {
    out_.buffer_words.push(words_.push(s.buffer)), words_.push(s.first);
    for (int i = 0; i < loop_count_; ++i) words_.push(s.stride[loops_[i]]);
  }

  constexpr void add_direct_part(int which, int id) {
    words_[product_word::left + which] = words_.size;
    for (const int word : {1, 0, 0}) words_.push(word);
    add_origin(k_.streams[k_.facts[id].stream]);
  }

  /// Computes `factor` into a tile, or with 0 the outputs from a tile of sums.
  constexpr void add_nest_part(int which, int factor, int slow, int fast, bool transposed) {
    nest_emitter emitter(k_, {{transposed ? fast : slow, transposed ? slow : fast}, 2, 0, true},
                         scratch_);
    emitter.use_tile(factor ? 0 : sum_);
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

  constexpr bool is_plain_load(int id) const {
    return k_.g[id].op == op::load && !k_.g[id].b && !k_.facts[id].offset;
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
    if (is_plain_load(id)) add_direct_part(which, id);
    else add_nest_part(which, id, slow, fast, prefers(id, slow, fast));
  }

  /// Whether the right operand is one frozen matrix, which can then be packed once.
  constexpr bool can_prepack(const graph& whole, const schedule& s) const {
    if (!is_plain_load(right_) || !is_static(k_.loops[columns_].extent) ||
        !is_static(k_.loops[depth_].extent))
      return false;
    const stream from = k_.streams[k_.facts[right_].stream];
    bool fixed =
        is_static(from.first) && is_static(from.stride[columns_]) && is_static(from.stride[depth_]);
    for (int i = 0; i < loop_count_ - 3; ++i) fixed = fixed && from.stride[loops_[i]] == 0;
    if (from.buffer >= s.first_slot()) return fixed && s.slots[from.buffer - s.first_slot()].early;
    return fixed && from.buffer < whole.inputs && whole.ports[from.buffer].frozen;
  }

  constexpr i64 passes() {
    size_table& s = k_.g.sizes;
    i64 count = s.over(s.plus(k_.loops[depth_].extent, blocking::depth - 1), blocking::depth);
    for (int i = 0; i < loop_count_ - 3; ++i)
      if (k_.loops[loops_[i]].reduced) count = s.times(count, k_.loops[loops_[i]].extent);
    return count;
  }

  constexpr void place_tiles(bool prepacked, bool direct_result) {
    size_table& s = k_.g.sizes;
    const i64 depth = s.least(k_.loops[depth_].extent, blocking::depth);
    const i64 columns = s.least(k_.loops[columns_].extent, blocking::columns);
    const bool one_pass =
        depth == k_.loops[depth_].extent && words_[product_word::reduced_loops] == 0;
    const i64 right_rows = is_plain_load(right_) ? 0 : s.most(depth, columns);
    const i64 sum_rows =
        s.least(k_.loops[rows_].extent, one_pass ? blocking::rows : blocking::span);
    const i64 row_stride = k_.streams[k_.facts[left_].stream].stride[rows_];
    const bool left_in_place = is_plain_load(left_) && row_stride != 1 && is_static(row_stride);

    i64 end = words_[product_word::right_tile] =
        left_in_place ? 0 : blocking::rows * blocking::pitch;
    end = words_[product_word::panel] = s.plus(end, s.times(right_rows, blocking::pitch));
    if (!prepacked) end = s.plus(end, s.times(depth, s.rounded_up(columns, blocking::widest)));
    words_[product_word::sums] = end;
    if (!direct_result) end = s.plus(end, s.times(sum_rows, blocking::pitch));
    words_[product_word::carried] = end;
    if (const i64 runs = one_pass ? 0 : s.over(passes(), blocking::run_length);
        s.range(runs).high > 0)
      end = s.plus(end, s.times(s.least(runs, 1), s.times(sum_rows, columns)));
    out_.scratch_bytes = s.times(end, size_of(out_.element));
  }

 public:
  constexpr product_translation(const graph& whole, const schedule& s, int index, strided_kernel& k,
                                cpu_kernel& out)
      : k_(k), out_(out), words_(out.words), scratch_(s.scratch_buffer()) {
    while (k.g[sum_].op != op::reduce_sum) ++sum_;
    left_ = k.g[k.g[sum_].a].a, right_ = k.g[k.g[sum_].a].b;
    out.element = k.g.element(sum_);
    words_.grow_to(product_word::extents);
    choose_loops();

    add_factor(0, left_, rows_, depth_);
    add_factor(1, right_, depth_, columns_);
    const int store = k.g.outputs[0];
    const bool direct_result = k.g.outputs.size == 1 && k.g[store].a == sum_ &&
                               k.streams[k.facts[store].stream].stride[columns_] == 1;
    if (direct_result) add_direct_part(2, store);
    else add_nest_part(2, 0, rows_, columns_, false);

    const bool prepacked = s.kernels[index].packed >= 0 && can_prepack(whole, s);
    words_[product_word::scratch] = scratch_;
    words_[product_word::prepacked] = prepacked ? s.kernels[index].packed : -1;
    out.buffer_words.push(product_word::prepacked);
    if (prepacked)
      out.packed_bytes = round_up(k.loops[columns_].extent, blocking::widest) *
                         k.loops[depth_].extent * size_of(out.element);
    place_tiles(prepacked, direct_result);
  }
};

}  // namespace ingot::detail
