// The cases in which an image's zero border, or a pixel's spare lanes, must not stand in for a
// mask.
#include "opencl/support.hpp"

using namespace ingot;
using namespace support;

namespace {

/// Checks `f` with each storage, on the tensor and on an image of it.
template <i64... Sizes>
void gives(std::initializer_list<double> expected, const auto& f,
           const tensor<float, detail::extent(Sizes)...>& x, const auto&... rest) {
  for (const storage kind : storages) {
    CAPTURE(kind);
    CHECK(holds(prepare(opencl{.storage = kind}, f, x, rest...)(x, rest...), expected));
  }
  const image<float, Sizes...> pixels(x);
  auto on_image = prepare(f, pixels, rest...);
  CHECK(holds(on_image(pixels, rest...), expected));
  CHECK(on_image.stats().image_reads > 0);
}

template <int W, int C>
tensor<float, 1, C, 1, W> counting_channels_last() {
  return permute<0, 3, 1, 2>(reshape<1, 1, W, C>(arange<float, W * C>() + 1));
}

}  // namespace

TEST_CASE("a pixel that was cropped away is still in the image") {
  constexpr function f = [](const auto& x) {
    return sum<0, 1, 2>(pad<3, 0, 1>(slice<3, 0, 8>(x)));
  };
  gives<1, 4, 1, 16>({10, 26, 42, 58, 74, 90, 106, 122, 0}, f, counting_channels_last<16, 4>());
}

TEST_CASE("the end of a reshaped row is the start of the next") {
  constexpr function f = [](const auto& x) {
    return sum<2>(pad<1, 0, 1>(reshape<2, 8, 4>(permute<0, 2, 3, 1>(x))));
  };
  gives<1, 4, 1, 16>(
      {10, 26, 42, 58, 74, 90, 106, 122, 0, 138, 154, 170, 186, 202, 218, 234, 250, 0}, f,
      counting_channels_last<16, 4>());
}

TEST_CASE("padded channels are not those of the next column") {
  constexpr function f = [](const auto& x) {
    return flatten(permute<0, 2, 3, 1>(pad<1, 0, 4>(x)));
  };
  gives<1, 8, 1, 2>({1, 2, 3, 4, 5, 6, 7, 8, 0, 0, 0, 0, 9, 10, 11, 12, 13, 14, 15, 16, 0, 0, 0, 0},
                    f, counting_channels_last<2, 8>());
}

TEST_CASE("the fourth lane of three channels is not summed") {
  constexpr function f = [](const auto& x) { return flatten(sum<1>(exp(x))); };
  gives<1, 3, 1, 1>({3}, f, tensor<float, 1, 3, 1, 1>());
}

TEST_CASE("an infinite weight times the border is NaN") {
  constexpr function f = [](const auto& x, const auto& w) { return flatten(blur(x, w)); };
  tensor<float, 1, 1, 3, 3> w = ones<float, 1, 1, 3, 3>();
  w(0, 0, 0, 0) = INFINITY;
  gives<1, 1, 2, 2>({qnan, qnan, qnan, inf}, f, tensor(ones<float, 1, 1, 2, 2>()), w);
}

TEST_CASE("a max pool's padding is not zero") {
  constexpr function f = [](const auto& x) {
    return flatten(max_pool2d<{.kernel = 3, .stride = 1, .padding = 1}>(x));
  };
  gives<1, 1, 2, 2>({-1, -1, -1, -1}, f, tensor(reshape<1, 1, 2, 2>(-1 - arange<float, 4>())));
}
