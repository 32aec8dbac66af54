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

/// An unpadded layer, straight on the caller's channels-last images, so that the sums are exact.
constexpr function on_pixels = [](const auto& x, const auto& w) {
  return std::tuple{permute<0, 2, 3, 1>(conv2d(permute<0, 3, 1, 2>(x), w))};
};

template <int Channels>
using pixels = tensor<float, batch, rows, cols, Channels>;

/// What `on_pixels` should give.
ref::array convolved_pixels(const ref::array& x, const ref::array& w) {
  return ref::permute(convolved(ref::permute(x, {0, 3, 1, 2}), w, {}), {0, 2, 3, 1});
}

/// The result is linear in each argument, so its slope in any direction is its value there.
void check_slopes(const auto& slopes, std::vector<ref::array> arguments, const ref::array& seed,
                  const auto& forward) {
  for (std::size_t which = 0; which < arguments.size(); ++which) {
    INFO("argument ", which);
    const ref::array before = arguments[which];
    for (double& value : arguments[which].values) value = draw(9) - 4;
    CHECK(agrees(ref::sum(slopes.at(which) * arguments[which]), ref::sum(forward(arguments) * seed),
                 1e-4));
    arguments[which] = before;
  }
}

template <int Padding, int Dilation, int Groups, class Weight>
void check_layer_slopes() {
  INFO("padding ", Padding, ", dilation ", Dilation, ", groups ", Groups);
  static constexpr auto layer = [](const auto& x, const auto& w) {
    return conv2d<{.padding = Padding, .dilation = Dilation, .groups = Groups}>(x, w);
  };
  constexpr function slope = [](const auto& x, const auto& w, const auto& seed) {
    return std::tuple{grad(sum(layer(x, w) * seed), x)};
  };
  const auto x = sample<tensor<float, batch, 18, 9, 10>>(batch(3));
  const auto w = weights<Weight>();
  const auto seed = sample<decltype(let(layer(x, w)))>(batch(3));
  check_slopes(guarded(slope, x, w, seed), {read(x)}, read(seed), [&](const auto& arguments) {
    return convolved(arguments[0], read(w), {1, Padding, Dilation});
  });
}

ref::array in_groups(const ref::array& x, i64 groups) {
  return ref::reshape(x, {x.sizes[0], groups, x.sizes[1] / groups * x.sizes[2] * x.sizes[3]});
}

ref::array group_norm(const ref::array& x, i64 groups) {
  return ref::reshape(ref::layer_norm(in_groups(x, groups), 2), x.sizes);
}

/// The sums in a program's graph, as the CPU runs it.
int sums_in(const auto& program) {
  const std::string text = explain(program);
  int sums = 0;
  for (auto at = text.find("as rewritten"); (at = text.find("= reduce_sum", at + 1)) < text.size();)
    ++sums;
  return sums;
}

}  // namespace

TEST_CASE("a frozen 3x3 layer is exact at every edge of a tile, a block and a group of channels") {
  const auto check = []<int In>(const auto& w, const pixels<In>& x) {
    INFO(x.size(0), " images of ", x.size(1), " by ", x.size(2), ", ", In, " channels");
    auto program = prepare(on_pixels, x, frozen(w));
    CHECK(agrees(guarded(program, x)[0], convolved_pixels(read(x), read(w))));
  };
  const auto few = sample<tensor<float, 83, 19, 3, 3>>();
  for (const auto& [n, height, width] :
       {std::array{1, 3, 3}, {0, 5, 5}, {2, 4, 4}, {3, 13, 14}, {1, 4, 125}, {1, 126, 3}})
    check.operator()<19>(few, sample<pixels<19>>(batch(n), rows(height), cols(width)));
  check.operator()<19>(sample<tensor<float, 27, 19, 3, 3>>(),
                       sample<pixels<19>>(batch(1), rows(9), cols(8)));
  check.operator()<260>(sample<tensor<float, 16, 260, 3, 3>>(),
                        sample<pixels<260>>(batch(1), rows(6), cols(7)));
}

