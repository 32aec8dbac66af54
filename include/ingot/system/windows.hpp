// The few functions of Windows that ingot calls. <windows.h> would bring thousands of macros to
// every user, and may be there already, so they have names of their own here.
#pragma once

#include <ingot/core/config.hpp>

#ifdef _WIN32
#ifndef _WIN64
#error "ingot: on Windows it needs a 64-bit target"
#endif

namespace ingot::detail::windows {

unsigned long thread_id() noexcept INGOT_DETAIL_SYMBOL("GetCurrentThreadId");
unsigned long last_error() noexcept INGOT_DETAIL_SYMBOL("GetLastError");
int find_module(unsigned long flags, const void* name_or_address, void** module) noexcept
    INGOT_DETAIL_SYMBOL("GetModuleHandleExW");
void* load_module(const wchar_t* name, void* reserved, unsigned long flags) noexcept
    INGOT_DETAIL_SYMBOL("LoadLibraryExW");
int free_module(void* module) noexcept INGOT_DETAIL_SYMBOL("FreeLibrary");
void* find_symbol(void* module, const char* name) noexcept INGOT_DETAIL_SYMBOL("GetProcAddress");
unsigned long new_slot(void (*destroy)(void*)) noexcept INGOT_DETAIL_SYMBOL("FlsAlloc");
int free_slot(unsigned long slot) noexcept INGOT_DETAIL_SYMBOL("FlsFree");
void* slot_value(unsigned long slot) noexcept INGOT_DETAIL_SYMBOL("FlsGetValue");
int set_slot(unsigned long slot, void* value) noexcept INGOT_DETAIL_SYMBOL("FlsSetValue");

/// Flags of `find_module`.
inline constexpr unsigned long no_reference = 2, by_address = 4;

/// Whether it lies in a DLL, and not in the program itself.
INGOT_DETAIL_TAGGED inline bool is_in_library(const void* address) {
  void *own = nullptr, *program = nullptr;
  find_module(no_reference | by_address, address, &own),
      find_module(no_reference, nullptr, &program);
  return own != program;
}

}  // namespace ingot::detail::windows
#endif
