#pragma once
#include "compiler/prepare/prepare.h"

namespace heddle::compiler::nvptx {

/// Which work-items of a group share a warp. A load costs a cycle for each cache line that its warp touches.
enum class WarpShape : uint8_t {
  Row,     ///< Neighbours in dimension 0.
  Tile,    ///< kTileWidth x kTileHeight, for accesses that run across the range at an angle.
  Column,  ///< Neighbours in dimension 1, for kernels that take that as the innermost index.
};
inline constexpr uint32_t kTileWidth = 8;
inline constexpr uint32_t kTileHeight = 4;

/// How the work-items of a group are dealt to the threads of a block.
struct Layout {
  std::array<uint32_t, 3> group{};  ///< Zeros if the launch class does not say.
  uint32_t width = 1;               ///< Work-items in a thread.
  unsigned stacked = 0;             ///< The dimension along which those lie.
  WarpShape shape = WarpShape::Row;

  uint32_t items() const { return group[0] * group[1] * group[2]; }
  uint32_t threads() const { return items() / width; }
  uint32_t threads_along(unsigned dimension) const { return group[dimension] / (dimension == stacked ? width : 1); }
};

/// With the most work-items in a thread, up to `width`, that the group and the kernel allow.
Layout choose_layout(const PreparedKernel& kernel, uint32_t width);

}  // namespace heddle::compiler::nvptx
