#include <chrono>
#include <thread>

#include "gl/gl_test.h"

namespace heddle::test {
namespace {

using Ordering = GlTest;
using Ints = std::vector<int>;

TEST_F(Ordering, AnAcquireWaitsForTheCurrentContextAndLeavesItsStateAlone) {
  const GLuint texture = small_texture(0), name = gl_buffer(Ints{1});
  draw_to(texture);
  glPixelStorei(GL_PACK_ROW_LENGTH, 100);
  const auto state = [] {
    Ints values;
    for (const GLenum which :
         {GL_TEXTURE_BINDING_2D, GL_ARRAY_BUFFER_BINDING, GL_READ_FRAMEBUFFER_BINDING, GL_PACK_ROW_LENGTH})
      glGetIntegerv(which, &values.emplace_back());
    return values;
  };
  const Ints before = state();
  const std::vector objects{share_texture(GL_TEXTURE_2D, texture), share_buffer(name)};
  glClearColor(1, 1, 1, 1);
  glClear(GL_COLOR_BUFFER_BIT);
  check(acquire(objects));
  EXPECT_EQ(read_image(objects[0]), std::vector<uint8_t>(64, 255));
  check(release(objects));
  EXPECT_EQ(GlContext::current(), gl->handle);
  EXPECT_EQ(state(), before);
}

TEST_F(Ordering, AFenceOrdersWorkForAThreadWithNoContext) {
  const GLuint texture = bound_texture(GL_TEXTURE_2D);
  glTexStorage2D(GL_TEXTURE_2D, 1, GL_RGBA8, 2048, 2048);
  cl_mem image = share_texture(GL_TEXTURE_2D, texture);
  draw_to(texture);
  glClearColor(1, 1, 1, 1);
  glClear(GL_COLOR_BUFFER_BIT);
  GLsync fence = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
  cl_event event = keep(clCreateEventFromGLsyncKHR(context, fence, &status), clReleaseEvent);
  check(status);
  glDeleteSync(fence);
  std::thread([&] {
    EXPECT_EQ(acquire({image}, {event}), CL_SUCCESS);
    EXPECT_EQ(read_image(image).back(), 255);
    EXPECT_EQ(release({image}), CL_SUCCESS);
  }).join();
  check(clFinish(queue));
  EXPECT_EQ(info<cl_int>(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS), CL_COMPLETE);
  EXPECT_EQ(info<cl_command_type>(clGetEventInfo, event, CL_EVENT_COMMAND_TYPE), CL_COMMAND_GL_FENCE_SYNC_OBJECT_KHR);
  EXPECT_EQ(info<cl_command_queue>(clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE), nullptr);
  EXPECT_EQ(clEnqueueMarkerWithWaitList(queue, 1, &event, nullptr), CL_INVALID_EVENT);
  EXPECT_EQ(clSetUserEventStatus(event, CL_COMPLETE), CL_INVALID_EVENT);
  EXPECT_TRUE(!clCreateEventFromGLsyncKHR(context, fence, &status) && status == CL_INVALID_GL_OBJECT);
}

TEST_F(Ordering, AReleaseWaitsForAUserEventThatAnotherThreadSets) {
  const GLuint name = gl_buffer(Ints{1});
  cl_mem shared = share_buffer(name);
  cl_event gate = keep(clCreateUserEvent(context, &status), clReleaseEvent);
  check(acquire({shared}, {gate}));
  enqueue_increment(shared);
  const std::jthread opener([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    clSetUserEventStatus(gate, CL_COMPLETE);
  });
  check(release({shared}));
  EXPECT_EQ(gl_read(name), Ints{2});
}

TEST_F(Ordering, AReleaseReturnsIfItsOwnThreadHasYetToSetAUserEvent) {
  const GLuint name = gl_buffer(Ints{1});
  cl_mem shared = share_buffer(name);
  cl_event gate = keep(clCreateUserEvent(context, &status), clReleaseEvent);
  check(acquire({shared}, {gate}));
  enqueue_increment(shared);
  check(release({shared}));
  check(clSetUserEventStatus(gate, CL_COMPLETE));
  check(clFinish(queue));
  EXPECT_EQ(gl_read(name), Ints{2});

  // One that holds up nothing of this release must not cut its wait short.
  cl_event unrelated = keep(clCreateUserEvent(context, &status), clReleaseEvent);
  check(acquire({shared}));
  enqueue_increment(shared);
  check(release({shared}));
  EXPECT_EQ(gl_read(name), Ints{3});
  check(clSetUserEventStatus(unrelated, CL_COMPLETE));
}

}  // namespace
}  // namespace heddle::test
