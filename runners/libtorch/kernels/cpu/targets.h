// The instruction sets that the kernels are compiled for, besides the compiler's baseline. Highway picks one
// at run time. Include this before any header of Highway.
#pragma once

// The kernels keep arrays of vectors in registers, which rules out vectors of unknown length. The others
// would add compile time and nothing that the kernels use. AVX3_DL brings VNNI, and AVX3_ZEN4 bfloat16
// products.
#define HWY_DISABLED_TARGETS \
  (HWY_ALL_SVE | HWY_RVV | HWY_NEON_BF16 | HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_SPR | HWY_AVX10_2)
