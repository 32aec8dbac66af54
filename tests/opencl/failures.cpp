// Drivers that are missing, limited or failing. Meson gives each suite the environment it needs.
#include <sys/wait.h>

#include <ingot/device.hpp>
#include <optional>
#include <thread>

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

/// Made before the driver starts, and so destroyed after it has stopped.
std::optional<convolution::pixels> last_image;
std::optional<program<convolution::pixels(const convolution::pixels&)>> last_program;

void leave_a_kernel_running() {
  constexpr function f = [](const auto& a) { return tanh(a) + exp(a); };
  last_image.emplace();
  last_program = prepare(f, *last_image);
  CHECK((*last_program)(*last_image).memory() != last_image->memory());
}

}  // namespace

TEST_CASE_FIXTURE(convolution, "no library" * doctest::test_suite("no_library")) {
  check_only_the_cpu_works("cannot load the OpenCL library (");
}

TEST_CASE_FIXTURE(convolution, "no device" * doctest::test_suite("no_device")) {
  check_only_the_cpu_works("there is no OpenCL device");
}

// The process has to end well, though the driver is still compiling the kernel.
TEST_CASE("main returns" * doctest::test_suite("exit/main")) { leave_a_kernel_running(); }
TEST_CASE("a thread ends, and then main" * doctest::test_suite("exit/thread")) {
  std::thread(leave_a_kernel_running).join();
}

// One case, since the default device is chosen once.
TEST_CASE_FIXTURE(convolution, "a device that cannot run the kernels is passed over" *
                                   doctest::test_suite("choice")) {
  using answers = decltype(faults().answers);
  const std::string no = bytes_of(cl_bool{CL_FALSE}), embedded = bytes_of("EMBEDDED_PROFILE");
  const auto floats = [](cl_device_fp_config has) {
    return answers{{CL_DEVICE_SINGLE_FP_CONFIG, bytes_of(has)}};
  };
  const std::pair<const char*, answers> unfit[] = {
      {"older than OpenCL 1.2 (it has \"OpenCL 1.1 Mesa 22.3\")",
       {{CL_DEVICE_VERSION, bytes_of("OpenCL 1.1 Mesa 22.3")}}},
      {"older than OpenCL 1.2", {{CL_DEVICE_OPENCL_C_VERSION, bytes_of("OpenCL C 1.0 ")}}},
      {"has no compiler", {{CL_DEVICE_COMPILER_AVAILABLE, no}}},
      {"is not available", {{CL_DEVICE_AVAILABLE, no}}},
      {"is not available", {{CL_DEVICE_AVAILABLE, ""}}},  // The query fails.
      {"has no 64-bit integers",
       {{CL_DEVICE_PROFILE, embedded},
        {CL_DEVICE_EXTENSIONS, bytes_of("cl_khr_int64_base_atomics")}}},
      {"has no infinity or NaN", floats(CL_FP_ROUND_TO_NEAREST)},
      {"cannot round to nearest", floats(CL_FP_ROUND_TO_ZERO | CL_FP_INF_NAN)},
      {"has another byte order", {{CL_DEVICE_ENDIAN_LITTLE, no}}}};
  faults().is_gpu = true;
  for (const auto& each : unfit) {
    INFO(std::string(each.first));
    faults().answers = each.second;
    check_only_the_cpu_works(each.first);
    CHECK(fails([&] { on_new_queue(storage::buffer); }, {"device of the queue", each.first}));
  }
  faults().answers = {}, faults().refuses_contexts = true;
  check_only_the_cpu_works("gives no queue (error -2)");

  faults().refuses_contexts = false;
  faults().answers = {{CL_DEVICE_PROFILE, embedded},
                      {CL_DEVICE_EXTENSIONS, bytes_of("cl_khr_icd cles_khr_int64")}};
  CHECK(is_right(on_new_queue(storage::buffer)));

  faults().answers = unfit[0].second, faults().has_decoy = true;
  auto net = on(device("auto"));
  CHECK(is_right(net));
  CHECK(mentions(explain(net), " on opencl:"));
}

