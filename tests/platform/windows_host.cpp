// Loads and unloads the DLL of windows_plugin.cpp, as an audio host or a game engine would.
#include <doctest/doctest.h>

#include <future>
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
    std::promise<bool> called;
    std::promise<void> unloaded;
    std::thread outliving;
    {
      const plugin loaded;
      CHECK(std::async(std::launch::async, [&] { return loaded.works("unprepared"); }).get());
      outliving = std::thread([&] {
        called.set_value(loaded.works("unprepared"));
        unloaded.get_future().wait();
      });
      CHECK(called.get_future().get());
    }
    unloaded.set_value(), outliving.join();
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
