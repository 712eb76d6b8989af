#include "runtime/gl/shared_buffer.h"

#include <cstring>

#include "runtime/base/diagnostics.h"

namespace heddle::gl {
namespace {

constexpr Enum kStreamDraw = 0x88E0, kStreamRead = 0x88E1;
constexpr uint32_t kMapRead = 1;

class SharedBuffer final : public SharedObject {
 public:
  SharedBuffer(std::shared_ptr<HiddenContext> hidden, const Origin& origin, Name buffer, ByteRange range)
      : SharedObject(std::move(hidden), origin, {0, buffer}), buffer_(buffer), range_(range) {}

  void verify() const override {
    require(gl().is_buffer(buffer_) && (!origin.target || gl().is_texture(origin.name)), CL_INVALID_GL_OBJECT,
            "{} has been deleted", origin.describe());
    const uint64_t size = buffer_size(gl(), buffer_);
    require(size >= end(), CL_INVALID_GL_OBJECT, "{} has shrunk from {} to {} bytes since it was shared",
            origin.describe(), end(), size);
  }

 private:
  uint64_t end() const { return range_.offset + range_.size; }

  std::shared_ptr<Mapping> map_for_host() const override {
    // The checker knows a buffer by the address of its own memory.
    return diagnostics.check ? nullptr : Mapping::of_buffer(gl(), buffer_);
  }

  bool load(Storage& storage, const Mapping* mapping) const override {
    if (mapping) {
      storage.open({mapping->device(), mapping->address(end()) + range_.offset});
      return true;
    }
    // Only a copy by GL reaches every buffer: its flags may forbid mapping, or the application may keep it mapped.
    const auto size = static_cast<ptrdiff_t>(range_.size);
    const Owned staging(gl().gen_buffers, gl().delete_buffers);
    const Bound from(gl().bind_buffer, kCopyReadBuffer, buffer_),
        to(gl().bind_buffer, kCopyWriteBuffer, staging.name());
    gl().buffer_data(kCopyWriteBuffer, size, nullptr, kStreamRead);
    gl().check("allocate a buffer");
    copy(range_.offset, 0, range_.size);
    const void* bytes = gl().map_buffer_range(kCopyWriteBuffer, 0, size, kMapRead);
    require(bytes, CL_OUT_OF_RESOURCES, "OpenGL cannot map a copy of {}", origin.describe());
    storage.open({});
    std::memcpy(storage.acquire_on_host(0, range_.size, Access::Overwrite), bytes, range_.size);
    gl().unmap_buffer(kCopyWriteBuffer);
    return true;
  }

  void store(Storage& storage, const Mapping* mapping, std::span<const ByteRange> changes) const override {
    for (const auto [offset, size] : changes) {
      if (mapping) {
        storage.acquire(mapping->device(), offset, size, Access::Read);
        mapping->flush(range_.offset + offset, size);
        continue;
      }
      const Owned staging(gl().gen_buffers, gl().delete_buffers);
      const Bound from(gl().bind_buffer, kCopyReadBuffer, staging.name()),
          to(gl().bind_buffer, kCopyWriteBuffer, buffer_);
      gl().buffer_data(kCopyReadBuffer, static_cast<ptrdiff_t>(size),
                       storage.acquire_on_host(offset, size, Access::Read), kStreamDraw);
      gl().check("allocate a buffer");
      copy(0, range_.offset + offset, size);
    }
  }

  void copy(uint64_t from, uint64_t to, uint64_t size) const {
    gl().copy_buffer(kCopyReadBuffer, kCopyWriteBuffer, static_cast<ptrdiff_t>(from), static_cast<ptrdiff_t>(to),
                     static_cast<ptrdiff_t>(size));
    require(!gl().failed(), CL_INVALID_GL_OBJECT, "{} is mapped in OpenGL, or acquired by another OpenCL context",
            origin.describe());
  }

  const Name buffer_;
  const ByteRange range_;
};

}  // namespace

uint64_t buffer_size(const Api& gl, Name buffer) {
  require(gl.is_buffer(buffer), CL_INVALID_GL_OBJECT, "{} is not the name of an OpenGL buffer", buffer);
  const Bound bound(gl.bind_buffer, kCopyReadBuffer, buffer);
  return bound_buffer_size(gl);
}

Ref<Storage> share_buffer(std::shared_ptr<HiddenContext> hidden, const Origin& origin, Name buffer, ByteRange range) {
  return make<Storage>(range.size, std::make_unique<SharedBuffer>(std::move(hidden), origin, buffer, range));
}

}  // namespace heddle::gl
