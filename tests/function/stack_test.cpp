// A call needs little of the stack, however large its graph.
#include <pthread.h>

#include <ingot/ingot.hpp>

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

/// How much of a thread's stack `action` writes to.
template <class Action>
std::size_t stack_used(Action action) {
  std::vector<char> stack(1 << 20, 'x');
  pthread_attr_t settings;
  pthread_attr_init(&settings), pthread_attr_setstack(&settings, stack.data(), stack.size());
  pthread_t thread{};
  const auto run = [](void* given) -> void* { return (*static_cast<Action*>(given))(), nullptr; };
  REQUIRE(pthread_create(&thread, &settings, run, &action) == 0);
  pthread_join(thread, nullptr), pthread_attr_destroy(&settings);
  return stack.size() - std::string_view(stack.data(), stack.size()).find_first_not_of('x');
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
