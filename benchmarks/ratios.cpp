// Times ingot and its peers in turn on each workload whose name holds the argument, if any.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <stdexcept>
#include <string_view>

#include "contender.hpp"

namespace bench {
namespace {

#ifdef __clang__
constexpr const char* compiler = __VERSION__;
#else
constexpr const char* compiler = "GCC " __VERSION__;
#endif

constexpr int rounds = 41;
constexpr double seconds_per_sample = 0.005;
constexpr float tolerance = 1e-4f;  // as a fraction of the largest output

struct contender {
  std::string name;
  call run;
  long calls_per_sample = 1;
  std::vector<double> seconds = {};  // per call, one for each round
};

double seconds_per_call(const contender& entry) {
  entry.run();  // refills the caches after the previous contender
  const auto start = std::chrono::steady_clock::now();
  for (long i = 0; i < entry.calls_per_sample; ++i) entry.run();
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  return elapsed.count() / static_cast<double>(entry.calls_per_sample);
}

double quantile(std::vector<double> values, double fraction) {
  std::ranges::sort(values);
  return values[std::lround(fraction * static_cast<double>(values.size() - 1))];
}

std::vector<float> output_of(const contender& entry, std::span<float> output) {
  std::ranges::fill(output, NAN);  // an element that is not written must not pass
  entry.run();
  return {output.begin(), output.end()};
}

void require_agreement(const workload& work, std::span<const contender> all, std::span<float> out) {
  const std::vector<float> ours = output_of(all.front(), out);
  for (const contender& other : all.subspan(1)) {
    const std::vector<float> theirs = output_of(other, out);
    const float largest = std::abs(std::ranges::max(theirs, {}, [](float v) { return v * v; }));
    for (std::size_t i = 0; i < ours.size(); ++i) {
      if (std::abs(ours[i] - theirs[i]) <= tolerance * largest) continue;
      throw std::runtime_error(std::string(work.name) + ", element " + std::to_string(i) +
                               ": ingot gives " + std::to_string(ours[i]) + ", and " + other.name +
                               " gives " + std::to_string(theirs[i]));
    }
  }
}

/// Each round times every contender once, so that a busy spell slows them all alike.
void measure(std::span<contender> all) {
  for (contender& entry : all) {
    while (seconds_per_call(entry) * static_cast<double>(entry.calls_per_sample) <
           seconds_per_sample) {
      entry.calls_per_sample *= 2;
    }
  }
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t turn = 0; turn < all.size(); ++turn) {
      contender& entry = all[(round + turn) % all.size()];
      entry.seconds.push_back(seconds_per_call(entry));
    }
  }
}

void compare(const workload& work) {
  buffers memory;
  std::vector<contender> all{{"ingot", work.with_ingot(memory)}};
  std::vector<peer> others = peers();
  std::ranges::copy(baselines(), std::back_inserter(others));
  for (const peer& other : others) {
    if (other.workload == std::string_view(work.name)) {
      all.push_back({other.name, other.with_peer(memory)});
    }
  }
  if (all.size() == 1) throw std::logic_error(std::string(work.name) + " has no peer");
  require_agreement(work, all, memory.output());
  measure(all);

  const auto median = [](const contender& entry) { return quantile(entry.seconds, 0.5); };
  const contender& ours = all.front();
  const contender& best = *std::ranges::min_element(all.begin() + 1, all.end(), {}, median);
  std::vector<double> ratios(rounds);
  std::ranges::transform(best.seconds, ours.seconds, ratios.begin(), std::divides());
  const double ratio = quantile(ratios, 0.5);
  std::printf("%-20s %10.3f %10.3f %6.2f  %4.2f-%4.2f  %4.2f %-6s  %s\n", work.name,
              median(ours) * 1e6, median(best) * 1e6, ratio, quantile(ratios, 0.25),
              quantile(ratios, 0.75), work.goal, ratio >= work.goal ? "met" : "missed",
              best.name.c_str());
  std::fflush(stdout);
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  using namespace bench;
  const std::string word = argc > 1 ? argv[1] : "";
  std::vector<workload> chosen = workloads();
  std::erase_if(chosen, [&](const workload& work) {
    return std::string_view(work.name).find(word) == std::string_view::npos;
  });
  if (chosen.empty()) throw std::runtime_error("no workload's name holds '" + word + "'");

  std::printf("compiler: %s\ningot:    %s\npeers:    %s\n", compiler, describe_ingot().c_str(),
              describe_peers().c_str());
  std::printf(
      "ratio:    the fastest peer's time over ingot's; median and quartiles of %d rounds\n\n",
      rounds);
  std::printf("%-20s %10s %10s %6s  %-9s  %-11s  %s\n", "workload", "ingot us", "peer us", "ratio",
              "quartiles", "goal", "fastest peer");
  for (const workload& work : chosen) compare(work);
} catch (const std::exception& failure) {
  std::fprintf(stderr, "ratios: %s\n", failure.what());
  return 1;
}
