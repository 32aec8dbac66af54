// `cpu{.threads}`: the same bits as one thread, no allocation, and pools of the user's.
#ifdef __linux__
#include <sys/wait.h>
#endif

#include <cfenv>
#include <chrono>
#include <filesystem>
#include <thread>

#include "support/allocations.hpp"
#include "support/guarded.hpp"
#include "support/system.hpp"

using namespace ingot;
using namespace support;

namespace {

/// A product, rows, columns and a map, in whose results every rounding shows.
constexpr function layers = [](const auto& weight, const auto& x) {
  const auto y = linear(tanh(x), weight);
  return std::tuple{softmax(y), sum<0>(y), exp(flatten(y) / 7)};
};
const auto weight = sample<tensor<float, 451, 300>>();
using inputs = tensor<float, rows, 300>;

/// Runs the shares backward on the caller's thread.
struct counting_pool final : thread_pool {
  int kernels = 0, most_shares = 0;

  void run(int shares, task work, void* job) override {
    ++kernels, most_shares = std::max(most_shares, shares);
    while (shares-- > 0) work(job, shares);
  }
};

void check_same(const auto& got, const auto& wanted) {
  for (std::size_t i = 0; i < got.size(); ++i) CHECK(agrees(got[i], wanted[i]));
}

}  // namespace

TEST_CASE("any number of threads gives the bits that one does") {
  auto alone = prepare(layers, frozen(weight), inputs(rows(1)));
  for (const int threads : {2, 3, 7}) {
    auto shared = prepare(cpu{.threads = threads}, layers, frozen(weight), inputs(rows(1)));
    auto copy = shared;
    for (const int m : {0, 1, 17, 313, 1100}) {
      INFO(threads, " threads, ", m, " rows");
      const auto x = sample<inputs>(rows(m));
      const auto wanted = guarded(alone, x);
      check_same(guarded(shared, x), wanted), check_same(guarded(copy, x), wanted);
    }
  }
}

TEST_CASE("threads share interleaved rows, pieces, and rows whose last step backs up") {
  constexpr int count = 2 * 64 * 1500 + 5;
  constexpr function f = [](const auto& x, const auto& shift) {
    return std::tuple{x + shift, sum<1>(x * x), pad<0, 70, 3>(select<1, 1>(x))};
  };
  const auto x = sample<tensor<float, count, 3>>();
  const auto shift = sample<tensor<float, 3>>();
  counting_pool pool;
  auto shared = prepare(cpu{.threads = 2, .pool = &pool}, f, x, shift);
  const auto got = guarded(shared, x, shift);
  CHECK(pool.kernels == 2 * 3);
  CHECK(agrees(got[0], read(x) + read(shift)));
  CHECK(agrees(got[1], ref::sum(read(x) * read(x), 1)));
  CHECK(agrees(got[2], ref::window(ref::flat(ref::window(read(x), 1, 1, 1)), 0, -70, count + 73)));
}

TEST_CASE("threads share batches of products, and convolutions") {
  constexpr function f = [](const auto& x, const auto& w) {
    const auto y = conv2d<{.padding = 1}>(tanh(conv2d<{.padding = 1}>(x, w)), w);
    return std::tuple{matmul(y, y)};
  };
  const auto x = sample<tensor<float, 3, 24, 33, 33>>();
  const auto w = sample<tensor<float, 24, 24, 3, 3>>();
  counting_pool pool;
  auto shared = prepare(cpu{.threads = 5, .pool = &pool}, f, x, w);
  check_same(guarded(shared, x, w), guarded(f, x, w));
  CHECK(pool.kernels == 2 * 3);

  auto alone = prepare(f, x, frozen(w));
  auto together = prepare(cpu{.threads = 5, .pool = &pool}, f, x, frozen(w));
  check_same(guarded(together, x), guarded(alone, x));
}

TEST_CASE("rows that run in pairs are updated in place once, however threads divide them") {
  constexpr function centre = [](auto& x) { x = 2 * x - mean<1>(x, keepdim); };
  auto x = sample<tensor<float, 770, 300>>();
  const ref::array before = read(x);
  counting_pool pool;
  prepare(cpu{.threads = 3, .pool = &pool}, centre, x)(x);
  CHECK(pool.most_shares == 3);
  CHECK(agrees(x, before * 2 - ref::mean(before, 1, true), 2e-6));
}

TEST_CASE("threads may leave a product's last rows to a microkernel that is taller") {
  constexpr function f = [](const auto& a, const auto& b) { return std::tuple{matmul(a, b)}; };
  const auto a = sample<tensor<float, 132, 500>>();
  const auto b = sample<tensor<float, 500, 64>>();
  counting_pool pool;
  auto shared = prepare(cpu{.threads = 3, .pool = &pool}, f, a, b);
  CHECK(agrees(guarded(shared, a, b)[0], ref::matmul(read(a), read(b))));
  CHECK(pool.most_shares == 3);
}

TEST_CASE("threads share the rows of a left factor that is computed along them") {
  constexpr function f = [](const auto& a, const auto& b) {
    return std::tuple{matmul(transpose(a + 1), b)};
  };
  const auto a = sample<tensor<float, 2000, 64>>();
  const auto b = sample<tensor<float, 2000, 48>>();
  const ref::array wanted = ref::matmul(ref::transpose(read(a) + 1), read(b));
  for (const int threads : {3, 5}) {
    auto shared = prepare(cpu{.threads = threads}, f, a, b);
    CHECK(agrees(guarded(shared, a, b)[0], wanted, 1e-6));
  }
}

