// Loads and unloads the DLL of windows_plugin.cpp, as an audio host or a game engine would.
#include <doctest/doctest.h>

#include <atomic>
#include <thread>

#include "support/system.hpp"

namespace {

struct plugin {
  HMODULE module = LoadLibraryW(L"plugin.dll");

  plugin() { REQUIRE(module != nullptr); }
  plugin(const plugin&) = delete;
  ~plugin() { FreeLibrary(module); }

  static bool is_loaded() { return GetModuleHandleW(L"plugin.dll") != nullptr; }

  bool works(const char* name) const {
    auto* const address = reinterpret_cast<void*>(GetProcAddress(module, name));
    return address && reinterpret_cast<float (*)(float)>(address)(2) == 320'000;
  }
};

}  // namespace

TEST_CASE("a DLL whose programs have ended unloads, and leaves no thread") {
  const long before = support::threads_in_process();
  for (int i = 0; i < 20; ++i) {
    CHECK(plugin().works("with_local_threads"));
    CHECK(!plugin::is_loaded());
  }
  CHECK(support::threads_in_process() == before);
}

TEST_CASE("a thread may end before or after the DLL that it has called") {
  for (int i = 0; i < 20; ++i) {
    std::atomic<int> right = 0;
    std::atomic<bool> called = false, unloaded = false;
    std::thread outliving;
    {
      const plugin loaded;
      std::thread([&] { right += loaded.works("unprepared"); }).join();
      outliving = std::thread([&] {
        right += loaded.works("unprepared"), called = true;
        while (!unloaded) Sleep(1);
      });
      while (!called) Sleep(1);
    }
    unloaded = true, outliving.join();
    CHECK(right == 2);
    CHECK(plugin().works("unprepared"));
    CHECK(!plugin::is_loaded());
  }
}

#ifndef __clang__
TEST_CASE("wide vectors need no aligned stack" * doctest::skip(!__builtin_cpu_supports("avx"))) {
  CHECK(plugin().works("through_unaligned_memory"));
}
#endif

// The process must then end, too.
TEST_CASE("a DLL with a static program stays loaded for the sake of its threads") {
  CHECK(plugin().works("with_static_threads"));
  CHECK(plugin::is_loaded());
  CHECK(plugin().works("with_static_threads"));
  Sleep(50);
}
