// Loads a library at run time, and knows the names that OpenCL's has.
#pragma once

#include <ingot/system/files.hpp>
#include <ingot/system/windows.hpp>

#ifndef _WIN32
#include <dlfcn.h>
#endif

#include <system_error>

namespace ingot::detail::inline INGOT_DETAIL_ABI {

/// In the order of preference. An Android vendor may have no `libOpenCL.so`, and may keep OpenCL in
/// a folder that is not searched.
inline constexpr const char* opencl_library_names[] = {
#ifdef _WIN32
    "OpenCL.dll"
#else
    "libOpenCL.so.1",
    "libOpenCL.so",
    "/System/Library/Frameworks/OpenCL.framework/OpenCL",
    "libOpenCL-pixel.so",
    "libOpenCL-car.so",
    "libGLES_mali.so",
    sizeof(void*) == 8 ? "/vendor/lib64/egl/libGLES_mali.so" : "/vendor/lib/egl/libGLES_mali.so",
    "libmali.so",
    "libPVROCL.so"
#endif
};

/// It stays loaded.
class shared_library {
  void* handle_;

 public:
  std::string problem;  ///< Empty if it was loaded.

#ifdef _WIN32
  explicit shared_library(std::filesystem::path name) {
    constexpr unsigned long not_the_current_folder = 0x1000;  // LOAD_LIBRARY_SEARCH_DEFAULT_DIRS
    handle_ = windows::load_module(name.make_preferred().c_str(), nullptr, not_the_current_folder);
    if (const auto cause = static_cast<int>(windows::last_error()); !handle_)
      problem = text_of(name) + ": " + std::system_category().message(cause);
  }
  void* address_of(const char* name) const {
    return handle_ ? windows::find_symbol(handle_, name) : nullptr;
  }
#else
  explicit shared_library(const std::filesystem::path& name)
      : handle_(dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL)) {
    if (!handle_) problem = dlerror();
  }
  void* address_of(const char* name) const { return handle_ ? dlsym(handle_, name) : nullptr; }
#endif
};

}  // namespace ingot::detail::inline INGOT_DETAIL_ABI
