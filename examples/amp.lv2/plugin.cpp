// The amplifier of amp.cpp as an LV2 plugin, with one channel.
#include <lv2/core/lv2.h>

#include <cstdio>

#include "../support/built_in_amp.hpp"

namespace {

using namespace amp;

struct plugin {
  processor process = built_in();
  float* ports[2] = {};  // in and out, as in manifest.ttl; they may be one buffer
};

plugin& self(LV2_Handle handle) { return *static_cast<plugin*>(handle); }

// No exception may reach the host.
LV2_Handle instantiate(const LV2_Descriptor*, double, const char*, const LV2_Feature* const*) try {
  return new plugin;
} catch (const std::exception& failure) {
  std::fprintf(stderr, "amp: %s\n", failure.what());
  return nullptr;
}

void connect_port(LV2_Handle handle, std::uint32_t port, void* data) {
  if (port < 2) self(handle).ports[port] = static_cast<float*>(data);
}

void activate(LV2_Handle handle) { self(handle).process.reset(); }

// No allocation, lock or system call, for a block of any size.
void run(LV2_Handle handle, std::uint32_t count) {
  auto& [process, ports] = self(handle);
  process.into(view<float, 1, frames>(ports[1], frames(count)),
               view<const float, 1, frames>(ports[0], frames(count)));
}

void cleanup(LV2_Handle handle) { delete &self(handle); }

}  // namespace

LV2_SYMBOL_EXPORT const LV2_Descriptor* lv2_descriptor(std::uint32_t index) {
  static constexpr LV2_Descriptor only{"urn:ingot:amp", instantiate, connect_port, activate, run,
                                       nullptr,         cleanup,     nullptr};
  return index == 0 ? &only : nullptr;
}