TEST_CASE("a frozen 3x3 layer gives what a direct sum does where something is not finite") {
  auto w = sample<tensor<float, 83, 19, 3, 3>>();
  for (i64 i = 0; i < w.size(); ++i) w.data()[i] = std::abs(w.data()[i]) + 1;
  auto x = sample<pixels<19>>(batch(2), rows(13), cols(14));
  x(0, 5, 6, 3) = std::numeric_limits<float>::infinity();
  x(1, 12, 13, 18) = std::numeric_limits<float>::quiet_NaN();
  auto program = prepare(on_pixels, x, frozen(w));
  CHECK(agrees(guarded(program, x)[0], convolved_pixels(read(x), read(w))));

  w(70, 2, 1, 1) = -std::numeric_limits<float>::infinity();
  program = prepare(on_pixels, x, frozen(w));
  CHECK(agrees(guarded(program, x)[0], convolved_pixels(read(x), read(w))));
}

TEST_CASE("a frozen 3x3 layer rounds about as little as a direct sum") {
  auto w = sample<tensor<float, 83, 19, 3, 3>>();
  auto x = sample<pixels<19>>(batch(1), rows(30), cols(30));
  for (i64 i = 0; i < w.size(); ++i) w.data()[i] = static_cast<float>(draw(30'001) - 15'000) / 7e3F;
  for (i64 i = 0; i < x.size(); ++i) x.data()[i] = static_cast<float>(draw(30'001)) / 3e3F;
  auto program = prepare(on_pixels, x, frozen(w));
  const ref::array image = read(x), got = guarded(program, x)[0];
  const ref::array error = ref::map(got - convolved_pixels(image, read(w)), std::fabs);
  const ref::array terms = convolved_pixels(image, ref::map(read(w), std::fabs));
  CHECK(ref::max(ref::flat(error / terms), 0).values[0] < 4 * 0x1p-24);
  CHECK(got.values != guarded(on_pixels, x, w)[0].values);  // Or both took the direct way.
}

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
  check_slopes(guarded(slopes, x, first, second, seed), {read(x), read(first), read(second)},
               read(seed), [](const auto& arguments) {
                 return convolved(convolved(arguments[0], arguments[1], {1, 1}), arguments[2],
                                  {2, 1});
               });
}

TEST_CASE("the gradient by an image is right for any padding, dilation and groups") {
  check_layer_slopes<0, 1, 1, tensor<float, 5, 18, 2, 3>>();
  check_layer_slopes<3, 1, 1, tensor<float, 5, 18, 3, 3>>();
  check_layer_slopes<1, 2, 2, tensor<float, 6, 9, 3, 3>>();
  check_layer_slopes<2, 1, 18, tensor<float, 18, 1, 5, 5>>();
}

TEST_CASE("the gradient by an image stores nothing for each tap") {
  constexpr function slope = [](const auto& x, const auto& w, const auto& seed) {
    return grad(sum(conv2d<{.padding = 1}>(x, w) * seed), x);
  };
  const tensor<float, 8, 16, 32, 32> x;
  const auto program = prepare(slope, x, tensor<float, 16, 16, 3, 3>(), x);
  CHECK(program.stats().workspace_bytes < 2 * x.size() * i64{sizeof(float)});
}

TEST_CASE("ten times the batch takes at most eleven times the workspace") {
  constexpr function slopes = [](const auto& x, const auto& w) {
    return grad(sum(max_pool2d<{.kernel = 2}>(conv2d<{.padding = 1}>(x, w))), x, w);
  };
  const auto workspace = [&](int images) {
    const tensor<float, batch, 16, 28, 28> x(batch(images));
    return prepare(slopes, x, tensor<float, 32, 16, 3, 3>()).stats().workspace_bytes;
  };
  CHECK(workspace(80) <= 11 * workspace(8));
}

TEST_CASE("group norms between convolutions are right for any size and magnitude") {
  constexpr function block = [](const auto& x, const auto& first, const auto& second) {
    const auto normalised = [](const auto& groups) {
      return reshape<batch, 20, -1, 7>(layer_norm(groups));
    };
    const auto h = normalised(reshape<batch, 4, -1>(conv2d<{.padding = 1}>(x, first)));
    return std::tuple{normalised(reshape<batch, 1, -1>(conv2d(relu(h), second)))};
  };
  using image = tensor<float, batch, 3, rows, 7>;
  const auto first = weights<tensor<float, 20, 3, 3, 3>>();
  const auto second = weights<tensor<float, 20, 20, 1, 1>>();
  auto program = prepare(block, image(batch(1), rows(2)), frozen(first), frozen(second));
  CHECK(sums_in(program) == 2 * (1 + 4 * 2));  // Each of a norm's four sums takes two steps.
  const auto check = [&](const image& x) {
    const ref::array h = group_norm(convolved(read(x), read(first), {.padding = 1}), 4);
    return agrees(guarded(program, x)[0], group_norm(convolved(ref::relu(h), read(second), {}), 1),
                  1e-5);
  };
  for (const auto& [n, height] : {std::array{2, 90}, {1, 1}, {7, 3}})
    CHECK(check(sample<image>(batch(n), rows(height))));

  auto x = sample<image>(batch(3), rows(5));
  for (i64 i = 0; i < x.size() / 3; ++i) x.data()[i] *= 0x1p100F;
  x(2, 1, 4, 6) = std::numeric_limits<float>::quiet_NaN();
  CHECK(check(x));
}

TEST_CASE("rows of groups of channels meet other tensors, and reach the caller in their order") {
  constexpr function rows_of = [](const auto& x, const auto& w, const auto& gain) {
    const auto image = conv2d(x, w);
    const auto groups = reshape<2, 3, -1>(image) * gain;
    const auto split = reshape<2, 6, 3, 4, 5>(image);
    return std::tuple{groups - max<-1>(groups, keepdim), sum<0>(groups), sum<1, 2>(groups),
                      split - min<2, 3, 4>(split, keepdim)};
  };
  const auto x = sample<tensor<float, 2, 4, 5, 6>>();
  const auto w = sample<tensor<float, 18, 4, 2, 2>>();
  const auto gain = sample<tensor<float, 120>>();
  const auto got = guarded(rows_of, x, w, gain);
  const ref::array image = convolved(read(x), read(w), {});
  const ref::array groups = in_groups(image, 3) * read(gain), split = in_groups(image, 6);
  CHECK(agrees(got[0], groups - ref::max(groups, 2, true), 1e-5));
  CHECK(agrees(got[1], ref::sum(groups, 0), 1e-5));
  CHECK(agrees(got[2], ref::sum(ref::sum(groups, 2), 1), 1e-4));
  CHECK(agrees(got[3], ref::reshape(split + ref::max(split * -1, 2, true), {2, 6, 3, 4, 5})));
}

TEST_CASE("the gradient through a group norm after a convolution is its slope") {
  constexpr function slope = [](const auto& x, const auto& w, const auto& seed) {
    const auto y = reshape<2, 12, 4, 5>(layer_norm(reshape<6, -1>(conv2d(x, w))));
    return std::tuple{grad(sum(y * seed), w)};
  };
  const auto x = sample<tensor<float, 2, 3, 6, 7>>();
  const auto w = sample<tensor<float, 12, 3, 3, 3>>();
  const auto seed = sample<tensor<float, 2, 12, 4, 5>>();
  const ref::array direction = read(sample<tensor<float, 12, 3, 3, 3>>());
  const auto loss = [&](double step) {
    return ref::sum(group_norm(convolved(read(x), read(w) + direction * step, {}), 3) * read(seed));
  };
  CHECK(agrees(ref::sum(guarded(slope, x, w, seed)[0] * direction),
               (loss(1e-6) - loss(-1e-6)) / 2e-6, 1e-4));
}

TEST_CASE("a result is stored in its order after a reshape that cuts across its kernel's axes") {
  constexpr function regrouped = [](const auto& x, const auto& w, const auto& gain,
                                    const auto& next) {
    return std::tuple{
        reshape<2, 3, -1>(conv2d<{.groups = 2}>(x, w)) * gain,
        conv2d<{.padding = 1}>(reshape<2, 18, 5, 4>(conv2d<{.groups = 2}>(-x, w)), next)};
  };
  const auto x = sample<tensor<float, 2, 4, 5, 6>>();
  const auto w = sample<tensor<float, 18, 2, 2, 2>>();
  const auto gain = sample<tensor<float, 120>>();
  const auto next = weights<tensor<float, 4, 18, 3, 3>>();
  const auto got = guarded(regrouped, x, w, gain, next);
  const ref::array image = convolved(read(x), read(w), {});
  CHECK(agrees(got[0], in_groups(image, 3) * read(gain), 1e-5));
  CHECK(agrees(got[1],
               convolved(ref::reshape(image * -1, {2, 18, 5, 4}), read(next), {.padding = 1}),
               1e-5));
}
