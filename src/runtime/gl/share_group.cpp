#include "runtime/gl/share_group.h"

#include <chrono>
#include <thread>
#include <unordered_set>

#include "runtime/base/diagnostics.h"

namespace heddle::gl {
namespace {

constexpr Enum kCommandsComplete = 0x9117, kTimeoutExpired = 0x911B, kWaitFailed = 0x911D;
constexpr uint32_t kFlushCommands = 1;
constexpr uint64_t kNoTimeout = UINT64_MAX;
constexpr uint64_t kFenceWaitNanoseconds = 1'000'000'000;  ///< For each call. Some drivers overflow on longer ones.

/// How long a release waits for another thread to set a user event, before it concludes that its own thread will.
constexpr uint64_t kUserEventNanoseconds = 1'000'000'000;
constexpr std::chrono::microseconds kUserEventPoll{200};

class FenceEvent final : public UserEvent, private Task {
 public:
  explicit FenceEvent(Context& context) : UserEvent(context, CL_COMMAND_GL_FENCE_SYNC_OBJECT_KHR) {}

  /// `fence` is the hidden context's own.
  void follow(HiddenContext& hidden, Sync fence) {
    add_reference();
    hidden.post([this, &gl = hidden.gl(), fence] {
      Enum result = kTimeoutExpired;
      while (result == kTimeoutExpired) result = gl.client_wait_sync(fence, kFlushCommands, kFenceWaitNanoseconds);
      gl.delete_sync(fence);
      outcome_ = result == kWaitFailed ? CL_INVALID_GL_OBJECT : CL_COMPLETE;
      // Callbacks may wait for the hidden context, so they must not run on its thread.
      static const uint32_t lane = ThreadPool::next_lane();
      ThreadPool::get().submit(*this, lane, Urgency::Urgent);
    });
  }

 private:
  void run_on_worker() noexcept override {
    try_resolve(outcome_);
    drop_reference();
  }

  cl_int outcome_ = CL_COMPLETE;
};

}  // namespace

class ShareGroup::ListedEvent final : public UserEvent {
 public:
  ListedEvent(Context& context, ShareGroup& group) : UserEvent(context), group_(group) {
    const std::lock_guard lock(group_.mutex_);
    group_.user_events_.push_back(this);
  }
  ~ListedEvent() override {
    const std::lock_guard lock(group_.mutex_);
    std::erase(group_.user_events_, this);
  }

 private:
  ShareGroup& group_;
};

ShareGroup::ShareGroup(const ContextHandles& handles)
    : hidden(std::make_shared<HiddenContext>(
          [&] {
            return handles.glx_display ? join_glx_context(handles.glx_display, handles.context)
                                       : join_egl_context(handles.egl_display, handles.context);
          },
          handles.context)) {}

void ShareGroup::finish_current_context() const {
  // For an acquire, a fence would gain nothing: the release that follows stops this thread anyway.
  if (hidden->note_current_context()) hidden->gl().finish();
}

void ShareGroup::hold_current_context(Command& release) {
  if (!hidden->note_current_context()) return;
  for (const uint64_t start = now(); waits_for_user_event(release); std::this_thread::sleep_for(kUserEventPoll)) {
    if (!sets_events_itself_ && now() - start < kUserEventNanoseconds) continue;
    sets_events_itself_ = true;
    constexpr std::string_view kMessage =
        "clEnqueueReleaseGLObjects waits for a user event, so OpenGL must not use its objects until it is complete";
    if (diagnostics.check) report_check_warning(kMessage, heddle::format("heddle: warning: {}\n", kMessage));
    return;
  }
  release.wait();
}

bool ShareGroup::waits_for_user_event(const Command& command) {
  std::vector<Ref<Event>> reached;
  {
    const std::lock_guard lock(mutex_);
    reached.reserve(user_events_.size());
    for (Event* event : user_events_)
      if (!event->has_ended() && event->try_add_reference()) reached.push_back(Ref<Event>::adopt(event));
  }
  std::unordered_set<const Event*> seen;
  for (size_t next = 0; next < reached.size() && !seen.contains(&command); ++next)
    for (Ref<Event>& waiting : reached[next]->waiting_commands())
      if (seen.insert(waiting.get()).second) reached.push_back(std::move(waiting));
  return seen.contains(&command);
}

Ref<UserEvent> ShareGroup::create_user_event(Context& context) { return make<ListedEvent>(context, *this); }

Ref<Event> ShareGroup::link_fence(Context& context, Sync fence) const {
  const Api& gl = hidden->gl();
  // A fence that never leaves its context's buffer of commands never completes.
  if (hidden->note_current_context()) gl.flush();
  Ref<FenceEvent> event = make<FenceEvent>(context);
  Sync own = nullptr;
  hidden->run([&] {
    require(fence && gl.is_sync(fence), CL_INVALID_GL_OBJECT, "{} is not a sync object of the OpenGL share group",
            static_cast<void*>(fence));
    if (gl.client_wait_sync(fence, 0, 0) != kTimeoutExpired) return;
    // The application may delete its fence at once, and GL has no way to retain one. So ours stands behind it.
    gl.wait_sync(fence, 0, kNoTimeout);
    own = gl.fence_sync(kCommandsComplete, 0);
    gl.check("make a fence");
  });
  if (own)
    event->follow(*hidden, own);
  else
    event->try_resolve(CL_COMPLETE);
  return event;
}

}  // namespace heddle::gl
