// The training step of a transformer with LAYERS layers and Adam, which must learn one sequence.
#include <ingot/ingot.hpp>
using namespace ingot;

#ifndef LAYERS
#define LAYERS 12
#endif

constexpr int vocabulary = 100, length = 16, heads = 4, width = 64;

struct block {
  nn::layer_norm<width> norm1, norm2;
  nn::linear<width, width> query, key, value, out;
  nn::linear<width, 4 * width> up;
  nn::linear<4 * width, width> down;

  constexpr auto operator()(const auto& x) const {
    const auto by_head = [](const auto& y) {
      return transpose<0, 1>(reshape<length, heads, -1>(y));
    };
    const auto n = norm1(x);
    const auto mixed =
        attention<{.causal = true}>(by_head(query(n)), by_head(key(n)), by_head(value(n)));
    const auto h = x + out(flatten<1>(transpose<0, 1>(mixed)));
    return h + down(gelu(up(norm2(h))));
  }
};

struct transformer {
  nn::embedding<vocabulary, width> tokens;
  std::array<block, LAYERS> blocks;
  nn::layer_norm<width> norm;
  nn::linear<width, vocabulary> head;

  constexpr auto operator()(const auto& ids) const {
    auto x = let(tokens(ids));
    for (const block& each : blocks) x = each(x);
    return head(norm(x));
  }
};

constexpr function train_step = [](auto& model, auto& opt, const auto& ids, const auto& labels) {
  auto loss = cross_entropy(model(ids), labels);
  opt.step(model, loss);
  return loss;
};

int main() {
  static transformer model;
  nn::init(model, 0);
  static optim::adam<transformer> opt;
  tensor<std::int64_t, length> ids, labels;
  for (int i = 0; i < length; ++i) ids(i) = i, labels(i) = i + 1;

  auto step = prepare(train_step, model, opt, ids, labels);
  const float first = item(step(model, opt, ids, labels));
  float last = first;
  for (int i = 0; i < 30; ++i) last = item(step(model, opt, ids, labels));
  return last < first / 2 ? 0 : 1;
}