TEST_CASE("a pool gets the large kernels, and no small one") {
  counting_pool pool;
  const auto before = threads_in_process();
  auto program = prepare(cpu{.threads = 4, .pool = &pool}, layers, frozen(weight), inputs(rows(1)));
  CHECK(threads_in_process() <= before);
  program(inputs(rows(2)));
  CHECK(pool.kernels == 0);
  program(inputs(rows(1000)));
  CHECK(pool.kernels == program.stats().kernels);
  CHECK(pool.most_shares == 4);
}

TEST_CASE("threads start only when asked for, allocate nothing in a call, and sleep when idle" *
          doctest::skip(is_webassembly)) {
  std::this_thread::sleep_for(std::chrono::milliseconds(20));  // for joined threads to vanish
  const auto before = threads_in_process();
  const auto x = sample<inputs>(rows(600));
  auto out = prepare(layers, frozen(weight), x)(x);
  CHECK(threads_in_process() == before);
  auto program = prepare(cpu{.threads = 3}, layers, frozen(weight), x);
  CHECK(threads_in_process() == before + 2);
  CHECK(allocations_in([&] { program.into(out, x); }) == 0);

  const double start = cpu_seconds();
  std::this_thread::sleep_for(std::chrono::milliseconds(300));
  CHECK(cpu_seconds() - start < 0.1);
}

TEST_CASE("the threads take on the caller's floating-point mode" * doctest::skip(is_webassembly)) {
  constexpr function shrink = [](const auto& x) { return std::tuple{x * 1e-10F}; };
  tensor<float, 1 << 22> x;
  x = 1e-30F;
  auto flushing = prepare(cpu{.threads = 2, .flush_denormals = true}, shrink, x);
  for (int call = 0; call < 5; ++call) CHECK(item(max(std::get<0>(flushing(x)))) == 0);
}

#ifdef FE_DIVBYZERO
TEST_CASE("a share that the caller runs leaves its exception flags raised") {
  constexpr function f = [](const auto& x, const auto& y) { return std::tuple{x / 3, 1 / y}; };
  const auto x = sample<tensor<float, 300'000>>();
  const tensor<float, 300'001> zeros;
  counting_pool pool;
  auto program = prepare(cpu{.threads = 4, .pool = &pool}, f, x, zeros);
  std::feclearexcept(FE_ALL_EXCEPT);
  program(x, zeros);
  CHECK(pool.kernels == 2);
  CHECK(std::fetestexcept(FE_DIVBYZERO) != 0);
}
#endif

TEST_CASE("threads share the kernels of a barrier, without a copy of its values for each") {
  static constexpr function block{[](const auto& x) { return contiguous(exp(x)) * 2; }, precompile};
  constexpr function f = [](const auto& x) { return std::tuple{block(x) + 1}; };
  const auto x = sample<tensor<float, 512, 512>>();
  counting_pool pool;
  auto shared = prepare(cpu{.threads = 16, .pool = &pool}, f, x);
  CHECK(shared.stats().workspace_bytes <= prepare(f, x).stats().workspace_bytes + 16 * 256);
  check_same(guarded(shared, x), guarded(f, x));
  CHECK(pool.kernels == 2 * 3);
}

TEST_CASE("threads share the steps' kernels, in a barrier and with run-time sizes") {
  static constexpr function recur{[](const auto& w, const auto& first) {
                                    const auto step = [&](const auto& h, const auto& gain) {
                                      return std::tuple{tanh(linear(h, slice<0, 0, 300>(w))) * gain,
                                                        none};
                                    };
                                    return std::get<0>(scan(step, first, linspace<float, 3>(1, 2)));
                                  },
                                  precompile};
  constexpr function f = [](const auto& w, const auto& x) { return std::tuple{recur(w, x)}; };
  counting_pool pool;
  auto alone = prepare(f, weight, inputs(rows(1)));
  auto pooled = prepare(cpu{.threads = 3, .pool = &pool}, f, weight, inputs(rows(1)));
  auto shared = prepare(cpu{.threads = 3}, f, weight, inputs(rows(1)));
  for (const int m : {0, 5, 130}) {
    const auto x = sample<inputs>(rows(m));
    const auto wanted = guarded(alone, weight, x);
    check_same(guarded(pooled, weight, x), wanted), check_same(guarded(shared, weight, x), wanted);
  }
  CHECK(pool.kernels == 2 * 3);
}

// qemu 7.2 itself aborts when such a child starts a thread.
#if defined(__linux__) && defined(__x86_64__)
TEST_CASE("a forked child can call an inherited program, prepare it again and destroy it") {
  const auto x = sample<inputs>(rows(200));
  const auto threaded = [&] { return prepare(cpu{.threads = 3}, layers, frozen(weight), x); };
  auto net = threaded();
  const ref::array wanted = read(std::get<1>(net(x)));
  std::this_thread::sleep_for(std::chrono::milliseconds(20));  // Until its threads sleep.
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    const verdict inherited = agrees(std::get<1>(net(x)), wanted);
    net = threaded();
    const verdict prepared = agrees(std::get<1>(net(x)), wanted);
    net = prepare(layers, frozen(weight), x);
    _exit(inherited && prepared ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
}
#endif

TEST_CASE("a number of threads that cannot be is refused") {
  for (const int threads : {0, -1, 5000})
    CHECK(fails([&] { prepare(cpu{.threads = threads}, layers, frozen(weight), inputs(rows(1))); },
                {"cpu::threads", "from 1 to 1024"}));
}
