// Random programs on square matrices, with their gradients, for fusions that no one thought of.
#include "support/guarded.hpp"

using namespace ingot;
using namespace support;

namespace {

constexpr int kinds = 23, length = 10;

/// Each step makes a value from two earlier ones. Values 0 and 1 are the arguments.
struct step {
  int kind, a, b;
};

constexpr std::array<step, length> random_steps(std::uint64_t state) {
  const auto below = [&](int count) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    return static_cast<int>((state >> 33) % static_cast<std::uint64_t>(count));
  };
  std::array<step, length> steps{};
  for (int i = 0; i < length; ++i) {
    steps[i] = {below(kinds), i + 1, below(i + 2)};
    if (steps[i].kind < 9 && below(2) == 0) std::swap(steps[i].a, steps[i].b);
  }
  return steps;
}

template <class X>
constexpr X traced_step(int kind, X a, X b, const auto& ids, const auto& mask) {
  X y = a;
  switch (kind) {
    case 0:
      return y = a * b;
    case 1:
      return y = a - mean<1>(b, keepdim);
    case 2:
      return y = a + max<0>(b);
    case 3:
      return y = a * mean<1>(b);
    case 4:
      return y = a - mean(b);
    case 5:
      return y = matmul(a, b) * 0.125;
    case 6:
      return y = linear(a, b) * 0.125;
    case 7:
      return y = concat<0>(slice<0, 2, none>(a), slice<0, 0, 2>(b));
    case 8:
      return y = where(mask, a, b);
    case 9:
      return y = a + select<1, 1>(b);
    case 10:
      return y = tanh(a);
    case 11:
      return y = relu(a - 0.01);
    case 12:
      return y = transpose(a);
    case 13:
      return y = flip<0>(a);
    case 14:
      return y = flip<1>(a) + b;
    case 15:
      return y = softmax(a) * 4;
    case 16:
      return y = log_softmax<0>(a) + 2;
    case 17:
      return y = layer_norm(a, 0.5);
    case 18:
      return y = pad<1, 1, -1>(a, 0.5);
    case 19:
      return y = pad<0, -1, 1>(a);
    case 20:
      return y = index_select<0>(a, ids);
    case 21:
      return y = index_select<1>(a, ids);
    default:
      return y = contiguous(a);
  }
}

ref::array reference_step(int kind, const ref::array& a, const ref::array& b, const ref::array& ids,
                          const ref::array& mask) {
  const i64 n = a.sizes[0];
  const ref::array each_row = mask * 0 + ids;
  switch (kind) {
    case 0:
      return a * b;
    case 1:
      return a - ref::mean(b, 1, true);
    case 2:
      return a + ref::max(b, 0);
    case 3:
      return a * ref::mean(b, 1);
    case 4:
      return a - ref::mean(ref::flat(b), 0);
    case 5:
      return ref::matmul(a, b) * 0.125;
    case 6:
      return ref::linear(a, b) * 0.125;
    case 7:
      return ref::concat(ref::window(a, 0, 2, n - 2), ref::window(b, 0, 0, 2), 0);
    case 8:
      return ref::where(mask, a, b);
    case 9:
      return a + ref::flat(ref::window(b, 1, 1, 1));
    case 10:
      return ref::map(a, std::tanh);
    case 11:
      return ref::relu(a - 0.01);
    case 12:
      return ref::transpose(a);
    case 13:
      return ref::window(a, 0, n - 1, n, -1);
    case 14:
      return ref::window(a, 1, n - 1, n, -1) + b;
    case 15:
      return ref::softmax(a, 1) * 4;
    case 16:
      return ref::log_softmax(a, 0) + 2;
    case 17:
      return ref::layer_norm(a, 1, 0.5);
    case 18:
      return ref::window(a, 1, -1, n, 1, 0.5);
    case 19:
      return ref::window(a, 0, 1, n);
    case 20:
      return ref::gather(a, 0, ref::transpose(each_row));
    case 21:
      return ref::gather(a, 1, each_row);
    default:
      return a;
  }
}

/// Returns the gradient of a loss with respect to `x`, and leaves the last value in `state`.
template <int Seed>
struct random_body {
  template <std::size_t... I>
  static constexpr auto copies(const auto& x, std::index_sequence<I...>) {
    return std::array{(void(I), let(x))...};
  }

  constexpr auto operator()(const auto& x, auto& state, const auto& ids, const auto& mask) const {
    auto values = copies(x, std::make_index_sequence<length + 2>{});
    values[0] = state;
    for (int i = 2; const step s : random_steps(Seed))
      values[i++] = traced_step(s.kind, values[s.a], values[s.b], ids, mask);
    state = values.back();
    return grad(sum(values.back() * values.back()), x);
  }
};

ref::array reference_value(int seed, const ref::array& x, const ref::array& state,
                           const ref::array& ids, const ref::array& mask) {
  std::vector<ref::array> values{state, x};
  for (const step s : random_steps(seed))
    values.push_back(reference_step(s.kind, values[s.a], values[s.b], ids, mask));
  return values.back();
}

template <int Seed, class T, auto N, class... Size>
void check_program(Size... size) {
  constexpr function f = random_body<Seed>{};
  using square = tensor<T, N, N>;
  const auto noisy = [&] {
    square result = square(size..., size...);
    for (i64 i = 0; i < result.size(); ++i)
      result.data()[i] = static_cast<T>(draw(1 << 23) * 0x1p-22 - 1);
    return result;
  };
  const square x = noisy(), direction = noisy();
  square state = noisy(), gradient;
  const auto ids = sample_ids<tensor<i64, N>>(static_cast<int>(x.size(0)), size...);
  const auto mask = sample<tensor<bool, N, N>>(size..., size...);
  INFO("seed ", Seed, " at size ", x.size(0));

  const ref::array before = read(state);
  const auto moved_by = [&](double distance) {
    return reference_value(Seed, read(x) + distance * read(direction), before, read(ids),
                           read(mask));
  };
  f.into(gradient, x, state, ids, mask);
  const bool is_double = sizeof(T) == 8;
  CHECK(agrees(state, moved_by(0), is_double ? 1e-12 : 1e-4));
  const ref::array above = moved_by(1e-7), below = moved_by(-1e-7);
  CHECK(agrees(ref::sum(read(gradient) * read(direction)),
               ref::sum(above * above - below * below) / 2e-7, is_double ? 1e-5 : 2e-3));
}

template <int Seed>
void check_at_run_time_sizes() {
  for (const int n : {2, 9, 35}) check_program<Seed, float, rows>(rows(n));
}

}  // namespace

TEST_CASE("random programs of fixed size agree with loops") {
  check_program<2, float, 19>();
  check_program<3, float, 50>();
  check_program<4, double, 11>();
}

TEST_CASE("random programs of run-time size agree with loops") { check_at_run_time_sizes<5>(); }
