// A frozen Llama of LAYERS layers with a KV cache. Fed in two pieces, it must give the same logits.
#include "llama.hpp"
using namespace small_llama;

#ifndef LAYERS
#define LAYERS 30
#endif
#ifndef BARRIERS
#define BARRIERS false
#endif

int main() {
  static llama<LAYERS, BARRIERS> model;
  static decltype(model)::cache past;
  nn::init(model, 0);
  tensor<std::int64_t, tokens> all(tokens(4)), front(tokens(3)), back(tokens(1));
  for (int i = 0; i < 4; ++i) all(i) = (i < 3 ? front(i) : back(0)) = 7 * i + 1;

  auto run = freeze(model, past, all, 0);
  run(past, front, 0);
  const tensor in_pieces = run(past, back, 3), at_once = run(past, all, 0);
  return item(max(abs(in_pieces - at_once))) < 1e-3F * item(max(abs(at_once))) ? 0 : 1;
}
