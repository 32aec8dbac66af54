// `image`: its pixels, its value semantics, and calls that take or give one.
#include "opencl/support.hpp"

using namespace ingot;
using namespace support;

namespace {

using picture = tensor<float, 2, 6, 3, 5>;
using weights = tensor<float, 6, 6, 3, 3>;
using pixels = image<float, 2, 6, 3, 5>;

/// Released when the test ends.
struct own_image {
  cl_mem memory;

  own_image(const own_queue& on, std::size_t width, std::size_t height,
            cl_channel_type type = CL_FLOAT, cl_mem_flags flags = CL_MEM_READ_WRITE) {
    const cl_image_format format{CL_RGBA, type};
    cl_image_desc shape{};
    shape.image_type = CL_MEM_OBJECT_IMAGE2D, shape.image_width = width,
    shape.image_height = height;
    memory = clCreateImage(on.context, flags, &format, &shape, nullptr, nullptr);
    REQUIRE(memory != nullptr);
  }
  own_image(const own_image&) = delete;
  own_image& operator=(const own_image&) = delete;
  ~own_image() { clReleaseMemObject(memory); }
};

constexpr std::size_t origin[3] = {}, whole[3] = {10, 6, 1};
using lanes = std::array<float, std::size_t{10} * 6 * 4>;

/// As the manual has it.
lanes laid_out(const picture& x, float spare) {
  lanes all;
  all.fill(spare);
  for (int n = 0; n < 2; ++n)
    for (int c = 0; c < 6; ++c)
      for (int h = 0; h < 3; ++h)
        for (int w = 0; w < 5; ++w)
          all[((h * 2 + n) * 10 + w * 2 + c / 4) * 4 + c % 4] = x(n, c, h, w);
  return all;
}

lanes lanes_of(cl_command_queue queue, cl_mem memory) {
  lanes all{};
  REQUIRE(clEnqueueReadImage(queue, memory, CL_TRUE, origin, whole, 0, 0, all.data(), 0, nullptr,
                             nullptr) == CL_SUCCESS);
  return all;
}

}  // namespace

TEST_CASE("the pixels lie as documented") {
  const auto x = sample<picture>();
  const pixels uploaded(x);
  static_assert(pixels::width == 10 && pixels::height == 6);
  CHECK(lanes_of(uploaded.queue(), uploaded.memory()) == laid_out(x, 0));
  CHECK(agrees(picture(uploaded), read(x)));
  CHECK(agrees(picture(pixels()), read(picture())));
}

TEST_CASE("a half image rounds what it stores") {
  const image<half, 1, 3, 1, 1> stored(
      tensor(reshape<1, 3, 1, 1>(tensor<float, 3>{0.5F, 2049, 1e6F})));
  CHECK(holds(tensor<float, 1, 3, 1, 1>(stored), {0.5, 2048, inf}));
}

TEST_CASE("an image is a value") {
  const auto x = sample<picture>(), y = sample<picture>();
  pixels a(x);
  pixels b = a;
  cl_mem memory = a.memory();
  a = y;
  CHECK(agrees(picture(b), read(x)));
  CHECK(agrees(picture(a), read(y)));
  a = b;
  CHECK(a.memory() == memory);
  CHECK(agrees(picture(a), read(x)));

  const pixels moved = std::move(a);
  CHECK(moved.memory() == memory);
  // NOLINTNEXTLINE(bugprone-use-after-move, clang-analyzer-cplusplus.Move)
  CHECK(fails([&] { b = a; }, {"moved from"}));
  a = y;
  CHECK(agrees(picture(a), read(y)));
}

TEST_CASE("a call with an image returns an image, and one kernel does a frozen convolution") {
  const auto x = sample<picture>();
  const auto w = sample<weights>();
  const ref::array once = convolved(read(x), read(w));
  pixels in(x);
  const std::same_as<pixels> auto direct = blur(in, w);
  CHECK(agrees(picture(direct), once));

  auto net = prepare(blur, in, frozen(w));
  CHECK(net.stats().kernels == 1);
  CHECK(net.stats().gated_reads == 0);
  CHECK(lanes_of(in.queue(), net(in).memory()) == laid_out(picture(direct), 0));

  SUBCASE("into a tensor") {
    picture out;
    net.into(out, in);
    CHECK(agrees(out, once));
  }
  SUBCASE("from a tensor") { CHECK(agrees(net(x), once)); }
  SUBCASE("into its own argument") {
    net.into(in, in);
    CHECK(agrees(picture(in), once));
  }
  SUBCASE("behind a named type") {
    program<pixels(const pixels&)> named = net;
    CHECK(agrees(picture(named(in)), once));
  }
}

