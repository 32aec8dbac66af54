// A frozen Llama of LAYERS layers with a KV cache. Fed in two pieces, it must give the same logits.
#include <ingot/ingot.hpp>
using namespace ingot;

#ifndef LAYERS
#define LAYERS 30
#endif

constexpr int vocabulary = 100, context = 32, heads = 4, head_width = 16,
              width = heads * head_width;
constexpr auto tokens = dim<"tokens", context>;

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

struct llama {
  using cache = std::array<layer_cache, LAYERS>;
  nn::embedding<vocabulary, width> embed;
  nn::embedding<context, head_width / 2> angles;
  std::array<block, LAYERS> blocks;
  nn::rms_norm<width> norm;

  constexpr auto operator()(cache& past, const auto& ids, const auto& position) const {
    auto x = let(embed(ids));
    const auto turn = angles(arange_like<0>(ids) + position);
    for (int i = 0; i < LAYERS; ++i) x = blocks[i](past[i], x, turn, position);
    return linear(norm(select<0, -1>(x)), embed.weight);
  }
};

int main() {
  static llama model;
  static llama::cache past;
  nn::init(model, 0);
  tensor<std::int64_t, tokens> all(tokens(4)), front(tokens(3)), back(tokens(1));
  for (int i = 0; i < 4; ++i) all(i) = (i < 3 ? front(i) : back(0)) = 7 * i + 1;

  auto run = freeze(model, past, all, 0);
  run(past, front, 0);
  const tensor in_pieces = run(past, back, 3), at_once = run(past, all, 0);
  return item(max(abs(in_pieces - at_once))) < 1e-3F * item(max(abs(at_once))) ? 0 : 1;
}
