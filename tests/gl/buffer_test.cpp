#include "gl/gl_test.h"

namespace heddle::test {
namespace {

using Buffers = GlTest;
using Ints = std::vector<int>;

TEST_F(Buffers, EachSideSeesTheOthersChanges) {
  const GLuint name = gl_buffer(Ints{1, 2, 3});
  cl_mem shared = share_buffer(name);
  for (const int first : {10, 20}) {
    glBindBuffer(GL_ARRAY_BUFFER, name);
    glBufferSubData(GL_ARRAY_BUFFER, 0, sizeof first, &first);
    check(acquire({shared}));
    enqueue_increment(shared);
    check(release({shared}));
  }
  EXPECT_EQ(gl_read(name), (Ints{21, 4, 5}));
  cl_gl_object_type type = 0;
  GLuint reported = 0;
  check(clGetGLObjectInfo(shared, &type, &reported));
  EXPECT_EQ(type, CL_GL_OBJECT_BUFFER);
  EXPECT_EQ(reported, name);
}

TEST_F(Buffers, TakeEveryKindOfCommand) {
  const GLuint name = gl_buffer(Ints(96, 1));
  cl_mem shared = share_buffer(name);
  const cl_buffer_region middle{128, 128};
  cl_mem part = keep(clCreateSubBuffer(shared, 0, CL_BUFFER_CREATE_TYPE_REGION, &middle, &status), clReleaseMemObject);
  const int seven = 7;
  check(acquire({shared}));
  enqueue_increment(part);
  auto* mapped = static_cast<int*>(
      clEnqueueMapBuffer(queue, shared, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 124, 8, 0, nullptr, nullptr, &status));
  mapped[0] = 100 * mapped[0] + mapped[1];
  check(clEnqueueUnmapMemObject(queue, shared, mapped, 0, nullptr, nullptr));
  check(clEnqueueFillBuffer(queue, shared, &seven, 4, 0, 4, 0, nullptr, nullptr));
  check(clEnqueueWriteBuffer(queue, part, CL_TRUE, 8, 4, &seven, 0, nullptr, nullptr));
  check(clEnqueueCopyBuffer(queue, shared, shared, 124, 380, 4, 0, nullptr, nullptr));
  Ints expected(96, 1);
  std::fill_n(&expected[32], 32, 2);
  expected[31] = expected[95] = 102;
  expected[0] = expected[34] = 7;
  EXPECT_EQ(read<int>(shared), expected);
  check(release({shared}));
  EXPECT_EQ(gl_read(name), expected);
}

TEST_F(Buffers, AHostWriteThatComesLastReachesGl) {
  const GLuint name = gl_buffer(Ints{1, 2});
  cl_mem shared = share_buffer(name, CL_MEM_READ_ONLY);
  check(acquire({shared}));
  auto* mapped =
      static_cast<int*>(clEnqueueMapBuffer(queue, shared, CL_TRUE, CL_MAP_WRITE, 4, 4, 0, nullptr, nullptr, &status));
  *mapped = 9;
  check(clEnqueueUnmapMemObject(queue, shared, mapped, 0, nullptr, nullptr));
  check(release({shared}));
  EXPECT_EQ(gl_read(name), (Ints{1, 9}));
}

TEST_F(Buffers, NeedNotBeMappable) {
  if (GlContext::is_es()) GTEST_SKIP() << "glBufferStorage is not in OpenGL ES";
  constexpr GLbitfield kPersistent = GL_MAP_READ_BIT | GL_MAP_PERSISTENT_BIT | GL_MAP_COHERENT_BIT;
  for (const GLbitfield flags : {0U, kPersistent}) {
    const GLuint name = bound_buffer();
    glBufferStorage(GL_ARRAY_BUFFER, 8, Ints{4, 5}.data(), flags);
    if (flags) glMapBufferRange(GL_ARRAY_BUFFER, 0, 8, flags);
    cl_mem shared = share_buffer(name);
    check(acquire({shared}));
    enqueue_increment(shared);
    check(release({shared}));
    EXPECT_EQ(gl_read(name), (Ints{5, 6})) << flags;
  }
}

TEST_F(Buffers, FollowANewStoreOfTheSameSize) {
  const GLuint name = gl_buffer(Ints{0, 0});
  cl_mem shared = share_buffer(name);
  for (const int value : {3, 8}) {
    glBindBuffer(GL_ARRAY_BUFFER, name);
    glBufferData(GL_ARRAY_BUFFER, 8, Ints{value, value}.data(), value == 3 ? GL_DYNAMIC_DRAW : GL_STREAM_DRAW);
    check(acquire({shared}));
    enqueue_increment(shared);
    check(release({shared}));
    EXPECT_EQ(gl_read(name), Ints(2, value + 1));
  }
}

TEST_F(Buffers, CanBeAcquiredThroughTwoObjectsAtOnce) {
  const GLuint name = gl_buffer(Ints{1, 2});
  cl_mem reader = share_buffer(name, CL_MEM_READ_ONLY), writer = share_buffer(name);
  check(acquire({reader, writer}));
  EXPECT_EQ(read<int>(reader), (Ints{1, 2}));
  enqueue_increment(writer);
  check(release({writer, reader}));
  EXPECT_EQ(gl_read(name), (Ints{2, 3}));
}

TEST_F(Buffers, ReturnToGlWhenTheirObjectGoesWhileAcquired) {
  const GLuint name = gl_buffer(Ints{1});
  cl_mem shared = clCreateFromGLBuffer(context, CL_MEM_READ_WRITE, name, &status);
  check(acquire({shared}));
  check(clFinish(queue));
  check(clReleaseMemObject(shared));
  EXPECT_EQ(gl_read(name), Ints{1});
}

TEST_F(Buffers, ABufferTextureIsItsRangeOfTheBuffer) {
  const GLuint name = gl_buffer(Ints(128, 5)), texture = bound_texture(GL_TEXTURE_BUFFER);
  glTexBufferRange(GL_TEXTURE_BUFFER, GL_R32I, name, 256, 8);
  cl_mem image = share_texture(GL_TEXTURE_BUFFER, texture);
  EXPECT_EQ(info<size_t>(clGetImageInfo, image, CL_IMAGE_WIDTH), 2U);
  check(acquire({image}));
  run(compile("kernel void k(read_write image1d_buffer_t i) { write_imagei(i, 1, read_imagei(i, 0) * 3); }",
              "-cl-std=CL3.0"),
      {{1}}, image);
  check(release({image}));
  Ints expected(128, 5);
  expected[65] = 15;
  EXPECT_EQ(gl_read(name), expected);
}

}  // namespace
}  // namespace heddle::test
