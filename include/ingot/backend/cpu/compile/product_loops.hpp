// Sorts the loops of a contraction into the batch, rows, columns and depth of a matrix product.
#pragma once

#include <ingot/backend/cpu/compile/narrow_factor.hpp>
#include <ingot/backend/cpu/compile/tiny.hpp>

namespace ingot::detail {

/// The factors of a row kernel that is one sum of products of floats, and writes nothing else.
constexpr factors lone_product(const strided_kernel& k) {
  int sum = 0;
  for (int id = 1; id < k.g.size() && sum >= 0; ++id)
    if (is_reduction(k.g[id].op)) sum = sum ? -1 : id;
  if (sum <= 0 || !is_float(k.g.element(sum)) || size_of(k.g.element(sum)) < 4) return {};
  const factors product = factors_of(k.g, sum);
  if (!product || !k.is_plain_load(product.left) || !k.is_plain_load(product.right)) return {};
  for (const int id : k.g.outputs)
    if (k.facts[id].loops & k.reduced) return {};
  return product;
}

/// Whether a kernel multiplies two small matrices of fixed sizes, or one batch of them.
constexpr bool is_small_product(const strided_kernel& k, factors product) {
  using limits = tuning::small_product;
  if (!product) return false;
  const unsigned left = k.facts[product.left].loops, right = k.facts[product.right].loops;
  enum role : std::uint8_t { batch, of_left, of_right, depth };
  int loops[4] = {};
  i64 terms = 1;
  for (int i = 0; i < k.loop_count; ++i) {
    const i64 extent = k.loops[i].extent;
    if (extent == 1) continue;
    const bool in_left = left >> i & 1, in_right = right >> i & 1;
    if (!in_left && !in_right) return false;
    const role is = k.loops[i].reduced    ? depth
                    : in_left == in_right ? batch
                    : in_left             ? of_left
                                          : of_right;
    ++loops[is];
    if (is == batch) continue;
    if (extent < limits::shortest_side || extent > limits::longest_side) return false;
    terms *= extent;
  }
  return loops[batch] <= 1 && loops[of_left] == 1 && loops[of_right] == 1 && loops[depth] == 1 &&
         terms <= limits::most_terms;
}

/// A row kernel that is one sum of products can run as a matrix product whose left operand changes
/// from column to column, as a depthwise convolution does. Returns the loop of those columns, or
/// -1.
constexpr int lanewise_columns(const strided_kernel& k) {
  const factors product = lone_product(k);
  if (!product) return -1;

  const unsigned left = k.facts[product.left].loops, right = k.facts[product.right].loops;
  int columns = -1;
  interval rows{1, 1}, work{1, 1};
  for (int i = 0; i < k.loop_count; ++i) {
    const i64 extent = k.nominal_extent(i);
    work = work * interval{0, extent};
    if (k.loops[i].reduced) continue;
    if (!(right >> i & 1)) rows = rows * interval{0, extent};
    else if ((left >> i & 1) && extent >= tuning::fewest_lanewise_columns &&
             k.streams[k.facts[product.left].stream].stride[i] == 1)
      columns = i;
  }
  return rows.high >= tuning::tile_rows && work.high >= tuning::least_lanewise_work ? columns : -1;
}

/// The columns are one loop. The rows and the depth are any number of loops, counted as one.
class product_loops {
 public:
  int sum = 0, left = 0, right = 0;
  int order[max_loops + 2]{};
  int first_row = 0, first_depth = 0, count = 0;
  bool prepacks = false;  ///< The right operand is frozen, and is packed once.

  /// The innermost loop of each kind.
  constexpr int rows() const { return order[first_depth - 2]; }
  constexpr int columns() const { return order[first_depth - 1]; }
  constexpr int depth() const { return order[count - 1]; }

