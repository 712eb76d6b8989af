#pragma once
#include <memory>
#include <span>

#include "particles/simulation.h"
#include "particles/swarm.h"

namespace apps {

/// Draws particles with OpenGL, as points from a vertex buffer that OpenCL shares.
class GlView {
 public:
  enum class Output : uint8_t { Window, Pixels };

  /// The vertex buffer starts with the swarm's particles.
  static std::unique_ptr<GlView> open(Output output, int width, int height, const Swarm& swarm);
  virtual ~GlView() = default;

  virtual SharedVertices vertices() const = 0;
  /// OpenGL has finished with the vertex buffer when this returns.
  virtual void draw() = 0;
  /// Gives what was drawn, as Screen::show() takes it.
  virtual void read(std::span<uint32_t> frame) = 0;
  /// Shows what was drawn in the window. Returns false when the viewer has seen enough.
  virtual bool present() = 0;
};

}  // namespace apps
