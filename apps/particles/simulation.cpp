#include "particles/simulation.h"

#include "common/fail.h"
#include "kernel_source.h"

namespace apps {
namespace {

Compute set_up(const cl::Device& device, const std::optional<SharedVertices>& vertices) {
  if (!vertices) return {device, kKernelSource};
  if (device.getInfo<CL_DEVICE_EXTENSIONS>().find("cl_khr_gl_sharing") == std::string::npos)
    fail(label_of(device), " cannot share with OpenGL: it lacks cl_khr_gl_sharing");
  const cl::Platform platform(device.getInfo<CL_DEVICE_PLATFORM>());
  const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                              reinterpret_cast<cl_context_properties>(platform()),
                                              CL_GL_CONTEXT_KHR,
                                              vertices->context,
                                              vertices->display_kind,
                                              vertices->display,
                                              0};
  return {device, kKernelSource, "", properties};
}

}  // namespace

Simulation::Simulation(const cl::Device& device, const World& world, const std::vector<Particle>& particles,
                       const std::optional<SharedVertices>& vertices)
    : count_(particles.size()), compute_(set_up(device, vertices)) {
  if (count_ == 0) return;  // There can be more ranks than particles, and OpenCL has no empty buffers.
  std::vector<Attractor> attractors(world.attractors, world.attractors + world.attractor_count);
  if (attractors.empty()) attractors.emplace_back();
  std::vector<cl_uint> offsets;
  offsets.reserve(count_);
  for (const Particle& particle : particles)
    offsets.push_back(static_cast<int>(particle.y) * world.width + static_cast<int>(particle.x));

  if (vertices) {
    particles_ = cl::BufferGL(compute_.context, CL_MEM_READ_WRITE, vertices->buffer);
    shared_ = {particles_};
  } else {
    particles_ = compute_.upload(particles, CL_MEM_READ_WRITE);
  }
  offsets_ = compute_.upload(offsets, CL_MEM_WRITE_ONLY | CL_MEM_ALLOC_HOST_PTR);
  attractors_ = compute_.upload(attractors);
  kernel_ = compute_.kernel("advance", particles_, offsets_, static_cast<cl_int>(count_), attractors_,
                            world.attractor_count, cl_float2{{world.push_x, world.push_y}}, world.width, world.height);
}

void Simulation::advance() const {
  if (count_ == 0) return;
  if (!shared_.empty()) compute_.queue.enqueueAcquireGLObjects(&shared_);
  compute_.queue.enqueueNDRangeKernel(kernel_, cl::NullRange, (count_ + 255) / 256 * 256);
  if (!shared_.empty()) compute_.queue.enqueueReleaseGLObjects(&shared_);
}

void Simulation::draw(std::span<const uint32_t> colours, std::span<uint32_t> frame) const {
  if (count_ == 0) return;
  auto* offsets = static_cast<cl_uint*>(
      compute_.queue.enqueueMapBuffer(offsets_, CL_BLOCKING, CL_MAP_READ, 0, count_ * sizeof(cl_uint)));
  for (size_t i = 0; i < count_; i++) frame[offsets[i]] = colours[i];
  compute_.queue.enqueueUnmapMemObject(offsets_, offsets);
}

void Simulation::read(std::span<Particle> particles) const {
  if (count_ > 0)
    compute_.queue.enqueueReadBuffer(particles_, CL_BLOCKING, 0, particles.size_bytes(), particles.data());
}

}  // namespace apps
