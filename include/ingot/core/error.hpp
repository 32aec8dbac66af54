// The exception that ingot throws, and the one function that raises it.
#pragma once

#include <ingot/core/config.hpp>

#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>

namespace ingot {

/// Every run-time failure.
class error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

namespace detail::inline INGOT_DETAIL_ABI {

/// Throws `error`; without exceptions, prints the message and aborts.
[[noreturn]] INGOT_DETAIL_COLD inline void fail_with(const char* message) {
#ifdef __cpp_exceptions
  throw error(message);
#else
  std::fprintf(stderr, "%s\n", message);
  std::abort();
#endif
}

/// Fails with a short printf-style message. Reached in constant evaluation, it stops the build, and
/// the compiler shows the call with its message.
[[noreturn]] INGOT_DETAIL_COLD INGOT_DETAIL_PRINTF(1, 2) inline void fail(const char* format, ...) {
  char message[512];
  std::va_list values;
  va_start(values, format);
  std::vsnprintf(message, sizeof message, format, values);
  va_end(values);
  fail_with(message);
}

}  // namespace detail::inline INGOT_DETAIL_ABI
}  // namespace ingot
