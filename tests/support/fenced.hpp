// Memory between two pages that cannot be touched, so that a stray access ends the test.
#pragma once

#include <doctest/doctest.h>

#include "support/system.hpp"

namespace support {

class fenced_pages {
  static constexpr std::size_t page = 1 << 16;  // A multiple of every system's.
  const std::size_t size_;
  char* const all_ = reserve_pages(size_ + 2 * page);

 public:
  explicit fenced_pages(std::size_t bytes) : size_((bytes / page + 1) * page) {
    REQUIRE(open_pages(all_ + page, size_));
  }
  fenced_pages(const fenced_pages&) = delete;
  ~fenced_pages() { free_pages(all_, size_ + 2 * page); }

  /// Room against the first fence, or against the second.
  void* place(std::size_t bytes, bool at_end) const {
    return all_ + page + (at_end ? size_ - bytes : 0);
  }
};

}  // namespace support
