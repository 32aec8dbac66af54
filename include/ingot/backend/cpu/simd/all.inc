// The kernels of one instruction set. The includer supplies xsimd and the namespace.
// clang-format off
#include <ingot/backend/cpu/simd/vector.inc>
#include <ingot/backend/cpu/simd/twice.inc>
#include <ingot/backend/cpu/simd/elementary.inc>
#include <ingot/backend/cpu/simd/activation.inc>
#include <ingot/backend/cpu/simd/math.inc>
#include <ingot/backend/cpu/simd/memory.inc>
#include <ingot/backend/cpu/simd/reduce.inc>
#include <ingot/backend/cpu/simd/step.inc>
#include <ingot/backend/cpu/simd/tile.inc>
#include <ingot/backend/cpu/simd/product.inc>
#include <ingot/backend/cpu/simd/winograd.inc>
#include <ingot/backend/cpu/simd/nest.inc>
// clang-format on
