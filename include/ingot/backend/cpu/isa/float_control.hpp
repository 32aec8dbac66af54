// The controls of a core: treating subnormal numbers as zero for a while, and waiting in a loop.
#pragma once

#include <ingot/core/config.hpp>
#include <ingot/core/dtype.hpp>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

/// A thread's floating-point control register.
struct float_control {
#if defined(__x86_64__)
  static constexpr u64 flush_bits = 0x8040;  // Flush to zero, and denormals are zero.
  static constexpr u64 status_bits = 0x3f;
  static u64 mode() { return __builtin_ia32_stmxcsr(); }
  static void set_mode(u64 bits) { __builtin_ia32_ldmxcsr(static_cast<unsigned>(bits)); }
#elif defined(__aarch64__)
  static constexpr u64 flush_bits = u64{1} << 24, status_bits = 0;
  static u64 mode() {
    u64 bits = 0;
    __asm__ volatile("mrs %0, fpcr" : "=r"(bits));
    return bits;
  }
  static void set_mode(u64 bits) { __asm__ volatile("msr fpcr, %0" : : "r"(bits) : "memory"); }
#elif defined(__ARM_FP)
  static constexpr u64 flush_bits = u64{1} << 24, status_bits = 0xf800009f;
  static u64 mode() {
    unsigned bits = 0;
    __asm__ volatile("vmrs %0, fpscr" : "=r"(bits));
    return bits;
  }
  static void set_mode(u64 bits) {
    __asm__ volatile("vmsr fpscr, %0" : : "r"(static_cast<unsigned>(bits)) : "memory");
  }
#else  // There is no such mode, and subnormal numbers stay.
  static constexpr u64 flush_bits = 0, status_bits = 0;
  static u64 mode() { return 0; }
  static void set_mode(u64) {}
#endif
};

/// Changes only the bits that it has to, so the exception flags that kernels raise stay raised.
class denormals_flushed : float_control {
  u64 changed_;

 public:
  explicit denormals_flushed(bool wanted) : denormals_flushed(wanted, wanted ? mode() : 0) {}
  /// For a caller that has read the mode already. A reading takes up to 10 ns.
  denormals_flushed(bool wanted, u64 before) : changed_(wanted ? ~before & flush_bits : 0) {
    if (changed_) set_mode(before | changed_);
  }
  denormals_flushed(const denormals_flushed&) = delete;
  denormals_flushed& operator=(const denormals_flushed&) = delete;
  ~denormals_flushed() {
    if (changed_) set_mode(mode() & ~changed_);
  }
};

/// Tells the core that the thread is spinning.
inline void relax() {
#ifdef __x86_64__
  __builtin_ia32_pause();
#endif
}

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
