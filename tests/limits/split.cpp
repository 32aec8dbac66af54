// A statement whose one kernel would have too many values is split, and still gives the right ones.
#include <doctest/doctest.h>

#include <ingot/ingot.hpp>
#include <numeric>
#include <vector>

using namespace ingot;

namespace {

constexpr int shuffles = 45, count = 2 * 3 * 5 * 7 * 4;

constexpr function shuffled = [](const auto& start) {
  auto x = let(start);
  for (int i = 0; i < shuffles; ++i) x = reshape<2, 3, 5, 7, 4>(permute<4, 2, 0, 3, 1>(x));
  return x;
};

std::vector<float> shuffled_once(const std::vector<float>& x) {
  std::vector<float> y;
  for (int e = 0; e < 4; ++e)
    for (int c = 0; c < 5; ++c)
      for (int a = 0; a < 2; ++a)
        for (int d = 0; d < 7; ++d)
          for (int b = 0; b < 3; ++b) y.push_back(x[(((a * 3 + b) * 5 + c) * 7 + d) * 4 + e]);
  return y;
}

}  // namespace

TEST_CASE("a long chain of shuffles is split, and explain shows the kernels that run") {
  tensor<float, 2, 3, 5, 7, 4> x;
  std::iota(x.data(), x.data() + count, 0.F);
  std::vector<float> expected(x.data(), x.data() + count);
  for (int i = 0; i < shuffles; ++i) expected = shuffled_once(expected);

  auto program = prepare(shuffled, x);
  const tensor got = program(x);
  CHECK(std::vector(got.data(), got.data() + count) == expected);

  const std::string drawn = to_dot(program);
  const auto has_kernel = [&](std::int64_t k) {
    return drawn.find("cluster_f0_" + std::to_string(k)) != std::string::npos;
  };
  CHECK(program.stats().kernels > 1);
  CHECK(has_kernel(program.stats().kernels - 1));
  CHECK_FALSE(has_kernel(program.stats().kernels));
}
