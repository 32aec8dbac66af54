// Runs the scalar graph of a lowered kernel on memory that notices every stray access.
#pragma once

#include <ingot/schedule/lower.hpp>

#include <algorithm>
#include <memory>

#include "support/interpreter.hpp"

namespace support {

struct memory {
  std::vector<unsigned char> bytes, written;

  explicit memory(i64 size) : bytes(size), written(size) {}
};

/// Buffers that share memory start at the same byte of it.
struct checked_buffer {
  std::shared_ptr<memory> block;  ///< Null while the buffer may not be touched.
  i64 size = 0;                   ///< In bytes.
  i64 origin = 0;                 ///< The element at position 0; strides may be negative.
  bool writable = true;

  static checked_buffer of(i64 bytes) { return {std::make_shared<memory>(bytes), bytes}; }

  i64 byte_at(dtype type, i64 position) const {
    if (!block) complain("touches a buffer that is not there");
    if (position < -origin || position >= size / size_of(type) - origin)
      complain("goes out of bounds");
    return (origin + position) * size_of(type);
  }

  lane load(dtype type, i64 position) const {
    const i64 byte = byte_at(type, position);
    if (!block->written[byte]) complain("reads what nothing wrote");
    return read_element(type, &block->bytes[byte]);
  }

  void store(dtype type, i64 position, lane x) const {
    const i64 byte = byte_at(type, position);
    if (!writable) complain("writes to a buffer that it may only read");
    write_element(type, x, &block->bytes[byte]);
    std::fill_n(&block->written[byte], size_of(type), 1);
  }
};

inline lane empty_reduction(op code, dtype type) {
  if (code <= op::reduce_prod || type == dtype::boolean)
    return lane_of(type, code == op::reduce_prod || code == op::reduce_min);
  if (is_float(type)) return lane_of(type, code == op::reduce_min ? infinity : -infinity);
  const i64 highest = type == dtype::uint8 ? 255 : INT64_MAX >> (64 - 8 * size_of(type));
  return code == op::reduce_min ? highest : type == dtype::uint8 ? 0 : -highest - 1;
}

/// Promises only what a backend does: an iteration loads before it stores, and a row finishes its
/// reductions first. Both sides of a `where` are computed, and each store lands at once.
class kernel_run {
 public:
  kernel_run(const lowered_kernel& k, const std::vector<i64>& variables,
             const std::vector<checked_buffer>& buffers)
      : k_(k),
        size_(k.sizes.terms, variables),
        buffers_(buffers),
        value_(k.size()),
        inner_(k.size()) {
    for (int id = 1; id < k.size(); ++id) {
      const node n = k[id];
      inner_[id] = n.op == op::loop
                       ? k.loops[n.value].reduced
                       : !is_reduction(n.op) && (inner_[n.a] || inner_[n.b] || inner_[n.c]);
      if (k.shape_id(id) != 0) complain("has a node that is no scalar");
    }
  }

  /// Reductions always go forward, so that both directions round alike.
  void operator()(bool backward) {
    const std::vector<int> outputs(k_.outputs.begin(), k_.outputs.end());
    const std::vector<int> last_pass = inner_nodes_under(outputs);
    std::vector<std::vector<int>> pass(k_.size());
    for (int id = 1; id < k_.size(); ++id)
      if (is_reduction(k_[id].op)) pass[id] = inner_nodes_under({k_[id].a});

    iterate(false, backward, [&] {
      for (int id = 1; id < k_.size(); ++id)
        if (!inner_[id]) value_[id] = is_reduction(k_[id].op) ? reduced(id, pass[id]) : compute(id);
      iterate(true, backward, [&] {
        for (const int id : last_pass) value_[id] = compute(id);
        store_outputs(true);
      });
      store_outputs(false);
    });
  }

 private:
  const lowered_kernel& k_;
  size_values size_;
  const std::vector<checked_buffer>& buffers_;
  std::vector<lane> value_;
  std::vector<char> inner_;  ///< Whether a node changes along the reduced loops.
  i64 counter_[max_loops]{};

  std::vector<int> inner_nodes_under(const std::vector<int>& roots) const {
    std::vector<char> under(k_.size());
    for (const int id : roots) under[id] = 1;
    std::vector<int> found;
    for (int id = k_.size() - 1; id > 0; --id)
      if (under[id] && inner_[id])
        found.push_back(id), under[k_[id].a] = under[k_[id].b] = under[k_[id].c] = 1;
    return {found.rbegin(), found.rend()};
  }

  void iterate(bool over_reduced, bool backward, const auto& body, int loop = 0) {
    while (loop < k_.loop_count && k_.loops[loop].reduced != over_reduced) ++loop;
    if (loop == k_.loop_count) return body();
    for (i64 i = 0, extent = size_(k_.loops[loop].extent); i < extent; ++i) {
      counter_[loop] = backward ? extent - 1 - i : i;
      iterate(over_reduced, backward, body, loop + 1);
    }
  }

  lane reduced(int id, const std::vector<int>& pass) {
    constexpr op steps[] = {op::add, op::multiply, op::maximum, op::minimum};
    const op combine = steps[static_cast<int>(k_[id].op) - static_cast<int>(op::reduce_sum)];
    const dtype type = k_.element(id);
    lane total = empty_reduction(k_[id].op, type);
    iterate(true, false, [&] {
      for (const int step : pass) value_[step] = compute(step);
      total = scalar_result(combine, type, type, total, value_[k_[id].a]);
    });
    return total;
  }

  lane compute(int id) const {
    const node n = k_[id];
    const dtype type = k_.element(id), from = k_.element(n.op == op::where ? n.b : n.a);
    const lane a = value_[n.a], b = value_[n.b], c = value_[n.c];
    if (n.op == op::loop) return counter_[n.value];
    if (n.op == op::lookup || n.op == op::store) return a;
    if (n.op == op::load) return n.b && b == 0 ? 0 : buffers_.at(n.value).load(type, a);
    if (n.op == op::constant)
      return type == dtype::index ? size_(n.value) : scalar_result(op::cast, type, type, n.value);
    // Most nodes are these, and they need no rounding. A planted bug can make them wrap.
    if (type == dtype::index && n.op == op::add) return lane(u64(a) + u64(b));
    if (type == dtype::index && n.op == op::multiply) return lane(u64(a) * u64(b));
    // Rounded twice, so that fusing changes no bit of a result.
    if (n.op == op::multiply_add)
      return scalar_result(op::add, type, type, scalar_result(op::multiply, type, type, a, b), c);
    return scalar_result(n.op, type, from, a, b, c);
  }

  void store_outputs(bool inner) const {
    for (const int id : k_.outputs)
      if (const node n = k_[id]; (inner_[id] != 0) == inner)
        buffers_.at(n.value).store(k_.element(id), value_[n.b], value_[id]);
  }
};

}  // namespace support
