#include "runtime/gl/mapping.h"

#include "runtime/base/error.h"

namespace heddle::gl {
namespace {

constexpr Enum kBufferSize = 0x8764, kBufferMapped = 0x88BC;
constexpr uint32_t kMapRead = 1, kMapWrite = 2, kMapFlushExplicit = 0x10;
/// Of the widest vector that a kernel moves in one instruction. OpenGL 4.2 promises it.
constexpr uint64_t kLeastAlignment = 64;

/// The buffer is attached to a vertex array, which keeps its bytes if the application deletes it while a kernel runs.
class HostMapping final : public Mapping {
 public:
  HostMapping(const Api& gl, Name buffer) : gl_(gl), holder_(gl.gen_vertex_arrays, gl.delete_vertex_arrays) {
    const Bound bound(gl.bind_buffer, kCopyReadBuffer, buffer);
    const auto size = static_cast<ptrdiff_t>(bound_buffer_size(gl));
    with_buffer([&] {
      gl.bind_buffer(kElementArrayBuffer, buffer);
      address_ = gl.map_buffer_range(kElementArrayBuffer, 0, size, kMapRead | kMapWrite | kMapFlushExplicit);
    });
  }

  ~HostMapping() override {
    if (address_ && !has_ended()) with_buffer([&] { gl_.unmap_buffer(kElementArrayBuffer); });
  }

  bool has_ended() const override {
    int64_t mapped = 0;
    with_buffer([&] { gl_.get_buffer_parameter(kElementArrayBuffer, kBufferMapped, &mapped); });
    return !mapped;
  }

  uint64_t address(uint64_t /*size*/) const override { return reinterpret_cast<uint64_t>(address_); }
  void flush(uint64_t offset, uint64_t size) const override {
    with_buffer([&] {
      gl_.flush_mapped_range(kElementArrayBuffer, static_cast<ptrdiff_t>(offset), static_cast<ptrdiff_t>(size));
    });
  }

 private:
  template <class Action>
  void with_buffer(Action action) const {
    gl_.bind_vertex_array(holder_.name());
    action();
    gl_.bind_vertex_array(0);
  }

  const Api& gl_;
  const Owned holder_;
  void* address_ = nullptr;
};

class DeviceMapping final : public Mapping {
 public:
  DeviceMapping(Device& device, std::shared_ptr<GlImport> import) : device_(device), import_(std::move(import)) {
    import_->map();
  }
  ~DeviceMapping() override { import_->unmap(); }

  Device* device() const override { return &device_; }
  GlImport* import() const override { return import_.get(); }
  uint64_t address(uint64_t size) const override { return import_->address(size); }

 private:
  Device& device_;
  const std::shared_ptr<GlImport> import_;
};

}  // namespace

std::shared_ptr<Mapping> Mapping::of_buffer(const Api& gl, Name buffer) {
  auto mapping = std::make_shared<HostMapping>(gl, buffer);
  const uint64_t address = mapping->address(0);
  return gl.failed() || address == 0 || address % kLeastAlignment != 0 ? nullptr : mapping;
}

std::shared_ptr<Mapping> Mapping::of_import(Device& device, std::shared_ptr<GlImport> import) {
  try {
    return std::make_shared<DeviceMapping>(device, std::move(import));
  } catch (const Error&) {
    return nullptr;
  }
}

uint64_t bound_buffer_size(const Api& gl) {
  int64_t size = 0;
  gl.get_buffer_parameter(kCopyReadBuffer, kBufferSize, &size);
  return size;
}

}  // namespace heddle::gl
