// The kernels of one instruction set. `isa/traits.hpp` lists what must come before them.
#include <ingot/backend/cpu/kernels/math/basic.inc>
#include <ingot/backend/cpu/kernels/math/vector_pair.inc>
#include <ingot/backend/cpu/kernels/math/convert.inc>
#include <ingot/backend/cpu/kernels/math/elementary.inc>
#include <ingot/backend/cpu/kernels/math/activation.inc>
#include <ingot/backend/cpu/kernels/math/pointwise.inc>
#include <ingot/backend/cpu/kernels/nest/memory.inc>
#include <ingot/backend/cpu/kernels/nest/reduce.inc>
#include <ingot/backend/cpu/kernels/nest/step.inc>
#include <ingot/backend/cpu/kernels/nest/nest.inc>
#include <ingot/backend/cpu/kernels/gemm/tile.inc>
#include <ingot/backend/cpu/kernels/gemm/microkernel.inc>
#include <ingot/backend/cpu/kernels/gemm/table.inc>
#include <ingot/backend/cpu/kernels/gemm/pack.inc>
#include <ingot/backend/cpu/kernels/gemm/winograd.inc>
#include <ingot/backend/cpu/kernels/entries.inc>
