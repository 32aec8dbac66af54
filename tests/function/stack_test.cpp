// A call needs little of the stack, however large its graph.
#include <pthread.h>

#include <ingot/ingot.hpp>

#include "support/compare.hpp"

using namespace ingot;
using namespace support;

namespace {

constexpr auto n = dim<"n">;

/// Each layer is a kernel, with a plan of its own.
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

TEST_CASE("a call that was not prepared keeps a large plan off the stack, in a barrier too") {
  constexpr function inlined{layers};
  constexpr function outer = [](const auto& w, const auto& x) { return barrier(w, x); };
  constexpr function one_layer = [](const auto& w, const auto& x) { return matmul(x, w); };
  const tensor<float, 3, 3> rotation{{0, 1, 0}, {0, 0, 1}, {1, 0, 0}};
  const auto x = sample<tensor<float, n, 3>>(n(5));
  tensor<float, n, 3> y;
  const std::size_t allowed = 8192 + stack_used([&] { y = one_layer(rotation, x); });
  CHECK(stack_used([&] { y = inlined(rotation, x); }) < allowed);
  CHECK(agrees(y, read(x)));
  y = 0;
  CHECK(stack_used([&] { y = outer(rotation, x); }) < allowed);
  CHECK(agrees(y, read(x)));
}
