#pragma once
#include "compiler/passes/prepare.h"

namespace heddle::compiler {

/// Whether the kernel's accesses are much closer together along dimension 1 than along dimension 0, as when its author
/// took dimension 0 for the row. Lanes should then follow dimension 1.
bool is_better_transposed(const PreparedKernel& kernel);

/// A transposed kernel's item function and entry point exchange the first two dimensions.
inline unsigned exchanged(unsigned dimension, bool transposed) {
  return transposed && dimension < 2 ? 1 - dimension : dimension;
}

/// The facts, as they then see them.
protocol::LaunchClass transposed(protocol::LaunchClass launch);

}  // namespace heddle::compiler
