#pragma once

namespace heddle::compiler {

/// What the vectoriser needs to know about a CPU.
struct VectorUnit {
  unsigned lanes = 4;  ///< Of 32 bits, in one register.
  unsigned registers = 16;
  bool has_mask_registers = false;
  bool has_masked_access = false;  ///< For 32-bit and 64-bit elements; with mask registers, for all.
  bool has_gather = false;
  bool has_scatter = false;
  bool has_streaming_stores = false;  ///< x86's, which write a line without reading it first.
  bool has_slow_masks = false;        ///< AMD's AVX2: a masked store is microcode, and a masked load is not prefetched.
};

}  // namespace heddle::compiler