  /// `lanes` is what `lanewise_columns` gave, or -1.
  constexpr product_loops(const graph& whole, const schedule& s, int index, strided_kernel& k,
                          int lanes)
      : k_(k) {
    while (!is_reduction(k.g[sum].op)) ++sum;
    const factors both = factors_of(k.g, sum);
    left = both.left, right = both.right;
    for (int i = 0; i < k.loop_count; ++i)
      (k.loops[i].reduced ? reduced_ : free_) |= (k.loops[i].extent != 1 ? 1U : 0U) << i;
    if (s.kernels[index].packed >= 0)
      for (const int factor : {left, right})
        if (is_frozen_matrix(whole, s, factor)) frozen_[factor == right] = factor;

    const bool is_lanewise = lanes >= 0;
    if (lanes < 0) lanes = choose_columns();
    if (lanes < 0) lanes = k.add_unit_loop(false);
    else if ((loops_of(left) & ~loops_of(right)) >> lanes & 1) std::swap(left, right);
    const unsigned others = free_ & ~(1U << lanes), down = others & ~loops_of(right);
    // Each matrix of a batch is packed in whole strips, so it must not be too narrow.
    prepacks = is_frozen(right) && is_static(k.loops[lanes].extent) &&
               (others == down ||
                (!is_lanewise && k.loops[lanes].extent >= tuning::fewest_packed_outputs));

    append(others & ~down, -1);
    first_row = count;
    if (down) append(down, innermost_row(down));
    else order[count++] = k.add_unit_loop(false);
    order[count++] = lanes;
    first_depth = count;
    append(reduced_, innermost_depth());
  }

  /// Whether both factors are bytes, whose scales leave sums of integers that are worth it.
  constexpr bool multiplies_integers() const {
    return is_bytes(k_, left) && is_bytes(k_, right) && !narrow_factor_at(k_, right).offsets &&
           !has_short_groups(k_, left) && !has_short_groups(k_, right);
  }
  constexpr bool widens_weights() const { return prepacks && narrow_factor_at(k_, right); }

  /// A `tiny` graph packs nothing beforehand.
  constexpr bool is_small(bool tiny) const {
    return is_float(k_.g.element(sum)) && is_small_product(k_, {left, right}) &&
           (!prepacks || tiny ||
            k_.loops[columns()].extent * k_.loops[depth()].extent <=
                tuning::small_product::most_frozen);
  }

  /// Whether this is a 3x3 convolution with frozen weights, channels last and taps a stride apart,
  /// which is large enough to repay Winograd's transforms and the reading of 16 weights for 9.
  constexpr bool suits_winograd() const {
    using limits = tuning::winograd;
    if (!prepacks || k_.g.element(sum) != dtype::float32 || !k_.is_plain_load(left) ||
        first_row > 0 || count - first_depth != 3 || first_depth - first_row < 3)
      return false;
    const i64* const stride = stream_of(left).stride;
    const int* const image = order + first_depth - 3;
    for (int i = 0; i < 2; ++i)
      if (const int taps = order[first_depth + i];
          k_.loops[taps].extent != 3 || stride[taps] != stride[image[i]] ||
          k_.nominal_extent(image[i]) < limits::shortest_side)
        return false;
    const i64 channels = k_.loops[depth()].extent;
    return stride[depth()] == 1 && stride[columns()] == 0 && channels >= limits::fewest_channels &&
           channels <= limits::most_channels &&
           k_.loops[columns()].extent >= limits::fewest_channels &&
           iterations(1U << image[0] | 1U << image[1]) >= limits::fewest_pixels;
  }

 private:
  const strided_kernel& k_;
  unsigned free_ = 0, reduced_ = 0;
  int frozen_[2]{};

  constexpr unsigned loops_of(int id) const { return k_.facts[id].loops; }
  /// The load that has a factor's elements, narrow or not; or 0.
  constexpr int elements_of(int id) const {
    return k_.is_plain_load(id) ? id : narrow_factor_at(k_, id).values;
  }
  constexpr const stream& stream_of(int id) const { return k_.streams[k_.facts[id].stream]; }
  constexpr bool is_frozen(int id) const { return id == frozen_[0] || id == frozen_[1]; }

  constexpr bool is_frozen_matrix(const graph& whole, const schedule& s, int id) const {
    if (const narrow_factor narrow = narrow_factor_at(k_, id))
      return !narrow.offsets && !has_short_groups(k_, id) &&
             is_frozen_matrix(whole, s, narrow.values) &&
             (!narrow.scales || is_frozen_matrix(whole, s, narrow.scales));
    if (!k_.is_plain_load(id)) return false;
    const stream& from = stream_of(id);
    bool fixed = is_static(from.first);
    for (int i = 0; i < k_.loop_count; ++i)
      if ((loops_of(id) | reduced_) >> i & 1)
        fixed = fixed && is_static(from.stride[i]) && is_static(k_.loops[i].extent);
    if (from.buffer >= s.first_slot()) return fixed && s.slots[from.buffer - s.first_slot()].early;
    return fixed && from.buffer < whole.inputs && whole.ports[from.buffer].frozen;
  }

