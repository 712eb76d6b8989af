#pragma once
#include "runtime/commands/command.h"
#include "runtime/gl/hidden_context.h"

namespace heddle::gl {

/// An application's GL context, as the properties of an OpenCL context name it. One of the displays is NULL.
struct ContextHandles {
  void* context = nullptr;
  void* glx_display = nullptr;
  void* egl_display = nullptr;
};

/// An OpenCL context's link to the GL share group that it was made from, and the ordering of work between the two
/// (API spec, "Synchronizing Access to Memory Objects Shared With EGL or OpenGL").
class ShareGroup {
 public:
  /// Throws Error.
  explicit ShareGroup(const ContextHandles& handles);

  /// Waits for the commands of the GL context that is current on this thread, if there is one.
  void finish_current_context() const;
  /// Keeps the later commands of that context, if there is one, from running before `release` has ended. GL has no way
  /// to wait for another API, so this thread waits.
  void hold_current_context(Command& release);

  /// An event that completes with the fence. Throws Error.
  Ref<Event> link_fence(Context& context, Sync fence) const;
  /// One that hold_current_context() knows of.
  Ref<UserEvent> create_user_event(Context& context);

  const std::shared_ptr<HiddenContext> hidden;

 private:
  class ListedEvent;
  bool waits_for_user_event(const Command& command);

  std::atomic<bool> sets_events_itself_{false};  ///< A wait for a user event has been given up once.
  std::mutex mutex_;                             ///< Guards user_events_.
  std::vector<Event*> user_events_;
};

}  // namespace heddle::gl