TEST_SUITE_BEGIN("faulty_driver");

TEST_CASE_FIXTURE(convolution,
                  "a context is held for as long as anything made from it, and no longer") {
  const driver_references before = references();
  {
    auto net = on_new_queue(storage::image);
    pixels frame(x, own_queue().queue);
    CHECK(references().to_contexts == before.to_contexts + 2);
    CHECK(is_right(net));

    const own_queue mine;
    const pixels other(x, mine.queue);
    frame = pixels(other.memory(), mine.queue);
    CHECK(agrees(picture(frame), read(x)));
  }
  CHECK(references().to_contexts == before.to_contexts);
  CHECK(references().late_releases == 0);
}

TEST_CASE_FIXTURE(convolution,
                  "a kernel that fails after its launch is an error, and writes nothing") {
  auto net = on_new_queue(storage::buffer);
  tensor<float, 1, 4, 6, 6> out;
  for (const bool is_failing : {true, false}) {
    faults().kernels_fail = is_failing;
    CHECK(fails([&] { net.into(out, x); }, {"could not run a kernel", "error -5"}));
    CHECK(agrees(out, read(decltype(out)())));
  }
  CHECK(is_right(on_new_queue(storage::buffer)));
}

TEST_CASE_FIXTURE(convolution, "a forked child gets an error or the cpu, and can exit") {
  faults().is_gpu = true;
  std::optional net(on(opencl{}));
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    const bool is_well = fails([&] { (*net)(x); }, {"fork"}) &&
                         fails([&] { on(opencl{}); }, {"fork"}) && is_right(on(device("auto")));
    net.reset();
    std::exit(is_well ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
  CHECK(is_right(*net));
}

TEST_CASE_FIXTURE(convolution, "a work-group keeps to the limits of a small device") {
  constexpr function total = [](const auto& a) { return sum(a); };
  const auto many = sample<tensor<std::int64_t, 8192>>();
  for (const auto& limit : {std::pair(CL_DEVICE_LOCAL_MEM_SIZE, bytes_of(cl_ulong{1024})),
                            std::pair(CL_DEVICE_MAX_WORK_ITEM_SIZES,
                                      bytes_of(std::array<std::size_t, 3>{24, 24, 24}))}) {
    faults().answers = {limit};
    CHECK(agrees(prepare(opencl{.queue = own_queue().queue}, total, many)(many),
                 ref::sum(read(many))));
  }
}

TEST_CASE_FIXTURE(convolution, "the faults that other tests rely on are real") {
  const own_queue mine;
  const auto six_by_three = [&](const std::string& type) {
    const std::string source =
        "__kernel void k(__global float* x) { x[0] = x[0] / (" + type + ")x[1]; }";
    const char* text = source.c_str();
    cl_program built = clCreateProgramWithSource(mine.context, 1, &text, nullptr, nullptr);
    float both[] = {6, 3};
    if (clBuildProgram(built, 0, nullptr, "", nullptr, nullptr) == CL_SUCCESS) {
      cl_kernel kernel = clCreateKernel(built, "k", nullptr);
      cl_mem memory =
          clCreateBuffer(mine.context, CL_MEM_COPY_HOST_PTR, sizeof both, both, nullptr);
      const std::size_t one = 1;
      clSetKernelArg(kernel, 0, sizeof(cl_mem), static_cast<void*>(&memory));
      clEnqueueNDRangeKernel(mine.queue, kernel, 1, nullptr, &one, &one, 0, nullptr, nullptr);
      clEnqueueReadBuffer(mine.queue, memory, CL_TRUE, 0, sizeof both, both, 0, nullptr, nullptr);
      clReleaseMemObject(memory), clReleaseKernel(kernel);
    }
    return clReleaseProgram(built), both[0];
  };
  CHECK(six_by_three("double") == 2);
  faults().is_inexact = faults().no_doubles = true;
  CHECK(six_by_three("float") < 2);
  CHECK(six_by_three("double") == 6);
}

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
