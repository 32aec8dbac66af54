// Checks a function against a plain loop, and times the two in turn.
#pragma once

#include <ingot/ingot.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <ctime>
#include <random>

namespace race {

inline constexpr int rounds = 21;
inline constexpr double seconds_a_round = 1.5e-3;

/// `run` seeds it again, so that a case has the same numbers whichever cases came before.
inline std::mt19937 random;

/// Floats lie between -1 and 1. Integers lie between 0 and `below`, or else anywhere in an int16.
template <class Tensor>
Tensor randomised(Tensor x, unsigned below = 0) {
  using T = ingot::dtype_of<Tensor>;
  std::generate_n(x.data(), x.size(), [&] {
    if constexpr (!std::is_integral_v<T>) return T(std::uniform_real_distribution(-1., 1.)(random));
    else return below ? T(random() % below) : T(static_cast<std::int16_t>(random()));
  });
  return x;
}

/// Of this thread's CPU time, for one call.
double seconds(const auto& action, long calls) {
  const auto now = [] {
    timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
  };
  const double start = now();
  for (long i = 0; i < calls; ++i) {
    action();
    __asm__ volatile("" ::: "memory");
  }
  return (now() - start) / static_cast<double>(calls);
}

long calls_a_round(const auto& action) {
  long calls = 1;
  while (seconds(action, calls) * static_cast<double>(calls) < seconds_a_round) calls *= 2;
  return calls;
}

/// Floats may differ by a share of the largest, and integers by `slack`.
template <class T>
long count_wrong(const T* got, const T* expected, long count, int slack) {
  double largest = 0;
  for (long i = 0; i < count; ++i) largest = std::max(largest, std::abs(double(expected[i])));
  if (largest == 0) return count;  // Such a case would prove nothing.
  const double allowed = std::is_integral_v<T> ? slack : largest * (sizeof(T) == 2 ? 1e-2 : 1e-4);
  long wrong = 0;
  for (long i = 0; i < count; ++i)
    wrong += !(std::abs(double(got[i]) - double(expected[i])) <= allowed);
  return wrong;
}

inline double median(std::array<double, rounds> values) {
  std::ranges::sort(values);
  return values[rounds / 2];
}

/// Prints the loop's time over ingot's, ingot's time, and how many elements differ.
template <bool InPlace>
void run(const auto& formula, auto loop, int slack, auto& out, const auto&... in) {
  auto expected = out;
  auto program = [&] {
    if constexpr (InPlace) return ingot::prepare(formula, out, in...);
    else return ingot::prepare(formula, in...);
  }();
  const auto with_ingot = [&] {
    if constexpr (InPlace) program(out, in...);
    else program.into(out, in...);
  };
  const auto with_loop = [loop, to = expected.data(), ... from = in.data()] { loop(to, from...); };
  with_ingot();
  with_loop();
  const long wrong = count_wrong(out.data(), expected.data(), out.size(), slack);

  const long ingot_calls = calls_a_round(with_ingot), loop_calls = calls_a_round(with_loop);
  std::array<double, rounds> times, ratios;
  for (std::size_t i = 0; i < rounds; ++i) {
    times[i] = seconds(with_ingot, ingot_calls);
    ratios[i] = seconds(with_loop, loop_calls) / times[i];
  }
  std::printf("%g %g %ld\n", median(ratios), median(times), wrong);
  random.seed();
}

}  // namespace race
