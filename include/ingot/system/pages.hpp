// Advice on pages of memory, which only Linux is given.
#pragma once

#include <ingot/core/config.hpp>
#include <ingot/core/dtype.hpp>

#include <cstddef>

namespace ingot::detail {

#ifdef __linux__
/// Declared here, since <sys/mman.h> would bring a hundred macros to every user.
extern "C" int ingot_madvise(void*, std::size_t, int) noexcept INGOT_DETAIL_SYMBOL("madvise");
extern "C" int ingot_page_size() noexcept INGOT_DETAIL_SYMBOL("getpagesize");
#endif

/// Gives the pages within some bytes back to the system, and loses what they held. An allocator may
/// keep the pages of a block that is only freed.
INGOT_DETAIL_TAGGED inline void release_pages([[maybe_unused]] char* start,
                                              [[maybe_unused]] i64 bytes) {
#ifdef __linux__
  constexpr i64 worth_a_call = i64{32} << 10;
  constexpr int discard = 4;  // MADV_DONTNEED
  const i64 page = ingot_page_size(),
            skipped = -static_cast<i64>(reinterpret_cast<std::uintptr_t>(start)) & (page - 1);
  if (const i64 whole = (bytes - skipped) / page * page; whole >= worth_a_call)
    ingot_madvise(start + skipped, static_cast<std::size_t>(whole), discard);
#endif
}

INGOT_DETAIL_TAGGED inline void ask_for_huge_pages([[maybe_unused]] char* start,
                                                   [[maybe_unused]] i64 bytes) {
#ifdef __linux__
  constexpr int use_huge_pages = 14;  // MADV_HUGEPAGE
  ingot_madvise(start, static_cast<std::size_t>(bytes), use_huge_pages);
#endif
}

}  // namespace ingot::detail
