// A Llama with a KV cache and a tied embedding, with the field names of Hugging Face's checkpoints.
#pragma once

#include <ingot/ingot.hpp>

namespace models {

using namespace ingot;

struct llama_sizes {
  int vocabulary, context, layers, heads, kv_heads, width, inner_width;
  int rope_theta;
};

/// `T` is the type of the weights. The activations and the cache are floats.
template <llama_sizes Sizes, class T>
struct llama {
  static constexpr int vocabulary = Sizes.vocabulary, context = Sizes.context, width = Sizes.width;
  static constexpr int kv_heads = Sizes.kv_heads, group = Sizes.heads / kv_heads;
  static constexpr int depth = width / Sizes.heads;
  static constexpr auto tokens = dim<"tokens", context>;
  using token_ids = view<const std::int64_t, tokens>;
  using one_token = view<const std::int64_t, 1>;

  template <int In, int Out>
  using projection = nn::linear<In, Out, {.bias = false}, T>;
  using normalisation = nn::rms_norm<width, {.eps = 1e-5}, T>;

  /// The axis of 1 broadcasts over the group of query heads that share these.
  struct layer_cache {
    tensor<float, kv_heads, 1, context, depth> keys, values;
  };
  using cache = std::array<layer_cache, Sizes.layers>;

  struct self_attention {
    projection<width, width> q_proj;
    projection<width, kv_heads * depth> k_proj, v_proj;
    projection<width, width> o_proj;

    /// From [tokens, features] to [kv_heads, Group, tokens, depth].
    template <int Group>
    static constexpr auto by_head(const auto& x) {
      return permute<1, 2, 0, 3>(reshape<-1, kv_heads, Group, depth>(x));
    }

    constexpr auto operator()(layer_cache& past, const auto& x, const auto& cosines,
                              const auto& sines, const auto& position) const {
      const auto rotated = [&](const auto& y) {
        const auto [low, high] = chunk<2, -1>(y);
        return concat<-1>(low * cosines - high * sines, high * cosines + low * sines);
      };
      past.keys = update<2>(past.keys, position, rotated(by_head<1>(k_proj(x))));  // in place
      past.values = update<2>(past.values, position, by_head<1>(v_proj(x)));
      const auto y = attention<{.causal = true}>(rotated(by_head<group>(q_proj(x))), past.keys,
                                                 past.values, query_offset(position));
      return o_proj(flatten<1>(permute<2, 0, 1, 3>(y)));
    }
  };

  struct feed_forward {
    projection<width, Sizes.inner_width> gate_proj, up_proj;
    projection<Sizes.inner_width, width> down_proj;
    constexpr auto operator()(const auto& x) const {
      return down_proj(silu(gate_proj(x)) * up_proj(x));
    }
  };

  struct block {
    normalisation input_layernorm;
    self_attention self_attn;
    normalisation post_attention_layernorm;
    feed_forward mlp;
  };

  /// As a barrier, one block is compiled for all the layers.
  static constexpr function run_block{
      [](const block& own, layer_cache& past, const auto& x, const auto& cosines, const auto& sines,
         const auto& position) {
        const auto y = x + own.self_attn(past, own.input_layernorm(x), cosines, sines, position);
        return y + own.mlp(own.post_attention_layernorm(y));
      },
      precompile, named<"block">};

  nn::embedding<vocabulary, width, T> embed_tokens;
  std::array<block, Sizes.layers> layers;
  normalisation norm;

  /// Adds tokens to the cache from `position` on, and gives the logits of the one after them.
  constexpr auto operator()(cache& past, const auto& ids, const auto& position) const {
    const auto frequencies = pow(float{Sizes.rope_theta}, arange<float, depth / 2>() * -2 / depth);
    const auto angles = unsqueeze<1>(arange_like<0>(ids) + position) * frequencies;
    const auto cosines = cos(angles), sines = sin(angles);
    auto x = let(cast<float>(embed_tokens(ids)));
    for (int i = 0; i < Sizes.layers; ++i)
      x = run_block(layers[i], past[i], x, cosines, sines, position);
    return linear(norm(select<0, -1>(x)), embed_tokens.weight);
  }
};

inline constexpr llama_sizes smollm2_135m{.vocabulary = 49152,
                                          .context = 1024,
                                          .layers = 30,
                                          .heads = 9,
                                          .kv_heads = 3,
                                          .width = 576,
                                          .inner_width = 1536,
                                          .rope_theta = 100000};
using smollm2 = llama<smollm2_135m, bfloat16>;

/// A program for a prompt of any length, and one for a single token.
template <class Model>
struct llama_programs {
  using logits = tensor<float, Model::vocabulary>;
  program<logits(typename Model::cache&, typename Model::token_ids, std::int64_t)> prompt;
  program<logits(typename Model::cache&, typename Model::one_token, std::int64_t)> decode;
};

inline constexpr function next_logits = [](const auto& model, auto& past, const auto& ids,
                                           const auto& position) {
  return model(past, ids, position);
};

/// The two programs share the packed weights, and the model's own are gone when this returns.
template <precision Precision, llama_sizes Sizes, class T>
auto prepare_llama(llama<Sizes, T> model, typename llama<Sizes, T>::cache& past) {
  using net = llama<Sizes, T>;
  const auto weights = frozen<Precision>(std::move(model));
  const std::int64_t id = 0, position = 0;
  return llama_programs<net>{
      prepare(next_logits, weights, past, typename net::token_ids(&id, net::tokens(1)), position),
      prepare(next_logits, weights, past, typename net::one_token(&id), position)};
}

}  // namespace models
