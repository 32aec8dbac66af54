// What the implementations of a workload share: their buffers, and the form they are called in.
//
// To add a workload, add a line to ratios/table.py, an entry to a file of with_ingot/, and one for
// each of its peers to the file of that name in peers/.
#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <initializer_list>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace bench {

struct alignas(64) cache_line {
  float values[16];
};

/// The memory of one workload. All its contenders read and write the very same, aligned, floats.
class buffers {
 public:
  /// The folder has a file of raw elements for each input.
  explicit buffers(std::string folder) : folder_(std::move(folder)) {}

  std::string path(const std::string& name) const { return folder_ + "/" + name; }
  /// Copies an input, which must have just this size, to memory of the contender's own.
  void read(const std::string& name, std::span<std::byte> to) const;
  const float* input(const std::string& name, std::size_t count);
  float* output(std::size_t count);
  std::span<float> output() const { return output_; }

 private:
  float* allocate(std::span<float>& slot, std::size_t count);

  std::string folder_;
  std::deque<std::vector<cache_line>> memory_;
  std::map<std::string, std::span<float>> inputs_;
  std::span<float> output_;
};

struct job {
  /// Computes the output so many times. This is all that is timed.
  std::function<void(long)> run;
  /// Goes back to the first state, where the calls change it.
  std::function<void()> restart = [] {};
  /// Fills the shared output, where the calls write to memory of their own.
  std::function<void()> publish = [] {};
};

/// The loop is compiled with the call, since an indirect call costs as much as a 4x4 matmul.
job repeat(auto call) {
  return {[call = std::move(call)](long count) mutable {
    for (; count > 0; --count) {
      call();
      asm volatile("" : : "r"(&call) : "memory");  // each call must read and write afresh
    }
  }};
}

/// In place of a workload's name, for a file that is compiled anew for each program.
inline constexpr const char* every_workload = "*";

struct entry {
  std::string workload;
  const char* name;  // "ingot", or a peer's
  job (*set_up)(buffers&);
};

/// A file enters its contenders by defining one of these, so a program has those that it links.
struct entries {
  entries(std::initializer_list<entry> added, const std::string& description = "");
};

}  // namespace bench
