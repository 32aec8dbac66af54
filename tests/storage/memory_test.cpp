// Giving pages back to the system.
#include <doctest/doctest.h>

#include <algorithm>
#include <ingot/storage/memory.hpp>

using namespace ingot::detail;

TEST_CASE("released pages lose their contents, and the bytes around them do not") {
  constexpr i64 size = 1 << 20, margin = 100;
  const memory block(size);
  char* const bytes = block.data();
  std::fill_n(bytes, size, 1);
  release_pages(bytes + margin, size - 2 * margin);
  CHECK(std::count(bytes, bytes + margin, 1) == margin);
  CHECK(std::count(bytes + size - margin, bytes + size, 1) == margin);
#ifdef __linux__
  CHECK(std::count(bytes, bytes + size, 0) > size / 2);
#endif
}
