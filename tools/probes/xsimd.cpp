// Compiles only if xsimd 13.2 or later is on the include path.
#include <xsimd/config/xsimd_config.hpp>

static_assert(XSIMD_VERSION_MAJOR * 100 + XSIMD_VERSION_MINOR >= 1302);
