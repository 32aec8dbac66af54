// A kernel as the CPU runs it: code to instantiate, and parameters to pass at run time.
#pragma once

#include <ingot/backend/cpu/abi/product.hpp>
#include <ingot/backend/cpu/compile/nest_shape.hpp>
#include <ingot/schedule/dedup.hpp>

namespace ingot::detail {

struct kernel_summary {
  kernel_kind kind;
  dtype element;          ///< Of a matrix product, or of what a check reads.
  nest_listing nests[3];  ///< A product's left operand, right operand and result; otherwise one.
  i64 scratch_bytes, packed_bytes;
  i64 share_bytes;  ///< Of a call: what each thread needs for its share of the callee's kernels.
  i64 flops, bytes;
  product_method method;
  tile_shapes shapes;
  bool overflows;         ///< It is too large for its code, and has to be split.
  int borders;            ///< Where its parameters list its frames, or 0.
  int launches;           ///< 1; those of a barrier's body; or 0 for a later piece of a kernel.
  kernel_loop lane_loop;  ///< For a product, that of its columns.
};

struct cpu_kernel : kernel_summary {
  list<u64> instructions;
  parameter_list parameters;
  list<size_term> sizes;  ///< Those that follow the schedule's.
};

template <int Room>
struct kept_kernel : kernel_summary {
  kept_list<u64, Room, 2> instructions;
  kept_parameters<Room> parameters;
  kept_list<size_term, Room> sizes;

  constexpr int room() const {
    return room_for({instructions.room(), parameters.room(), sizes.room()});
  }

  static constexpr kept_kernel of(const cpu_kernel& k) {
    kept_kernel kept{k, {}, {}, {}};
    kept.instructions.keep(k.instructions), kept.parameters.keep(k.parameters),
        kept.sizes.keep(k.sizes);
    return kept;
  }
  constexpr cpu_kernel borrow() const {
    return {*this, instructions.borrow(), parameters.borrow(), sizes.borrow()};
  }
};

constexpr location location_of(const graph& g, const schedule& s, int id) {
  const node source = g[id = underlying(g, id)];
  if (source.op == op::literal) return {s.literal_buffer(), source.value};
  return {source.op == op::input ? source.value : s.places[id].buffer, 0};
}

/// The parameters of kernel `k`, given those of its original.
constexpr parameter_list parameters_of_duplicate(parameter_list parameters, const duplicates& all,
                                                 int k) {
  if (all.kernels.data[k].original != k)
    parameters.rename_buffers([&](i64 buffer) { return all.counterpart(k, buffer); });
  return parameters;
}

}  // namespace ingot::detail