TEST_CASE("the cpu backend downloads an image") {
  const auto x = sample<picture>();
  const auto w = sample<weights>();
  const pixels in(x);
  CHECK(agrees(prepare(cpu{}, blur, in, w)(in, w), convolved(read(x), read(w))));
}

TEST_CASE("a program that was prepared for a strided view takes an image") {
  const auto x = sample<picture>();
  const auto w = sample<weights>();
  const strided_view<const float, 2, 6, 3, 5> strided(x.data(), {90, 15, 5, 1});
  auto net = prepare(opencl{.storage = storage::image}, blur, strided, w);
  CHECK(agrees(picture(net(pixels(x), w)), convolved(read(x), read(w))));
}

TEST_CASE("an image that a kernel cannot use is copied, and explain says why") {
  constexpr function merge = [](const auto& x) { return reshape<2, 5, 3, 6>(x) * 2; };
  const auto x = sample<picture>();
  const pixels in(x);
  auto net = prepare(merge, in);
  CHECK(agrees(tensor<float, 2, 5, 3, 6>(net(in)), ref::reshape(read(x), {2, 5, 3, 6}) * 2));
  CHECK(mentions(explain(net), "copied through a buffer, since "));
}

TEST_CASE("the caller's own context, queue and images") {
  const own_queue mine;
  const own_image source(mine, 10, 6, CL_FLOAT, CL_MEM_READ_ONLY), target(mine, 10, 6);
  const auto x = sample<picture>();
  const auto w = sample<weights>();
  // Nothing may depend on the spare lanes.
  REQUIRE(clEnqueueWriteImage(mine.queue, source.memory, CL_TRUE, origin, whole, 0, 0,
                              laid_out(x, NAN).data(), 0, nullptr, nullptr) == CL_SUCCESS);
  const pixels in(source.memory, mine.queue);
  pixels out(target.memory, mine.queue);
  auto net = prepare(blur, in, frozen(w));
  net.into(out, in);
  CHECK(out.memory() == target.memory);
  CHECK(agrees(picture(out), convolved(read(x), read(w))));
  CHECK(lanes_of(mine.queue, target.memory) == laid_out(picture(out), 0));

  pixels elsewhere;
  CHECK(fails([&] { net(elsewhere); }, {"another OpenCL queue"}));
  elsewhere = in;
  CHECK(agrees(picture(elsewhere), read(x)));
}

TEST_CASE("assigning a wrapped image shares it, and writes to neither") {
  const own_queue mine;
  const own_image first(mine, 10, 6), second(mine, 10, 6);
  const auto x = sample<picture>(), y = sample<picture>();
  pixels(first.memory, mine.queue) = x;
  pixels(second.memory, mine.queue) = y;
  pixels frame;
  for (cl_mem next : {first.memory, second.memory}) {
    frame = pixels(next, mine.queue);
    CHECK(frame.memory() == next);
    CHECK(frame.queue() == mine.queue);
  }
  CHECK(lanes_of(mine.queue, first.memory) == laid_out(x, 0));
  CHECK(lanes_of(mine.queue, second.memory) == laid_out(y, 0));

  frame = pixels(x, mine.queue);
  CHECK(lanes_of(mine.queue, second.memory) == laid_out(x, 0));

  const pixels moved = std::move(frame);
  frame = y;
  CHECK(frame.queue() == mine.queue);
  CHECK(lanes_of(mine.queue, moved.memory()) == laid_out(x, 0));
}

TEST_CASE("a named type returns several images on the caller's queue") {
  constexpr function both = [](const auto& x) { return std::tuple(x + 1, x * 2); };
  const own_queue mine;
  const auto x = sample<picture>();
  const pixels in(x, mine.queue);
  program<std::tuple<pixels, pixels>(const pixels&)> named = prepare(both, in);
  const auto [more, twice] = named(in);
  CHECK(twice.queue() == mine.queue);
  CHECK(agrees(picture(more), read(x) + 1));
  CHECK(agrees(picture(twice), read(x) * 2));
}

TEST_CASE("a memory object that does not fit is refused") {
  const own_queue mine, other;
  const auto refuses = [&](const own_image& given, const char* words) {
    return fails([&] { pixels(given.memory, mine.queue); }, {words});
  };
  CHECK(refuses({mine, 11, 6}, "has 11 x 6 pixels, but this shape needs 10 x 6"));
  CHECK(refuses({mine, 10, 6, CL_HALF_FLOAT}, "CL_RGBA with CL_FLOAT"));
  CHECK(refuses({mine, 10, 6, CL_FLOAT, CL_MEM_WRITE_ONLY}, "cannot read"));
  CHECK(refuses({other, 10, 6}, "another context"));
  CHECK(fails([&] { pixels(nullptr, mine.queue); }, {"null"}));
  const own_queue unordered(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  CHECK(fails([&] { pixels{unordered.queue}; }, {"in order"}));
}
