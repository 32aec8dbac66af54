// A BERT encoder that embeds a sentence, with the field names of Hugging Face's checkpoints.
#pragma once

#include <ingot/ingot.hpp>

namespace models {

using namespace ingot;

struct bert_sizes {
  int layers, heads, width, inner_width;
  int vocabulary = 30522, context = 512;
};

template <bert_sizes Sizes>
struct bert {
  static constexpr int width = Sizes.width, heads = Sizes.heads;
  static constexpr auto tokens = dim<"tokens", Sizes.context>;
  using token_ids = view<const std::int64_t, tokens>;
  using normalisation = nn::layer_norm<width, {.eps = 1e-12}>;

  struct input_layer {
    nn::embedding<Sizes.vocabulary, width> word_embeddings;
    nn::embedding<Sizes.context, width> position_embeddings;
    nn::embedding<2, width> token_type_embeddings;
    normalisation LayerNorm;

    constexpr auto operator()(const auto& ids) const {
      const auto first_sentence = select<0, 0>(token_type_embeddings.weight);
      return LayerNorm(word_embeddings(ids) + first_sentence +
                       position_embeddings(arange_like<0>(ids)));
    }
  };

  struct self_attention {
    nn::linear<width, width> query, key, value;

    constexpr auto operator()(const auto& x) const {
      const auto by_head = [](const auto& y) {
        return transpose<0, 1>(reshape<-1, heads, width / heads>(y));
      };
      const auto y = ingot::attention(by_head(query(x)), by_head(key(x)), by_head(value(x)));
      return flatten<1>(transpose<0, 1>(y));
    }
  };

  template <int In>
  struct residual_output {
    nn::linear<In, width> dense;
    normalisation LayerNorm;
    constexpr auto operator()(const auto& y, const auto& x) const {
      return LayerNorm(dense(y) + x);
    }
  };

  struct attention_layer {
    self_attention self;
    residual_output<width> output;
  };

  struct expansion {
    nn::linear<width, Sizes.inner_width> dense;
  };

  struct block {
    attention_layer attention;
    expansion intermediate;
    residual_output<Sizes.inner_width> output;

    constexpr auto operator()(const auto& x) const {
      const auto mixed = attention.output(attention.self(x), x);
      return output(gelu(intermediate.dense(mixed)), mixed);
    }
  };

  struct blocks {
    std::array<block, Sizes.layers> layer;
  };

  input_layer embeddings;
  blocks encoder;

  /// The last layer's output for each token.
  constexpr auto hidden_states(const auto& ids) const {
    auto x = let(embeddings(ids));
    for (const block& layer : encoder.layer) x = layer(x);
    return x;
  }

  /// Their mean, scaled to a length of 1, so that the product of two is their cosine.
  constexpr auto operator()(const auto& ids) const {
    const auto pooled = mean<0>(hidden_states(ids));
    return pooled / norm(pooled);
  }
};

using minilm = bert<bert_sizes{.layers = 6, .heads = 12, .width = 384, .inner_width = 1536}>;

}  // namespace models
