#include "devices/cuda/gl_interop.h"

#include <dlfcn.h>

#include <algorithm>

#include "runtime/base/error.h"

namespace heddle::cuda {
namespace {

using Resource = struct OpaqueResource*;
using Array = struct OpaqueArray*;

constexpr int kDeviceMemory = 2, kArrayMemory = 3;
constexpr int kAllGlDevices = 1;
constexpr unsigned kMostGlDevices = 16;

/// CUDA_MEMCPY3D.
struct Copy3d {
  struct Side {
    size_t x = 0, y = 0, z = 0, level = 0;
    int memory_type = 0;
    void* host = nullptr;
    uint64_t address = 0;
    Array array = nullptr;
    void* reserved = nullptr;
    size_t pitch = 0, height = 0;
  } from, to;
  size_t width = 0, height = 0, depth = 0;
};

/// CUDA_ARRAY3D_DESCRIPTOR. A dimension that the array lacks is 0.
struct ArrayShape {
  size_t extent[3];
  int format;
  unsigned channels, flags;
};

/// Every driver that has the functions of Driver has these too.
struct Interop {
  Interop() {
    void* library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    const auto bind = [&]<class Function>(Function*& function, const char* name) {
      function = reinterpret_cast<Function*>(dlsym(library, name));
    };
    bind(gl_devices, "cuGLGetDevices_v2");
    bind(register_buffer, "cuGraphicsGLRegisterBuffer");
    bind(register_image, "cuGraphicsGLRegisterImage");
    bind(unregister, "cuGraphicsUnregisterResource");
    bind(map, "cuGraphicsMapResources");
    bind(unmap, "cuGraphicsUnmapResources");
    bind(mapped_address, "cuGraphicsResourceGetMappedPointer_v2");
    bind(mapped_array, "cuGraphicsSubResourceGetMappedArray");
    bind(array_shape, "cuArray3DGetDescriptor_v2");
    bind(copy_3d, "cuMemcpy3DAsync_v2");
  }

  Result (*gl_devices)(unsigned* count, int* devices, unsigned room, int which);
  Result (*register_buffer)(Resource*, unsigned name, unsigned flags);
  Result (*register_image)(Resource*, unsigned name, unsigned target, unsigned flags);
  Result (*unregister)(Resource);
  Result (*map)(unsigned count, Resource*, StreamHandle);
  Result (*unmap)(unsigned count, Resource*, StreamHandle);
  Result (*mapped_address)(uint64_t* address, size_t* size, Resource);
  Result (*mapped_array)(Array*, Resource, unsigned layer, unsigned level);
  Result (*array_shape)(ArrayShape*, Array);
  Result (*copy_3d)(const Copy3d*, StreamHandle);
};

const Interop& interop() {
  static const Interop functions;
  return functions;
}

class Import final : public GlImport {
 public:
  /// Needs a Scope.
  Import(Session& session, Resource resource)
      : session_(session), resource_(resource), stream_(session.create_stream()) {}
  ~Import() override {
    const Session::Scope scope(session_);
    interop().unregister(resource_);
    driver().destroy_stream(stream_);
  }

  void map() override {
    const Session::Scope scope(session_);
    Session::check(interop().map(1, &resource_, stream_), "take an object from OpenGL");
  }

  void unmap() noexcept override {
    const Session::Scope scope(session_);
    interop().unmap(1, &resource_, stream_);
  }

  uint64_t address(uint64_t size) override {
    const Session::Scope scope(session_);
    uint64_t address = 0;
    size_t mapped = 0;
    Session::check(interop().mapped_address(&address, &mapped, resource_), "reach an OpenGL buffer");
    require(mapped >= size, CL_INVALID_GL_OBJECT, "the OpenGL buffer has {} bytes on the GPU, not {}", mapped, size);
    session_.wait(stream_);  // Kernels run in other streams.
    return address;
  }

  bool reaches(const GlImageShape& image) override {
    const Session::Scope scope(session_);
    Array array = nullptr;
    ArrayShape shape{};
    if (interop().mapped_array(&array, resource_, image.face, image.level) != Result::kSuccess ||
        interop().array_shape(&shape, array) != Result::kSuccess)
      return false;
    const auto has = [&](size_t axis) { return std::max<size_t>(shape.extent[axis], 1) == image.extent[axis]; };
    return has(0) && has(1) && (image.is_array || has(2));
  }

  void read(const GlImageShape& image, uint64_t to) override { copy(image, to, Direction::FromGl); }
  void write(const GlImageShape& image, uint64_t from) override { copy(image, from, Direction::ToGl); }

 private:
  enum class Direction : uint8_t { FromGl, ToGl };

  /// Each layer of a texture array is an array of its own to CUDA.
  void copy(const GlImageShape& image, uint64_t address, Direction direction) {
    const Session::Scope scope(session_);
    const auto [width, height, depth] = image.extent;
    const size_t pitch = width * image.texel_size;
    for (unsigned layer = 0; layer < (image.is_array ? depth : 1); ++layer) {
      Copy3d box{
          {.memory_type = kArrayMemory},
          {.memory_type = kDeviceMemory, .address = address + layer * pitch * height, .pitch = pitch, .height = height},
          pitch,
          height,
          image.is_array ? 1 : depth};
      Session::check(interop().mapped_array(&box.from.array, resource_, image.face + layer, image.level),
                     "reach an OpenGL image");
      if (direction == Direction::ToGl) std::swap(box.from, box.to);
      Session::check(interop().copy_3d(&box, stream_), "copy an OpenGL image");
    }
    session_.wait(stream_);
  }

  Session& session_;
  Resource resource_;
  const StreamHandle stream_;
};

}  // namespace

bool draws_current_gl_context(int device) {
  int devices[kMostGlDevices];
  unsigned count = 0;
  return interop().gl_devices(&count, devices, kMostGlDevices, kAllGlDevices) == Result::kSuccess &&
         std::count(devices, devices + std::min(count, kMostGlDevices), device) > 0;
}

std::unique_ptr<GlImport> import_gl(int device, Session& session, const GlObjectName& object) {
  if (!draws_current_gl_context(device)) return nullptr;
  const Session::Scope scope(session);
  Resource resource = nullptr;
  const Result result = object.target ? interop().register_image(&resource, object.name, object.target, 0)
                                      : interop().register_buffer(&resource, object.name, 0);
  return result == Result::kSuccess ? std::make_unique<Import>(session, resource) : nullptr;
}

}  // namespace heddle::cuda
