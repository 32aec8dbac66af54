// The probes of the machine's limits, built for the widest vectors that the peers may use.
#include "limits.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>

namespace bench {
namespace {

#if defined(__AVX512F__)
constexpr std::size_t lanes = 16, chains = 16;
#elif defined(__AVX__)
constexpr std::size_t lanes = 8, chains = 12;
#else
constexpr std::size_t lanes = 4, chains = 12;
#endif
using vector [[gnu::vector_size(lanes * sizeof(float))]] = float;

volatile float half = 0.5f;
volatile vector sink;

/// Independent chains, more than the latency times the number of units.
probe multiply_add() {
  constexpr std::size_t steps = 1 << 14;
  return {"FMA", 2 * lanes * chains * steps, repeat([] {
            const vector factor = vector{} + half;
            vector sums[chains];
            for (vector& sum : sums) sum = vector{} + half;
            for (std::size_t step = 0; step < steps; ++step) {
#pragma GCC unroll 16
              for (vector& sum : sums) sum = sum * factor + factor;
            }
            for (const vector& sum : sums) sink = sum;
          })};
}

using block = std::shared_ptr<void>;

block allocate(std::size_t bytes) {
  constexpr std::size_t huge_page = 2 << 20;
  block memory(std::aligned_alloc(huge_page, (bytes / huge_page + 1) * huge_page), std::free);
  if (!memory) throw std::bad_alloc();
  madvise(memory.get(), bytes, MADV_HUGEPAGE);
  std::memset(memory.get(), 1, bytes);
  return memory;
}

/// One core often moves more through several streams than through one.
template <std::size_t Streams, bool Copies>
probe stream(const block& memory, std::size_t bytes) {
  constexpr std::size_t run = 4, parts = Streams * (Copies ? 2 : 1);
  // An odd number of runs keeps the streams in different sets of the cache.
  const std::size_t length = ((bytes / sizeof(vector) / parts / run - 1) | 1) * run;
  return {"memory", parts * length * sizeof(vector), repeat([=] {
            auto* data = static_cast<volatile vector*>(memory.get());
            for (std::size_t i = 0; i < length; i += run) {
#pragma GCC unroll 32
              for (std::size_t j = 0; j < Streams * run; ++j) {
                const std::size_t at = j / run * length + i + j % run;
                [[maybe_unused]] const vector value = data[at];
                if constexpr (Copies) data[Streams * length + at] = value;
              }
            }
          })};
}

probe library_copy(const block& memory, std::size_t bytes) {
  const std::size_t count = bytes / 2 / sizeof(cache_line);
  return {"memory", 2 * count * sizeof(cache_line), repeat([=] {
            auto* data = static_cast<cache_line*>(memory.get());
            std::copy_n(data, count, data + count);
          })};
}

}  // namespace

std::vector<probe> probes(std::size_t bytes, bool copies) {
  bytes = std::max<std::size_t>(bytes, 16 << 10);  // in less, the loop's own cost would show
  const block memory = allocate(bytes);
  if (copies) {
    return {multiply_add(), stream<1, true>(memory, bytes), stream<4, true>(memory, bytes),
            library_copy(memory, bytes)};
  }
  return {multiply_add(), stream<1, false>(memory, bytes), stream<4, false>(memory, bytes),
          stream<8, false>(memory, bytes)};
}

}  // namespace bench
