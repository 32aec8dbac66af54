// A const model cannot be loaded into.
// says: const
#include <ingot/io.hpp>

using namespace ingot;

void fill(const nn::linear<2, 2, {.bias = false}>& model) { load(model, "weights.safetensors"); }
