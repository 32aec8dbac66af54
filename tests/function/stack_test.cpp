// A call needs little of the stack, however large its graph.
#include <ingot/ingot.hpp>
#include <thread>

#include "support/compare.hpp"

using namespace ingot;
using namespace support;

namespace {

constexpr auto n = dim<"n">;

/// Each wide layer is a kernel, with a plan of its own. Narrow ones fuse into a few long kernels.
constexpr auto layers = [](const auto& w, const auto& x) {
  auto h = let(x);
  for (int i = 0; i < 120; ++i) h = matmul(h, w);
  return h;
};
constexpr function barrier{layers, precompile};

/// Marks the stack below its caller, and returns how deep the marks were overwritten since.
[[gnu::noinline, gnu::no_sanitize_address]] std::size_t mark_stack() {
  constexpr std::size_t size = 1 << 18;
  char below[size];
  volatile char* bytes = below;
  __asm__ volatile("" : "+r"(bytes) : : "memory");
  std::size_t untouched = 0;
  while (untouched < size && bytes[untouched] == 'x') ++untouched;
  for (std::size_t i = 0; i < size; ++i) bytes[i] = 'x';
  return size - untouched;
}

/// How much of a new thread's stack `action` writes to.
std::size_t stack_used(const auto& action) {
  void (*volatile run)(decltype(action)) = [](decltype(action) given) { given(); };
  std::size_t used = 0;
  std::thread([&] { mark_stack(), run(action), used = mark_stack(); }).join();
  REQUIRE((used > 0 && used < 1 << 17));
  return used;
}

}  // namespace

TEST_CASE_TEMPLATE(
    "a call that was not prepared keeps a large plan off the stack, in a barrier too", Width,
    std::integral_constant<int, 3>, std::integral_constant<int, 20>) {
  constexpr int width = Width::value;
  constexpr function inlined{layers};
  constexpr function outer = [](const auto& w, const auto& x) { return barrier(w, x); };
  constexpr function one_layer = [](const auto& w, const auto& x) { return matmul(x, w); };
  tensor<float, width, width> rotation;
  for (int i = 0; i < width; ++i) rotation(i, (i + 1) % width) = 1;
  const auto x = sample<tensor<float, n, width>>(n(5));
  tensor<float, n, width> y;
  const std::size_t allowed = 8192 + stack_used([&] { y = one_layer(rotation, x); });
  CHECK(stack_used([&] { y = inlined(rotation, x); }) < allowed);
  CHECK(agrees(y, read(x)));
  y = 0;
  CHECK(stack_used([&] { y = outer(rotation, x); }) < allowed);
  CHECK(agrees(y, read(x)));
}
