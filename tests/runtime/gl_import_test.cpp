// Sharing with OpenGL on a mock device that has memory of its own and imports GL objects, as a GPU does.
#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/gl.h>
#include <gtest/gtest.h>

#include <cstring>

#include "device_without_kernels.h"
#include "runtime/gl/share_group.h"
#include "runtime/gl/shared_buffer.h"
#include "runtime/gl/shared_image.h"

namespace heddle {
namespace {

enum class Interop : uint8_t { Works, NoImport, NoMapping };

class MockImport final : public GlImport {
 public:
  MockImport(const GlObjectName& object, Interop interop) : object_(object), interop_(interop) {}

  void map() override {
    require(interop_ == Interop::Works, CL_OUT_OF_RESOURCES, "refused");
    if (!object_.target) bytes_ = glMapNamedBuffer(object_.name, GL_READ_WRITE);
  }
  void unmap() noexcept override {
    if (!object_.target) glUnmapNamedBuffer(object_.name);
  }
  uint64_t address(uint64_t) override { return reinterpret_cast<uint64_t>(bytes_); }
  bool reaches(const GlImageShape&) override { return true; }
  void read(const GlImageShape&, uint64_t to) override {
    glGetTextureImage(object_.name, 0, GL_RED, GL_UNSIGNED_BYTE, 4, reinterpret_cast<void*>(to));
  }
  void write(const GlImageShape&, uint64_t from) override {
    glTextureSubImage2D(object_.name, 0, 0, 0, 4, 1, GL_RED, GL_UNSIGNED_BYTE, reinterpret_cast<void*>(from));
  }

 private:
  const GlObjectName object_;
  const Interop interop_;
  void* bytes_ = nullptr;
};

class MockCard final : public DeviceWithoutKernels {
 public:
  explicit MockCard(Interop interop) : interop_(interop) {}

  std::unique_ptr<Stream> create_stream() override { return nullptr; }
  void upload(uint64_t address, const void* host, uint64_t size) override {
    move(reinterpret_cast<void*>(address), host, size);
  }
  void download(void* host, uint64_t address, uint64_t size) override {
    move(host, reinterpret_cast<void*>(address), size);
  }
  std::unique_ptr<GlImport> import_gl(const GlObjectName& object) override {
    return interop_ == Interop::NoImport ? nullptr : std::make_unique<MockImport>(object, interop_);
  }

  uint64_t moved = 0;

 private:
  void move(void* to, const void* from, uint64_t size) {
    std::memcpy(to, from, size);
    moved += size;
  }

  const Interop interop_;
};

class GlOnACard : public testing::TestWithParam<Interop> {
 protected:
  void SetUp() override {
    eglInitialize(display, nullptr, nullptr);
    eglBindAPI(EGL_OPENGL_API);
    context = eglCreateContext(display, nullptr, nullptr, nullptr);
    ASSERT_TRUE(eglMakeCurrent(display, nullptr, nullptr, context));
    hidden = gl::ShareGroup({.context = context, .egl_display = display}).hidden;
  }
  void TearDown() override {
    hidden = nullptr;
    eglDestroyContext(display, context);
    eglReleaseThread();
  }

  /// The storage stands for "abcd". The card changes the first byte, and then the host the last.
  void change_on_both_sides(Storage& storage) {
    auto& object = static_cast<gl::SharedObject&>(*storage.foreign());
    glFinish();
    hidden->run([&] { object.acquire(storage, *card); });
    ++*reinterpret_cast<char*>(storage.acquire(card.get(), 0, 4, Access::Write));
    hidden->run([&] { object.release(storage); });
    EXPECT_EQ(card->moved, GetParam() == Interop::Works ? 0U : 8U);
    hidden->run([&] { object.acquire(storage, *card); });
    ++*storage.acquire_on_host(3, 1, Access::Write);
    hidden->run([&] {
      object.release(storage);
      glFinish();
    });
  }

  EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, nullptr, nullptr);
  EGLContext context = nullptr;
  std::shared_ptr<gl::HiddenContext> hidden;
  const Ref<MockCard> card = make<MockCard>(GetParam());
  GLuint name = 0;
  char bytes[5] = "abcd";
};

TEST_P(GlOnACard, ABufferCrossesTheBusOnlyIfItMust) {
  glCreateBuffers(1, &name);
  glNamedBufferData(name, 4, bytes, GL_DYNAMIC_DRAW);
  change_on_both_sides(*share_buffer(hidden, {CL_GL_OBJECT_BUFFER, name}, name, {0, 4}));
  glGetNamedBufferSubData(name, 0, 4, bytes);
  EXPECT_STREQ(bytes, "bbce");
}

TEST_P(GlOnACard, ATextureCrossesTheBusOnlyIfItMust) {
  glCreateTextures(GL_TEXTURE_2D, 1, &name);
  glTextureStorage2D(name, 1, GL_R8, 4, 1);
  glTextureSubImage2D(name, 0, 0, 0, 4, 1, GL_RED, GL_UNSIGNED_BYTE, bytes);
  gl::Surface surface;
  hidden->run([&] { surface = describe_texture(hidden->gl(), GL_TEXTURE_2D, name, 0); });
  change_on_both_sides(*share_image(hidden, {CL_GL_OBJECT_TEXTURE2D, name, GL_TEXTURE_2D}, surface));
  glGetTextureImage(name, 0, GL_RED, GL_UNSIGNED_BYTE, 4, bytes);
  EXPECT_STREQ(bytes, "bbce");
}

INSTANTIATE_TEST_SUITE_P(Interop, GlOnACard, testing::Values(Interop::Works, Interop::NoImport, Interop::NoMapping));

}  // namespace
}  // namespace heddle
