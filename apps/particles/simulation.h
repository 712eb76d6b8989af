#pragma once
#include <optional>
#include <span>

#include "common/compute.h"
#include "particles/reference.h"

namespace apps {

/// An OpenGL vertex buffer of particles, and its context as cl_khr_gl_sharing names it.
struct SharedVertices {
  cl_GLuint buffer;
  cl_context_properties context, display_kind, display;
};

/// Particles on one device.
class Simulation {
 public:
  /// `vertices`, if given, holds `particles` already, and is where they move.
  Simulation(const cl::Device& device, const World& world, const std::vector<Particle>& particles,
             const std::optional<SharedVertices>& vertices = {});

  /// Queues one step.
  void advance() const;
  void finish() const { compute_.queue.finish(); }

  /// Puts each particle's colour at its place in `frame`. Later particles cover earlier ones.
  void draw(std::span<const uint32_t> colours, std::span<uint32_t> frame) const;

  void read(std::span<Particle> particles) const;

 private:
  size_t count_;
  Compute compute_;
  cl::Buffer particles_, offsets_, attractors_;
  std::vector<cl::Memory> shared_;  ///< With OpenGL.
  cl::Kernel kernel_;
};

}  // namespace apps
