// A Llama with a KV cache. Its layers are so small that any cost of a call shows.
#pragma once

#include <ingot/ingot.hpp>

namespace small_llama {

using namespace ingot;

inline constexpr int vocabulary = 100, context = 32, heads = 4, head_width = 16,
                     width = heads * head_width;
inline constexpr auto tokens = dim<"tokens", context>;

struct layer_cache {
  tensor<float, heads, context, head_width> keys, values;
};

struct block {
  nn::rms_norm<width> norm1, norm2;
  nn::linear<width, width> query, key, value, out;
  nn::linear<width, 2 * width> gate, up;
  nn::linear<2 * width, width> down;

  constexpr auto operator()(layer_cache& past, const auto& x, const auto& angles,
                            const auto& position) const {
    const auto by_head = [](const auto& y) {
      return transpose<0, 1>(reshape<-1, heads, head_width>(y));
    };
    const auto rotated = [&](const auto& y) {
      const auto [low, high] = chunk<2, -1>(by_head(y));
      return concat<-1>(low * cos(angles) - high * sin(angles),
                        high * cos(angles) + low * sin(angles));
    };
    const auto n = norm1(x);
    past.keys = update<1>(past.keys, position, rotated(key(n)));
    past.values = update<1>(past.values, position, by_head(value(n)));
    const auto mixed = attention<{.causal = true}>(rotated(query(n)), past.keys, past.values,
                                                   query_offset(position));
    const auto h = x + out(flatten<1>(transpose<0, 1>(mixed)));
    return h + down(silu(gate(norm2(h))) * up(norm2(h)));
  }
};

inline constexpr function precompiled{
    [](const block& own, auto&... arguments) { return own(arguments...); }, precompile};

/// With `Barriers`, the block is compiled once and called for each layer.
template <int Layers, bool Barriers>
struct llama {
  using cache = std::array<layer_cache, Layers>;
  nn::embedding<vocabulary, width> embed;
  nn::embedding<context, head_width / 2> angles;
  std::array<block, Layers> blocks;
  nn::rms_norm<width> norm;

  constexpr auto operator()(cache& past, const auto& ids, const auto& position) const {
    auto x = let(embed(ids));
    const auto turn = angles(arange_like<0>(ids) + position);
    for (int i = 0; i < Layers; ++i)
      if constexpr (Barriers) x = precompiled(blocks[i], past[i], x, turn, position);
      else x = blocks[i](past[i], x, turn, position);
    return linear(norm(select<0, -1>(x)), embed.weight);
  }
};

}  // namespace small_llama
