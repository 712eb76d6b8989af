#pragma once
#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/gl.h>
#include <GL/glext.h>

#include <memory>

#include "support/opencl_test.h"

namespace heddle::test {

/// A current GL context of the kind that HEDDLE_TEST_GL names: `egl` (the default), `es` or `glx`.
class GlContext {
 public:
  /// `robust` asks to be told of resets, which only such contexts can share.
  struct Options {
    const GlContext* share = nullptr;
    bool robust = false;
  };

  explicit GlContext(Options options);
  GlContext(const GlContext&) = delete;
  ~GlContext();

  static bool is_es();
  static bool is_glx();
  static void* display();
  static void* current();
  static void leave();
  void make_current() const;
  /// With the closing zero.
  std::vector<cl_context_properties> properties() const;

  void* handle = nullptr;
};

/// Its OpenCL context shares with `gl`.
class GlTest : public OpenClTest {
 protected:
  void SetUp() override;
  void TearDown() override;

  template <class T>
  static GLuint gl_buffer(const std::vector<T>& items) {
    const GLuint name = bound_buffer();
    glBufferData(GL_ARRAY_BUFFER, items.size() * sizeof(T), items.data(), GL_DYNAMIC_DRAW);
    return name;
  }
  /// A new one with no store, as GL_ARRAY_BUFFER.
  static GLuint bound_buffer();
  static std::vector<int> gl_read(GLuint buffer);
  /// A new one with no images, which needs no mipmaps.
  static GLuint bound_texture(GLenum target);
  /// 4 x 4 texels of GL_RGBA8, each of which is `texel`.
  static GLuint small_texture(uint32_t texel);
  /// Attaches a 2D texture to a new framebuffer, and binds that.
  static void draw_to(GLuint texture);

  cl_mem share_buffer(GLuint buffer, cl_mem_flags flags = CL_MEM_READ_WRITE);
  cl_mem share_texture(GLenum target, GLuint texture, int level = 0);
  cl_int acquire(const std::vector<cl_mem>& objects, const std::vector<cl_event>& after = {});
  cl_int release(const std::vector<cl_mem>& objects);
  /// The bytes of an acquired image.
  std::vector<uint8_t> read_image(cl_mem image);
  void write_image(cl_mem image, const std::vector<uint8_t>& bytes);
  /// Adds 1 to each int.
  void enqueue_increment(cl_mem buffer);

  bool reason_has(const std::string& text) const { return last_reason().find(text) != std::string::npos; }

  std::unique_ptr<GlContext> gl;
  cl_int status = CL_SUCCESS;
};

}  // namespace heddle::test
