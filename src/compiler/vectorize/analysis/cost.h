#pragma once
#include "compiler/vectorize/analysis/shape_analysis.h"

namespace heddle::compiler {

/// A rough model of the code where a region spends its time: its heaviest innermost loop, or else all of it.
struct Workload {
  bool is_loop = false;
  bool diverges = false;      ///< The loop does.
  double serial_cycles = 0;   ///< For one work-item by itself.
  double cycles = 0;          ///< That the vector units need for one vector.
  double serial_part = 0;     ///< Of those, for what goes lane by lane, or nearly.
  double scalar_cycles = 0;   ///< For the uniform work, which any number of vectors share.
  double latency = 0;         ///< Of the longest chain: around the loop, or through the region.
  unsigned registers = 0;     ///< Vector values live at once.
  unsigned vector_bits = 0;   ///< The size of its widest arithmetic on vector types.
  unsigned narrow_bytes = 0;  ///< 1 or 2 if no access has a longer stride, else 0.
  unsigned size = 0;          ///< Instructions in the whole region that each further vector copies.
  unsigned scattered = 0;     ///< Of them, accesses that go lane by lane.
};

/// A register holds `register_lanes` words.
Workload estimate_workload(const ControlTree& tree, const ShapeAnalysis& shapes, unsigned register_lanes);

/// Whether rows of a block would share vector loads in that code.
bool rows_share_loads(const ControlTree& tree, const ShapeAnalysis& shapes);

/// The size of the variables that are still in memory.
uint64_t private_bytes(const llvm::Function& function);

/// How much of its work the kernel's author already wrote in vectors that fill a register of `lanes` words.
double share_already_wide(llvm::Function& function, unsigned lanes);

}  // namespace heddle::compiler
