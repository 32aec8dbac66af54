// The version of ingot, which a test compares with that of meson.build.
#pragma once

#define INGOT_VERSION_MAJOR 0
#define INGOT_VERSION_MINOR 1
#define INGOT_VERSION_PATCH 0

/// For comparisons: 1.2.3 is 10203.
#define INGOT_VERSION \
  (INGOT_VERSION_MAJOR * 10000 + INGOT_VERSION_MINOR * 100 + INGOT_VERSION_PATCH)
