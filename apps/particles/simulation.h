#pragma once
#include <span>

#include "common/compute.h"
#include "particles/reference.h"

namespace apps {

/// Particles on one device.
class Simulation {
 public:
  Simulation(const cl::Device& device, const World& world, const std::vector<Particle>& particles);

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
  cl::Kernel kernel_;
};

}  // namespace apps
