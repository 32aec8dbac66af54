// GPT-2 small with a KV cache, with the field names of Hugging Face's checkpoint.
#pragma once

#include <ingot/ingot.hpp>

namespace models {

using namespace ingot;

struct gpt2 {
  static constexpr int vocabulary = 50257, context = 1024, layers = 12, heads = 12, width = 768;
  static constexpr auto tokens = dim<"tokens", context>;

  struct layer_cache {
    tensor<float, heads, context, width / heads> keys, values;
  };
  using cache = std::array<layer_cache, layers>;

  /// The checkpoint keeps these weights as [In, Out], the transpose of nn::linear's.
  template <int In, int Out>
  struct projection {
    tensor<float, In, Out> weight;
    tensor<float, Out> bias;
    constexpr auto operator()(const auto& x) const { return matmul(x, weight) + bias; }
  };

  struct self_attention {
    projection<width, 3 * width> c_attn;
    projection<width, width> c_proj;

    constexpr auto operator()(layer_cache& past, const auto& x, const auto& position) const {
      const auto by_head = transpose<0, 1>(reshape<-1, 3 * heads, width / heads>(c_attn(x)));
      const auto [q, k, v] = chunk<3>(by_head);
      past.keys = update<1>(past.keys, position, k);  // in place
      past.values = update<1>(past.values, position, v);
      const auto y = attention<{.causal = true}>(q, past.keys, past.values, query_offset(position));
      return c_proj(flatten<1>(transpose<0, 1>(y)));
    }
  };

  struct feed_forward {
    projection<width, 4 * width> c_fc;
    projection<4 * width, width> c_proj;
    constexpr auto operator()(const auto& x) const { return c_proj(gelu_tanh(c_fc(x))); }
  };

  struct block {
    nn::layer_norm<width> ln_1;
    self_attention attn;
    nn::layer_norm<width> ln_2;
    feed_forward mlp;
  };

  nn::embedding<vocabulary, width> wte;
  nn::embedding<context, width> wpe;
  std::array<block, layers> h;
  nn::layer_norm<width> ln_f;

  /// Adds tokens to the cache from `position` on, and gives the logits of the one after them.
  constexpr auto operator()(cache& past, const auto& ids, const auto& position) const {
    auto x = let(wte(ids) + wpe(arange_like<0>(ids) + position));
    for (int i = 0; i < layers; ++i) {
      x = x + h[i].attn(past[i], h[i].ln_1(x), position);
      x = x + h[i].mlp(h[i].ln_2(x));
    }
    return linear(ln_f(select<0, -1>(x)), wte.weight);
  }
};

}  // namespace models
