// Eight threads call one function on one const model. With an argument they also share a tensor
// that the body writes, which ThreadSanitizer has to report. Then one program
// divides its kernels among threads of its own.
#include <algorithm>
#include <ingot/ingot.hpp>
#include <thread>

using namespace ingot;

namespace {

constexpr auto batch = dim<"batch">;
constexpr int threads = 8;

struct model {
  nn::linear<32, 48> layer;
};

tensor<float, 480> offsets;

constexpr function squash{[](const auto& x) { return tanh(x); }, precompile};
constexpr function infer{[](const auto& m, auto& calls, const auto& x) {
                           calls += 1;
                           return sum(squash(m.layer(x))) + sum(offsets);
                         },
                         allow_implicit};

/// Whether a program's own threads, asleep or awake, give what one thread does.
bool shares_kernels() {
  constexpr function f = [](const auto& x) { return softmax(matmul(x, transpose(x))); };
  tensor<float, 384, 32> x;
  x = 1;
  auto program = prepare(cpu{.threads = 3}, f, x);
  bool right = true;
  for (int call = 0; call < 6; ++call) {
    right = right && item(all(program(x) == 1.F / 384));
    std::this_thread::sleep_for(std::chrono::milliseconds(call % 2));
  }
  return right;
}

}  // namespace

int main(int argc, char**) {
  model trained;
  trained.layer.bias = 100, offsets = 1;
  const model& shared = trained;

  std::array<tensor<int>, threads> calls;
  std::array<int, threads> wrong{};
  const auto original = prepare(infer, frozen(shared), calls[0], tensor<float, batch, 32>());

  std::array<std::thread, threads> workers;
  for (std::size_t t = 0; t < threads; ++t)
    workers.at(t) = std::thread([&, t] {
      auto own = original;
      tensor<int>& counter = calls.at(argc > 1 ? 0 : t);
      for (int size = 0; size < 60; ++size) {
        const tensor<float, batch, 32> x(batch(size));
        const auto expected = static_cast<float>(48 * size + 480);
        wrong.at(t) += infer(shared, counter, x)() != expected;
        wrong.at(t) += own(counter, x)() != expected;
        wrong.at(t) += item(sum(shared.layer.weight)) != 0;
      }
    });
  for (std::thread& worker : workers) worker.join();
  if (!shares_kernels()) return 1;
  return std::ranges::count(wrong, 0) == threads && calls[threads - 1]() == 120 ? 0 : 1;
}
