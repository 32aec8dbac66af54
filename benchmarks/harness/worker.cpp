// Sets up the C++ contenders of one workload, then runs each when ratios/worker.py asks for it.
//
// It first lists them and the probes, one a line, up to an empty line. Then "time INDEX CALLS" is
// answered with seconds, "output INDEX CALLS" with a count of floats and their bytes, and
// "each INDEX CALLS" with the seconds of each call.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <ctime>
#include <iostream>
#include <stdexcept>

#include "contender.hpp"
#include "limits.hpp"

namespace bench {
namespace {

std::vector<std::pair<entry, std::string>>& entered() {
  static std::vector<std::pair<entry, std::string>> all;
  return all;
}

double seconds_on(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) * 1e-9;
}

void send_time(const job& work, long calls, clockid_t clock) {
  work.restart();
  work.run(calls);  // refills the caches after the previous contender
  const double start = seconds_on(clock);
  work.run(calls);
  std::printf("%.9f\n", seconds_on(clock) - start);
}

/// Reading the thread's clock is a system call, which would hide the time of one short call.
void send_each_time(const job& work, long calls) {
  std::vector<std::chrono::duration<double>> times(calls);
  work.restart();
  work.run(calls);  // refills the caches
  for (auto& time : times) {
    const auto start = std::chrono::steady_clock::now();
    work.run(1);
    time = std::chrono::steady_clock::now() - start;
  }
  for (const auto time : times) std::printf("%.9f ", time.count());
  std::puts("");
}

void send_output(const job& work, long calls, std::span<float> output) {
  std::ranges::fill(output, NAN);  // an element that is not written must not pass
  work.restart();
  work.run(calls);
  work.publish();
  std::printf("%zu\n", output.size());
  std::fwrite(output.data(), sizeof(float), output.size(), stdout);
}

void serve(const std::string& workload, buffers memory, std::size_t bytes, bool copies,
           clockid_t clock) {
  std::vector<job> jobs;
  for (const auto& [contender, description] : entered()) {
    if (contender.workload != workload && contender.workload != every_workload) continue;
    jobs.push_back(contender.set_up(memory));
    std::printf("contender\t%s\t%s\n", contender.name, description.c_str());
  }
  for (const probe& each : probes(bytes, copies)) {
    jobs.push_back(each.work);
    std::printf("probe\t%s\t%zu\n", each.limit, each.amount);
  }
  std::puts("");

  std::string command;
  std::size_t index = 0;
  long calls = 0;
  while (std::fflush(stdout) == 0 && std::cin >> command >> index >> calls) {
    if (command == "time") send_time(jobs.at(index), calls, clock);
    else if (command == "each") send_each_time(jobs.at(index), calls);
    else send_output(jobs.at(index), calls, memory.output());
  }
}

}  // namespace

entries::entries(std::initializer_list<entry> added, const std::string& description) {
  for (const entry& each : added) entered().emplace_back(each, description);
}

}  // namespace bench

int main(int argc, char** argv) try {
  if (argc != 6)
    throw std::runtime_error("needs WORKLOAD FOLDER BYTES read|copy thread|wall; see tools/run");
  bench::serve(argv[1], bench::buffers(argv[2]), std::stoull(argv[3]),
               argv[4] == std::string("copy"),
               argv[5] == std::string("thread") ? CLOCK_THREAD_CPUTIME_ID : CLOCK_MONOTONIC);
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s: %s\n", argv[0], failure.what());
  return 1;
}
