// Drivers that are missing, limited or failing. Meson gives each suite the environment it needs.
#include <ingot/device.hpp>

#include "opencl/faults.hpp"
#include "opencl/support.hpp"
#include "support/folder.hpp"

using namespace ingot;
using namespace support;

namespace {

struct convolution {
  using picture = tensor<float, 1, 8, 6, 6>;
  using pixels = image<float, 1, 8, 6, 6>;

  picture x = sample<picture>();
  tensor<float, 4, 8, 3, 3> w = sample<decltype(w)>();

  convolution() { faults() = {}; }

  auto on(const auto& backend) const { return prepare(backend, blur, x, frozen(w)); }
  verdict is_right(auto&& net) const { return agrees(net(x), convolved(read(x), read(w))); }

  /// A device is asked what it can do, and a program is built, once for each queue.
  auto on_new_queue(storage kind) const {
    return on(opencl{.storage = kind, .queue = own_queue().queue});
  }

  void check_only_the_cpu_works(const char* words) const {
    CHECK(fails([&] { on(opencl{}); }, {words}));
    CHECK(fails([&] { on(device("opencl:image")); }, {words}));
    CHECK(fails([&] { pixels{x}; }, {words}));
    auto net = on(device("auto"));
    CHECK(is_right(net));
    CHECK(mentions(explain(net), " on cpu:"));
  }
};

}  // namespace

TEST_CASE_FIXTURE(convolution, "no library" * doctest::test_suite("no_library")) {
  check_only_the_cpu_works("cannot load the OpenCL library (");
}

TEST_CASE_FIXTURE(convolution, "no device" * doctest::test_suite("no_device")) {
  check_only_the_cpu_works("there is no OpenCL device");
}

TEST_SUITE_BEGIN("faulty_driver");

TEST_CASE_FIXTURE(convolution, "auto picks a GPU") {
  faults().is_gpu = true;
  auto net = on(device("auto"));
  CHECK(is_right(net));
  CHECK(mentions(explain(net), " on opencl:"));
}

TEST_CASE_FIXTURE(convolution, "without images, programs use buffers") {
  faults().no_images = true;
  auto net = on_new_queue(storage::image);
  CHECK(is_right(net));
  CHECK(net.stats().image_reads == 0);
  CHECK(mentions(explain(net), "since the device has no images"));
  CHECK(fails([&] { pixels(x, own_queue().queue); }, {"has no images"}));
}

TEST_CASE_FIXTURE(convolution, "what is too large for an image goes in a buffer") {
  faults().image_side = 4;
  auto net = on_new_queue(storage::image);
  CHECK(is_right(net));
  CHECK(mentions(explain(net), "exceed the device's limit of 4 x 4"));
  CHECK(fails([&] { pixels(x, own_queue().queue); }, {"12 x 6 pixels", "limit of 4 x 4"}));
}

TEST_CASE_FIXTURE(convolution, "the options lower the limits") {
  auto net = on(opencl{.storage = storage::image, .max_image_arguments = 1});
  CHECK(is_right(net));
  CHECK(mentions(explain(net), "more image arguments"));
  CHECK(fails([&] { on(opencl{.max_image_width = -1}); }, {"negative"}));
}

TEST_CASE_FIXTURE(convolution, "without double, only a number may be one") {
  constexpr function scale = [](const auto& a, const auto& by) { return a * by; };
  faults().no_doubles = true;
  const own_queue mine;
  const opencl there{.queue = mine.queue};
  CHECK(agrees(prepare(there, scale, x, 0.5)(x, 0.5), read(x) * 0.5));
  CHECK(fails([&] { prepare(there, scale, tensor<double, 2>(), 0.5); }, {"double", "use float"}));
}

TEST_CASE_FIXTURE(convolution, "a failed build gives the driver's log, and can be tried again") {
  const own_queue mine;
  const pixels keeps_the_queue_known(mine.queue);
  faults().breaks_source = true;
  CHECK(fails([&] { on(opencl{.queue = mine.queue}); }, {"could not build", "driver's own words"}));
  faults().breaks_source = false;
  CHECK(is_right(on(opencl{.queue = mine.queue})));
}

TEST_CASE_FIXTURE(convolution, "any allocation may fail, and leaves tensors and program usable") {
  constexpr auto n = dim<"n">;
  constexpr function step = [](auto& a, const auto& b) { return a += 1, matmul(a, b); };
  const auto b = sample<tensor<float, 8, 8>>();
  for (const storage kind : {storage::buffer, storage::image}) {
    faults() = {};
    auto a = sample<tensor<float, n, 8>>(n(20));
    tensor<float, n, 8> out(n(1));
    auto net = prepare(opencl{.storage = kind}, step, out, b);
    const ref::array before = read(a);
    int failed = 0;
    for (; out.size() == 8; ++failed) {
      REQUIRE(agrees(a, before));
      REQUIRE(failed < 20);
      auto own = (faults() = {}, net);
      faults().allocations_left = failed;
      if (!fails([&] { own.into(out, a, b); }, {"could not allocate", "out of memory"})) break;
      faults() = {};
      auto again = a;
      CHECK(agrees(own(again, b), ref::matmul(before + 1, read(b))));
    }
    CHECK(failed >= 3);
    CHECK(agrees(out, ref::matmul(before + 1, read(b))));
  }
}

TEST_CASE_FIXTURE(convolution, "a damaged cache is rebuilt, and the driver never sees it") {
  const scratch_folder folder;
  setenv("INGOT_CACHE_DIR", (folder / "a/b").c_str(), 1);
  const auto run_and_count = [&] {
    faults().sources = faults().binaries = 0;
    CHECK(is_right(on_new_queue(storage::buffer)));
    return std::pair(faults().sources, faults().binaries);
  };
  constexpr std::pair from_source(1, 0), from_the_cache(0, 1);
  CHECK(run_and_count() == from_source);
  CHECK(run_and_count() == from_the_cache);

  const std::string name =
      "a/b" / std::filesystem::directory_iterator(folder / "a/b")->path().filename();
  const std::string whole = folder.read(name);
  std::string flipped = whole;
  flipped[whole.size() - 100] ^= 1;
  for (const std::string& damaged : {std::string(), whole.substr(0, whole.size() - 100), flipped}) {
    folder.write(name, damaged);
    CHECK(run_and_count() == from_source);
    CHECK(run_and_count() == from_the_cache);
  }

  faults().refuses_binaries = true;
  CHECK(run_and_count() == std::pair(1, 1));
  setenv("INGOT_CACHE_DIR", (folder / name / "under a file").c_str(), 1);
  CHECK(run_and_count() == from_source);
  setenv("INGOT_CACHE_DIR", "", 1);
}

TEST_SUITE_END();
