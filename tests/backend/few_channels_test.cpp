// Products with few channels, which run as loop nests: with the lanes along either side, at every
// edge of a tile.
#include "support/guarded.hpp"

using namespace ingot;
using namespace support;

namespace {

constexpr function with_epilogue = [](const auto& a, const auto& b, const auto& c) {
  const auto y = relu(matmul(a, b)) * c;
  return std::tuple{y, y + 1};
};

void check(auto& program, const auto& a, const auto& b, const auto& c) {
  const ref::array expected = ref::relu(ref::linear(read(a), ref::transpose(read(b)))) * read(c);
  const auto got = guarded(program, a, b, c);
  CHECK(agrees(got[0], expected, 1e-6));
  CHECK(agrees(got[1], expected + 1, 1e-6));
}

template <int Channels>
void check_along_channels() {
  const auto b = sample<tensor<float, 13, Channels>>();
  auto program = prepare(cpu{.threads = 2}, with_epilogue, tensor<float, rows, 13>(rows(1)), b,
                         tensor<float, rows, Channels>(rows(1)));
  for (const int n : {0, 1, 3, 4, 7, 8, 9, 21, 2003}) {
    INFO(n, " rows of ", Channels);
    check(program, sample<tensor<float, rows, 13>>(rows(n)), b,
          sample<tensor<float, rows, Channels>>(rows(n)));
  }
}

}  // namespace

TEST_CASE("the lanes run along the channels") {
  check_along_channels<5>(), check_along_channels<16>(), check_along_channels<29>();
}

TEST_CASE("the lanes run along the long side") {
  const auto a = sample<tensor<float, 7, 6>>();
  const auto c = sample<tensor<float, 7, 1>>();
  auto program = prepare(cpu{.threads = 2}, with_epilogue, a, tensor<float, 6, rows>(rows(1)), c);
  for (const int n : {0, 1, 7, 8, 16, 17, 32, 47, 4001}) {
    INFO(n, " columns");
    check(program, a, sample<tensor<float, 6, rows>>(rows(n)), c);
  }
}