  constexpr void append(unsigned loops, int last) {
    for (int i = 0; i < k_.loop_count; ++i)
      if ((loops >> i & 1) && i != last) order[count++] = i;
    if (last >= 0) order[count++] = last;
  }

  /// -1 if there is none.
  constexpr int longest(unsigned loops) const {
    int best = -1;
    for (int i = 0; i < k_.loop_count; ++i)
      if ((loops >> i & 1) && (best < 0 || k_.nominal_extent(i) >= k_.nominal_extent(best)))
        best = i;
    return best;
  }

  /// Those of `loops` along which a load or a store is contiguous.
  constexpr unsigned contiguous(int id, unsigned loops) const {
    for (int i = 0; i < k_.loop_count; ++i)
      if (stream_of(id).stride[i] != 1) loops &= ~(1U << i);
    return loops;
  }

  constexpr double iterations(unsigned loops) const {
    double product = 1;
    for (int i = 0; i < k_.loop_count; ++i)
      if (loops >> i & 1) product *= static_cast<double>(greater(k_.nominal_extent(i), 1));
    return product;
  }

  /// The time for each product, where 1 is the peak: idle lanes, packing, and scattered results.
  constexpr double cost(int loop) const {
    using price = tuning::column_cost;
    const unsigned self = 1U << loop;
    const int packed = loops_of(left) & self ? left : right;
    const i64 size = greater(k_.nominal_extent(loop), 1);
    const double lanes =
        static_cast<double>(greater(round_up(size, tuning::most_lanes), price::fewest_lanes)) /
        iterations(self);
    const bool once = is_frozen(packed) && (free_ & loops_of(packed)) == self;
    const double packing = once                        ? 0
                           : !k_.is_plain_load(packed) ? price::computed
                           : contiguous(packed, self)  ? price::copied
                           : iterations(contiguous(packed, reduced_)) >= price::shortest_transposed
                               ? price::transposed
                               : price::gathered;
    const double scattering =
        contiguous(k_.g.outputs[0], self) ? 0 : price::scattered_result * k_.g.outputs.size;
    // Narrow weights that are not packed are widened again for each block of columns.
    const int other = packed == left ? right : left;
    const double widening =
        is_frozen(other) && !k_.is_plain_load(other)
            ? price::computed / static_cast<double>(lesser(size, tuning::blocking::columns))
            : 0;
    return lanes + widening + packing / iterations(free_ & ~loops_of(packed) & ~self) +
           scattering / iterations(reduced_);
  }

  /// The loop along which the result is contiguous, unless another is clearly better.
  constexpr int choose_columns() const {
    const unsigned one_sided = free_ & ~(loops_of(left) & loops_of(right));
    const unsigned adjacent = contiguous(k_.g.outputs[0], one_sided);
    int best = longest(adjacent ? adjacent : one_sided);
    if (best < 0) return best;
    double least = tuning::column_cost::clearly_better * cost(best);
    for (int i = 0, usual = best; i < k_.loop_count && least > 1; ++i)
      if ((one_sided >> i & 1) && i != usual)
        if (const double other = cost(i); other < least) best = i, least = other;
    return best;
  }

  /// A nest is called for each run of this loop, so it should not be short.
  constexpr int innermost_row(unsigned loops) const {
    for (int i = k_.loop_count - 1; i >= 0; --i)
      if ((loops >> i & 1) && k_.nominal_extent(i) >= tuning::tile_rows) return i;
    return longest(loops);
  }

  /// Packing wants the right operand's own order, which is that of the loops. Once it is packed,
  /// the left operand's order counts. Groups that share a scale stay together.
  constexpr int innermost_depth() const {
    for (const int factor : {left, right})
      if (const narrow_factor narrow = narrow_factor_at(k_, factor);
          (loops_of(narrow.scales) | loops_of(narrow.offsets)) & reduced_)
        return -1;
    const bool integers = is_bytes(k_, left) && is_bytes(k_, right);
    if (!integers && (!k_.is_plain_load(left) || (!prepacks && !k_.is_plain_load(right))))
      return longest(reduced_);
    return prepacks || integers ? longest(contiguous(elements_of(left), reduced_)) : -1;
  }
};

}  // namespace ingot::detail
