#pragma once

namespace heddle::compiler {

inline constexpr const char* kPreludeName = "/<heddle>/prelude.h";

/// Read after Clang's own header and before each source. The program's -D options apply to it, so it has only reserved
/// names.
inline constexpr const char* kPrelude = R"cl(
#pragma clang system_header

#ifdef __HEDDLE_EXTENDS_1_2
#undef __OPENCL_C_VERSION__
#define __OPENCL_C_VERSION__ 120
#endif

#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif

#if defined(cl_intel_subgroups) && defined(__HEDDLE_INTEL_SUB_GROUPS)
#define __DECLARE __attribute__((overloadable, convergent))
#define __SHUFFLES(__T)                                             \
  __T __DECLARE intel_sub_group_shuffle(__T, uint);                 \
  __T __DECLARE intel_sub_group_shuffle_xor(__T, uint);             \
  __T __DECLARE intel_sub_group_shuffle_down(__T, __T, uint);       \
  __T __DECLARE intel_sub_group_shuffle_up(__T, __T, uint);
#define __VECTOR_SHUFFLES(__T) \
  __SHUFFLES(__T) __SHUFFLES(__T##2) __SHUFFLES(__T##3) __SHUFFLES(__T##4) __SHUFFLES(__T##8) __SHUFFLES(__T##16)
#define __BLOCKS(__N)                                                                   \
  uint##__N __DECLARE intel_sub_group_block_read##__N(const __global uint*);            \
  uint##__N __DECLARE intel_sub_group_block_read##__N(__read_only image2d_t, int2);     \
  void __DECLARE intel_sub_group_block_write##__N(__global uint*, uint##__N);           \
  void __DECLARE intel_sub_group_block_write##__N(__write_only image2d_t, int2, uint##__N);
#define __READ_WRITE_BLOCKS(__N)                                                        \
  uint##__N __DECLARE intel_sub_group_block_read##__N(__read_write image2d_t, int2);    \
  void __DECLARE intel_sub_group_block_write##__N(__read_write image2d_t, int2, uint##__N);
__VECTOR_SHUFFLES(float) __VECTOR_SHUFFLES(int) __VECTOR_SHUFFLES(uint)
__SHUFFLES(long) __SHUFFLES(unsigned long) __SHUFFLES(double) __SHUFFLES(half)
__BLOCKS() __BLOCKS(2) __BLOCKS(4) __BLOCKS(8)
#ifdef __opencl_c_read_write_images
__READ_WRITE_BLOCKS() __READ_WRITE_BLOCKS(2) __READ_WRITE_BLOCKS(4) __READ_WRITE_BLOCKS(8)
#endif
#undef __DECLARE
#undef __SHUFFLES
#undef __VECTOR_SHUFFLES
#undef __BLOCKS
#undef __READ_WRITE_BLOCKS
#endif
)cl";

}  // namespace heddle::compiler
