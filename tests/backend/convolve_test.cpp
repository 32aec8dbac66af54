// Chains of convolutions, whose images stay channels-last and padded between kernels.
#include "support/guarded.hpp"

using namespace ingot;
using namespace support;

namespace {

constexpr auto batch = dim<"batch">;

struct geometry {
  i64 stride = 1, padding = 0, dilation = 1;
};

/// The groups follow from the shapes.
ref::array convolved(const ref::array& x, const ref::array& w, geometry how) {
  const i64 per_group = w.sizes[1], outputs_per_group = w.sizes[0] * per_group / x.sizes[1];
  const auto windows = [&](int axis) {
    return (x.sizes[axis] + 2 * how.padding - how.dilation * (w.sizes[axis] - 1) - 1) / how.stride +
           1;
  };
  return ref::generate({x.sizes[0], w.sizes[0], windows(2), windows(3)}, [&](const ref::ints& at) {
    double total = 0;
    const double* weight = &w.values[at[1] * per_group * w.sizes[2] * w.sizes[3]];
    for (i64 c = 0; c < per_group; ++c)
      for (i64 i = 0; i < w.sizes[2]; ++i)
        for (i64 j = 0; j < w.sizes[3]; ++j, ++weight) {
          const i64 plane = at[0] * x.sizes[1] + at[1] / outputs_per_group * per_group + c;
          const i64 row = at[2] * how.stride + i * how.dilation - how.padding;
          const i64 column = at[3] * how.stride + j * how.dilation - how.padding;
          if (row >= 0 && row < x.sizes[2] && column >= 0 && column < x.sizes[3])
            total += *weight * x.values[(plane * x.sizes[2] + row) * x.sizes[3] + column];
        }
    return total;
  });
}

/// Small, so that a chain of layers keeps its values near 1.
template <class Tensor>
Tensor weights() {
  auto w = sample<Tensor>();
  for (i64 i = 0; i < w.size(); ++i) w.data()[i] /= 8;
  return w;
}

}  // namespace

TEST_CASE("a residual block is right for any image size, with frozen weights and without") {
  constexpr function block = [](const auto& x, const auto& first, const auto& second) {
    const auto h = relu(conv2d<{.padding = 1}>(x, first));
    return std::tuple{conv2d<{.padding = 1}>(h, second) + h};
  };
  using image = tensor<float, batch, 3, rows, cols>;
  const auto first = weights<tensor<float, 33, 3, 3, 3>>();
  const auto second = weights<tensor<float, 33, 33, 3, 3>>();
  auto program = prepare(block, image(batch(1), rows(2), cols(2)), frozen(first), frozen(second));
  // A large image comes first, so that a border that is not cleared holds stale values.
  for (const auto& [n, height, width] :
       {std::array{2, 13, 9}, {1, 1, 1}, {3, 7, 7}, {1, 2, 50}, {0, 3, 3}, {1, 49, 1}}) {
    INFO(n, " images of ", height, " by ", width);
    const auto x = sample<image>(batch(n), rows(height), cols(width));
    const ref::array h = ref::relu(convolved(read(x), read(first), {.padding = 1}));
    const ref::array wanted = convolved(h, read(second), {.padding = 1}) + h;
    CHECK(agrees(guarded(program, x)[0], wanted, 1e-5));
    CHECK(agrees(guarded(block, x, first, second)[0], wanted, 1e-5));
  }
}

TEST_CASE("strided, pointwise, depthwise, grouped and dilated layers follow one another") {
  struct layers {
    tensor<float, 16, 2, 5, 5> stem = weights<decltype(stem)>();
    tensor<float, 72, 16, 1, 1> widen = weights<decltype(widen)>();
    tensor<float, 72, 1, 3, 3> depthwise = weights<decltype(depthwise)>();
    tensor<float, 18, 36, 3, 3> grouped = weights<decltype(grouped)>();
    tensor<float, 3, 18, 2, 2> narrow = weights<decltype(narrow)>();
  };
  constexpr function chain = [](const auto& w, const auto& x) {
    const auto wide = relu(conv2d(conv2d<{.stride = 2, .padding = 2}>(x, w.stem), w.widen));
    const auto small = conv2d<{.stride = 2, .padding = 1, .groups = 72}>(wide, w.depthwise);
    const auto mixed = conv2d<{.padding = 2, .dilation = 2, .groups = 2}>(small, w.grouped);
    return std::tuple{conv2d(mixed, w.narrow), sum<1>(flatten<1>(mixed))};
  };
  const layers w;
  const auto x = sample<tensor<float, 3, 2, 21, 26>>();
  const ref::array wide =
      ref::relu(convolved(convolved(read(x), read(w.stem), {2, 2}), read(w.widen), {}));
  const ref::array mixed =
      convolved(convolved(wide, read(w.depthwise), {2, 1}), read(w.grouped), {1, 2, 2});

  auto program = prepare(chain, frozen(w), x);
  for (const auto& got : {guarded(program, x), guarded(chain, w, x)}) {
    CHECK(agrees(got[0], convolved(mixed, read(w.narrow), {}), 1e-5));
    CHECK(agrees(got[1], ref::sum(ref::reshape(mixed, {3, 18 * 6 * 7}), 1), 1e-5));
  }
}

TEST_CASE_TEMPLATE("a depthwise layer is right for any number of channels past a vector's", T,
                   float, double) {
  constexpr function f = [](const auto& x, const auto& w) {
    return std::tuple{relu(sum<1>(x * w))};
  };
  for (const int channels : {1, 8, 15, 17, 33, 64, 100, 257}) {
    INFO(channels, " channels");
    const auto x = sample<tensor<T, rows, 9, cols>>(rows(53), cols(channels));
    const auto w = sample<tensor<T, 9, cols>>(cols(channels));
    CHECK(agrees(guarded(f, x, w)[0], ref::relu(ref::sum(read(x) * read(w), 1))));
  }
}

TEST_CASE("the gradients of two layers are the transposes of what they compute") {
  constexpr function slopes = [](const auto& x, const auto& first, const auto& second,
                                 const auto& seed) {
    const auto y = conv2d<{.stride = 2, .padding = 1}>(conv2d<{.padding = 1}>(x, first), second);
    return grad(sum(y * seed), x, first, second);
  };
  const auto x = sample<tensor<float, 2, 9, 8, 7>>();
  const auto first = weights<tensor<float, 12, 9, 3, 3>>();
  const auto second = weights<tensor<float, 17, 12, 3, 3>>();
  const auto seed = sample<tensor<float, 2, 17, 4, 4>>();
  const auto got = guarded(slopes, x, first, second, seed);

  // The result is linear in each argument, so its slope in any direction is its value there.
  for (std::size_t which = 0; which < 3; ++which) {
    std::array arguments{read(x), read(first), read(second)};
    for (double& value : arguments.at(which).values) value = draw(9) - 4;
    const ref::array y =
        convolved(convolved(arguments[0], arguments[1], {1, 1}), arguments[2], {2, 1});
    CHECK(agrees(ref::sum(got.at(which) * arguments.at(which)), ref::sum(y * read(seed)), 1e-4));
  }
}
