// Recognises the epilogue that most layers have, which a microkernel applies in its registers.
// It saves 8% of MobileNetV2.
//
// There is only one such form, so that a microkernel is compiled once for each instruction set, and
// not for each product. A batch norm's scale stays here: a multiply-add costs what the bias's add
// would, and the weights are neither copied nor rounded.
#pragma once

#include <ingot/backend/cpu/compile/easy_cases.hpp>
#include <ingot/backend/cpu/compile/product_loops.hpp>

namespace ingot::detail {

/// min(max(sum * scale + shift, low), high) in float, of which any step may be missing. The scale
/// and the shift are rows in memory, and the result is stored with its columns side by side.
struct simple_epilogue {
  bool found = false;
  int scale = 0, shift = 0;                           ///< Loads, or 0.
  std::uint32_t low = 0xff800000, high = 0x7f800000;  ///< The bits of floats: infinite if missing.

  constexpr simple_epilogue(const strided_kernel& k, const product_loops& loops) {
    const int store = k.g.outputs[0];
    if (k.g.outputs.size != 1 || k.g.element(loops.sum) != dtype::float32 ||
        k.facts[store].offset || k.streams[k.facts[store].stream].stride[loops.columns()] != 1)
      return;
    int id = k.g[store].a;
    const auto peel = [&](op code, std::uint32_t& bound) {
      if (k.g[id].op != code || !is_plain_number(k.g, k.g[id].b)) return;
      bound =
          std::bit_cast<std::uint32_t>(convert<float>(std::bit_cast<double>(k.g[k.g[id].b].value)));
      id = k.g[id].a;
    };
    peel(op::minimum, high);
    if (k.g[id].op == op::relu) low = 0, id = k.g[id].a;
    else peel(op::maximum, low);

    const node n = k.g[id];
    const int other = n.a == loops.sum ? n.b : n.b == loops.sum ? n.a : 0;
    if (other && n.op == op::add) shift = other;
    else if (other && n.op == op::multiply_add) scale = other, shift = n.c;
    else if (id != loops.sum) return;

    for (const int row : {scale, shift}) {
      if (!row) continue;
      if (!k.is_plain_load(row)) return;
      const i64* const stride = k.streams[k.facts[row].stream].stride;
      for (int i = loops.first_row; i < loops.first_depth; ++i)
        if (stride[loops.order[i]] != i64{loops.order[i] == loops.columns()}) return;
    }
    found = true;
  }
};

}  // namespace ingot::detail
