#pragma once
#include "runtime/base/device.h"
#include "runtime/gl/api.h"

namespace heddle::gl {

/// Direct access to an acquired GL object, by the host or by one device. GL allows one at a time, so the memory
/// objects of one GL object share it. It lives on the hidden context's thread.
class Mapping {
 public:
  /// The whole of a buffer, for the host. NULL if the driver or the buffer's flags do not allow that.
  static std::shared_ptr<Mapping> of_buffer(const Api& gl, Name buffer);
  /// NULL if the device refuses.
  static std::shared_ptr<Mapping> of_import(Device& device, std::shared_ptr<GlImport> import);
  virtual ~Mapping() = default;

  /// Deleting a buffer ends its mapping, and frees its name for another.
  virtual bool has_ended() const { return false; }
  /// NULL for the host.
  virtual Device* device() const { return nullptr; }
  virtual GlImport* import() const { return nullptr; }
  /// Of a buffer that has at least `size` bytes.
  virtual uint64_t address(uint64_t size) const = 0;
  /// Tells GL that these bytes of a buffer have changed.
  virtual void flush(uint64_t /*offset*/, uint64_t /*size*/) const {}
};

/// Of the buffer that is bound to kCopyReadBuffer.
uint64_t bound_buffer_size(const Api& gl);

}  // namespace heddle::gl
