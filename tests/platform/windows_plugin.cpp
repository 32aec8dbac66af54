// A DLL that uses ingot in each way that leaves something behind, for windows_host.cpp.
#include <ingot/ingot.hpp>

#include <windows.h>

using namespace ingot;

namespace {

using square = tensor<float, 200, 200>;
using product = program<square(const square&)>;
constexpr function cubed = [](const auto& x) { return matmul(matmul(x, x), x); };

product with_threads() { return prepare(cpu{.threads = 3}, cubed, square()); }

float corner_of(auto& f, float each) {
  square x;
  x = each;
  return f(x)(199, 199);
}

}  // namespace

// Each returns 40,000 times the cube of its argument.
extern "C" {

/// The thread keeps its workspace.
[[gnu::dllexport]] float unprepared(float each) { return corner_of(cubed, each); }

[[gnu::dllexport]] float with_local_threads(float each) {
  product local = with_threads();
  return corner_of(local, each);
}

[[gnu::dllexport]] float with_static_threads(float each) {
  static product kept = with_threads();
  return corner_of(kept, each);
}

#ifndef __clang__
/// Moves a vector as g++ would to a stack that is not aligned for it.
[[gnu::dllexport]] float through_unaligned_memory(float each) {
  alignas(64) float memory[20] = {};
  memory[4] = 40'000 * each * each * each;
  __asm__("vmovaps 16(%0), %%ymm0\n\tvmovdqa %%ymm0, 48(%0)\n\tvzeroupper"
          :
          : "r"(memory)
          : "xmm0", "memory");
  return memory[12];
}
#endif
}
