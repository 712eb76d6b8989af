#pragma once
#include <array>
#include <cstdint>

namespace heddle {

/// An OpenGL object, for Device::import_gl().
struct GlObjectName {
  uint32_t target = 0;  ///< What it is bound to, or 0 for a buffer.
  uint32_t name = 0;
};

/// One image of a texture or a renderbuffer. In the device's memory it has no gaps.
struct GlImageShape {
  int level = 0;
  uint32_t face = 0;  ///< Of a cube map.
  bool is_array = false;
  uint32_t texel_size = 0;
  std::array<uint64_t, 3> extent{};
};

/// An OpenGL object that a device reaches without the host. Every call, and the destructor, needs a GL context of its
/// share group current. Each function has finished its work when it returns, or throws Error.
class GlImport {
 public:
  virtual ~GlImport() = default;

  /// Takes the object from GL until unmap(). The functions below need that.
  virtual void map() = 0;
  virtual void unmap() noexcept = 0;

  /// Of a buffer that has at least `size` bytes.
  virtual uint64_t address(uint64_t size) = 0;
  /// Whether the two below work for this image.
  virtual bool reaches(const GlImageShape& image) = 0;
  virtual void read(const GlImageShape& image, uint64_t to) = 0;
  virtual void write(const GlImageShape& image, uint64_t from) = 0;
};

}  // namespace heddle
