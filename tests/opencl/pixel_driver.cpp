// Stands in for the library of a Pixel, which exports only these two functions. Oclgrind does the
// work.
#include <dlfcn.h>

namespace {
void* driver = nullptr;
}

// NOLINTBEGIN(readability-identifier-naming)
extern "C" void enableOpenCL() { driver = dlopen("/usr/lib/oclgrind/liboclgrind-rt.so", RTLD_NOW); }
extern "C" void* loadOpenCLPointer(const char* name) {
  return driver ? dlsym(driver, name) : nullptr;
}
// NOLINTEND(readability-identifier-naming)
