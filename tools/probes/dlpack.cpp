// Compiles only if DLPack 1.x is on the include path.
#include <dlpack/dlpack.h>

static_assert(DLPACK_MAJOR_VERSION == 1);
