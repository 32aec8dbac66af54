// Sets up the C++ contenders of one workload, then runs each when ratios/worker.py asks for it.
//
// It first lists them and the probes, one a line, up to an empty line. Then "time INDEX CALLS" is
// answered with seconds, and "output INDEX CALLS" with a count of floats and their bytes.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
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

void send_time(const job& work, long calls) {
  work.restart();
  work.run(calls);  // refills the caches after the previous contender
  const auto start = std::chrono::steady_clock::now();
  work.run(calls);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  std::printf("%.9f\n", elapsed.count());
}

void send_output(const job& work, long calls, std::span<float> output) {
  std::ranges::fill(output, NAN);  // an element that is not written must not pass
  work.restart();
  work.run(calls);
  work.publish();
  std::printf("%zu\n", output.size());
  std::fwrite(output.data(), sizeof(float), output.size(), stdout);
}

void serve(const std::string& workload, buffers memory, std::size_t bytes, bool copies) {
  std::vector<job> jobs;
  for (const auto& [contender, description] : entered()) {
    if (contender.workload != workload) continue;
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
    if (command == "time") send_time(jobs.at(index), calls);
    else send_output(jobs.at(index), calls, memory.output());
  }
}

}  // namespace

entries::entries(std::initializer_list<entry> added, const std::string& description) {
  for (const entry& each : added) entered().emplace_back(each, description);
}

}  // namespace bench

int main(int argc, char** argv) try {
  if (argc != 5) throw std::runtime_error("needs WORKLOAD FOLDER BYTES read|copy; see tools/run");
  bench::serve(argv[1], bench::buffers(argv[2]), std::stoull(argv[3]),
               argv[4] == std::string("copy"));
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s: %s\n", argv[0], failure.what());
  return 1;
}
