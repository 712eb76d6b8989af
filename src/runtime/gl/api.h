#pragma once
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>

/// The part of OpenGL and OpenGL ES that Heddle uses, declared here so that building needs no GL headers. The numbers
/// are those of Khronos' registry.
namespace heddle::gl {

using Enum = uint32_t;
using Name = uint32_t;
using Sync = struct OpaqueSync*;

inline constexpr Enum kTexture1d = 0x0DE0, kTexture2d = 0x0DE1, kTexture3d = 0x806F, kTexture1dArray = 0x8C18,
                      kTexture2dArray = 0x8C1A, kTextureRectangle = 0x84F5, kTextureBuffer = 0x8C2A,
                      kTextureCubeMap = 0x8513, kFirstCubeFace = 0x8515, kCubeFaces = 6, kRenderbuffer = 0x8D41;
inline constexpr Enum kCopyReadBuffer = 0x8F36, kCopyWriteBuffer = 0x8F37, kElementArrayBuffer = 0x8893;
inline constexpr Enum kReadFramebuffer = 0x8CA8, kDrawFramebuffer = 0x8CA9;

inline bool is_cube_face(Enum target) { return target - kFirstCubeFace < kCubeFaces; }
/// What a texture is bound to, to reach its image `target`.
inline Enum binding_of(Enum target) { return is_cube_face(target) ? kTextureCubeMap : target; }

/// The functions of one context.
struct Api {
  /// Needs the context current. Throws Error if its version is too old.
  explicit Api(const std::function<void*(const char*)>& find);

  bool has_extension(std::string_view name) const;
  /// Whether a call has failed since the last time that this was asked. Throws Error if the context was reset.
  bool failed() const;
  /// Throws Error if failed(). `action` completes "OpenGL cannot".
  void check(std::string_view action) const;

  bool is_es = false;
  int version = 0;  ///< 31 for 3.1.

  Enum (*get_error)();
  const char* (*get_string)(Enum);
  const char* (*get_string_at)(Enum, uint32_t);
  void (*get_integer)(Enum, int*);
  void (*finish)();
  void (*flush)();
  void (*pixel_store)(Enum, int);
  void (*clamp_color)(Enum, Enum);

  uint8_t (*is_sync)(Sync);
  Sync (*fence_sync)(Enum condition, uint32_t flags);
  void (*wait_sync)(Sync, uint32_t flags, uint64_t timeout);
  Enum (*client_wait_sync)(Sync, uint32_t flags, uint64_t nanoseconds);
  void (*delete_sync)(Sync);

  uint8_t (*is_buffer)(Name);
  void (*gen_buffers)(int, Name*);
  void (*delete_buffers)(int, const Name*);
  void (*bind_buffer)(Enum, Name);
  void (*buffer_data)(Enum, ptrdiff_t size, const void*, Enum usage);
  void (*get_buffer_parameter)(Enum, Enum, int64_t*);
  void* (*map_buffer_range)(Enum, ptrdiff_t offset, ptrdiff_t size, uint32_t access);
  void (*flush_mapped_range)(Enum, ptrdiff_t offset, ptrdiff_t size);
  uint8_t (*unmap_buffer)(Enum);
  void (*copy_buffer)(Enum from, Enum to, ptrdiff_t from_offset, ptrdiff_t to_offset, ptrdiff_t size);
  void (*gen_vertex_arrays)(int, Name*);
  void (*delete_vertex_arrays)(int, const Name*);
  void (*bind_vertex_array)(Name);

  uint8_t (*is_texture)(Name);
  void (*gen_textures)(int, Name*);
  void (*delete_textures)(int, const Name*);
  void (*bind_texture)(Enum, Name);
  void (*get_texture_parameter)(Enum, Enum, int*);
  void (*get_level_parameter)(Enum, int level, Enum, int*);
  void (*get_tex_image)(Enum, int level, Enum format, Enum type, void*);
  void (*tex_image_2d)(Enum, int level, Enum internal, int width, int height, int border, Enum format, Enum type,
                       const void*);
  void (*tex_parameter)(Enum, Enum, int);
  void (*tex_sub_image_1d)(Enum, int level, int x, int width, Enum format, Enum type, const void*);
  void (*tex_sub_image_2d)(Enum, int level, int x, int y, int width, int height, Enum format, Enum type, const void*);
  void (*tex_sub_image_3d)(Enum, int level, int x, int y, int z, int width, int height, int depth, Enum format,
                           Enum type, const void*);
  /// NULL before OpenGL 4.3 and OpenGL ES 3.2.
  void (*copy_image)(Name from, Enum, int level, int x, int y, int z, Name to, Enum, int to_level, int to_x, int to_y,
                     int to_z, int width, int height, int depth);
  void (*bind_egl_image)(Enum, void* image);

  uint8_t (*is_renderbuffer)(Name);
  void (*bind_renderbuffer)(Enum, Name);
  void (*get_renderbuffer_parameter)(Enum, Enum, int*);
  void (*gen_framebuffers)(int, Name*);
  void (*delete_framebuffers)(int, const Name*);
  void (*bind_framebuffer)(Enum, Name);
  void (*attach_texture)(Enum, Enum attachment, Enum target, Name, int level);
  void (*attach_layer)(Enum, Enum attachment, Name, int level, int layer);
  void (*attach_renderbuffer)(Enum, Enum attachment, Enum target, Name);
  void (*read_buffer)(Enum);
  void (*draw_buffer)(Enum);
  void (*read_pixels)(int x, int y, int width, int height, Enum format, Enum type, void*);
  void (*blit)(int x0, int y0, int x1, int y1, int to_x0, int to_y0, int to_x1, int to_y1, uint32_t mask, Enum filter);
};

/// Binds an object for a scope. One that stayed bound would outlive its deletion by the application.
class Bound {
 public:
  Bound(void (*bind)(Enum, Name), Enum target, Name name) : bind_(bind), target_(target) { bind(target, name); }
  Bound(const Bound&) = delete;
  ~Bound() { bind_(target_, 0); }

 private:
  void (*const bind_)(Enum, Name);
  const Enum target_;
};

/// An object of Heddle's own.
class Owned {
 public:
  Owned(void (*generate)(int, Name*), void (*destroy)(int, const Name*)) : destroy_(destroy) { generate(1, &name_); }
  Owned(const Owned&) = delete;
  ~Owned() { destroy_(1, &name_); }
  Name name() const { return name_; }

 private:
  void (*const destroy_)(int, const Name*);
  Name name_ = 0;
};

}  // namespace heddle::gl
