// Makes the assembler write every aligned move of a vector as an unaligned one, which is as fast.
//
// On Windows g++ aligns the stack to 16 bytes, but keeps wider vectors there with moves that fault
// unless they are aligned (GCC's bug 54412). Only some builds of it are patched.
#if defined(_WIN64) && !defined(__clang__)
#define INGOT_DETAIL_ASSEMBLE_AS(aligned, unaligned) \
  ".macro " #aligned " operands:vararg\n" #unaligned " \\operands\n.endm\n"
// clang-format off
__asm__(".ifndef .Lingot_unaligned\n.set .Lingot_unaligned, 1\n"
        INGOT_DETAIL_ASSEMBLE_AS(vmovaps, vmovups)
        INGOT_DETAIL_ASSEMBLE_AS(vmovapd, vmovupd)
        INGOT_DETAIL_ASSEMBLE_AS(vmovdqa, vmovdqu)
        INGOT_DETAIL_ASSEMBLE_AS(vmovdqa32, vmovdqu32)
        INGOT_DETAIL_ASSEMBLE_AS(vmovdqa64, vmovdqu64)
        ".endif");
// clang-format on
#undef INGOT_DETAIL_ASSEMBLE_AS
#endif
