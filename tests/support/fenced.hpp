// Memory between two pages that cannot be touched, so that a stray access ends the test.
#pragma once

#include <doctest/doctest.h>
#include <sys/mman.h>
#include <unistd.h>

namespace support {

class fenced_pages {
  const std::size_t page_ = static_cast<std::size_t>(sysconf(_SC_PAGESIZE)), size_;
  char* const all_ = static_cast<char*>(
      mmap(nullptr, size_ + 2 * page_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));

 public:
  explicit fenced_pages(std::size_t bytes) : size_((bytes / page_ + 1) * page_) {
    REQUIRE(mprotect(all_ + page_, size_, PROT_READ | PROT_WRITE) == 0);
  }
  fenced_pages(const fenced_pages&) = delete;
  ~fenced_pages() { munmap(all_, size_ + 2 * page_); }

  /// Room against the first fence, or against the second.
  void* place(std::size_t bytes, bool at_end) const {
    return all_ + page_ + (at_end ? size_ - bytes : 0);
  }
};

}  // namespace support
