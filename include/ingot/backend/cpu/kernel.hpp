// A kernel as the CPU runs it: code to instantiate, and words to pass at run time.
#pragma once

#include <ingot/backend/cpu/emit.hpp>

namespace ingot::detail {

struct kernel_summary {
  kernel_kind kind;
  dtype element;          ///< Of a matrix product, or of what a check reads.
  nest_listing nests[3];  ///< A product's left operand, right operand and result; otherwise one.
  i64 scratch_bytes, packed_bytes;
  i64 flops, bytes;
  product_method method;
  tile_shapes shapes;
  int border_word;  ///< Where its frames are listed, or 0.
  int launches;     ///< 1, or those of a barrier's body.
};

struct cpu_kernel : kernel_summary {
  list<u64> instructions;
  list<i64> words;
  list<size_term> sizes;   ///< Those that follow the schedule's.
  list<int> buffer_words;  ///< For a kernel with loops, the words that name a buffer.
};

template <int Room>
struct kept_kernel : kernel_summary {
  kept_list<u64, Room, 2> instructions;
  kept_list<i64, Room, 4> words;
  kept_list<size_term, Room> sizes;
  kept_list<int, Room> buffer_words;

  constexpr int room() const {
    return room_for({instructions.room(), words.room(), sizes.room(), buffer_words.room()});
  }

  static constexpr kept_kernel of(const cpu_kernel& k) {
    kept_kernel kept{k, {}, {}, {}, {}};
    kept.instructions.keep(k.instructions), kept.words.keep(k.words), kept.sizes.keep(k.sizes);
    kept.buffer_words.keep(k.buffer_words);
    return kept;
  }
  constexpr cpu_kernel borrow() const {
    return {*this, instructions.borrow(), words.borrow(), sizes.borrow(), buffer_words.borrow()};
  }
};

}  // namespace ingot::detail
