#pragma once
#include "runtime/base/context.h"
#include "support/small_vector.h"
#include "support/sync.h"

namespace heddle {

class Command;

/// A device's driver is about to go with the process. The failures that follow are not the application's, so nothing
/// calls it back about them.
void note_process_ending();
bool is_process_ending();

/// A node of the dependency graph: a user event, or a Command.
class Event : public Object {
 public:
  using ApiHandle = cl_event;
  using Callback = void(CL_CALLBACK*)(cl_event, cl_int, void*);
  static constexpr Kind kKind = Kind::Event;

  Context& context() const { return *context_; }
  cl_command_type command_type() const { return type_; }
  /// Or one that follows an OpenGL fence: no queue runs either.
  bool is_user_event() const { return type_ == CL_COMMAND_USER || type_ == CL_COMMAND_GL_FENCE_SYNC_OBJECT_KHR; }
  cl_int status() const { return status_.load(std::memory_order_acquire); }
  bool has_ended() const { return status() <= CL_COMPLETE; }

  /// Calls back once the status is `trigger` or beyond: at once, if it already is.
  void add_callback(cl_int trigger, Callback callback, void* data);
  /// Those that wait for this event itself.
  std::vector<Ref<Event>> waiting_commands();
  /// Returns the final status.
  virtual cl_int wait() { return sleep_until_ended(); }

 protected:
  Event(Context& context, cl_command_type type, cl_int status)
      : Object(kKind), context_(&context), type_(type), status_(status) {}

  /// A command that waits for this event. It fails if the event does, unless only its queue's order made it wait.
  struct Dependent {
    Command* command;
    bool shares_failure;
  };

  /// False if the event has ended, and so holds up nobody.
  bool add_dependent(Dependent dependent);
  /// To a status short of the end.
  void advance(cl_int status);
  /// Sets the final status, releases whoever waits and calls back. Of the commands that this makes ready, one is left
  /// to the caller if `keep_one` is set. The others are dispatched.
  Command* end(cl_int status, bool keep_one);
  cl_int sleep_until_ended();

  SpinLock lock_;  ///< Guards changes of status, dependents_ and callbacks_.
  SmallVector<Dependent, 2> dependents_;

 private:
  friend class Queue;
  struct Listener {
    cl_int trigger;
    Callback callback;
    void* data;
  };

  void call_back(cl_int status);

  Context* const context_;  ///< Kept alive by the derived class.
  const cl_command_type type_;
  std::atomic<cl_int> status_;
  std::atomic<bool> has_callbacks_{false};
  std::atomic<uint32_t> sleeping_{0};  ///< The futex word: 1 while a thread may be asleep on it.
  std::vector<Listener> callbacks_;
};

class UserEvent : public Event {
 public:
  explicit UserEvent(Context& context, cl_command_type type = CL_COMMAND_USER)
      : Event(context, type, CL_SUBMITTED), owner_(&context) {}

  /// False if an earlier call did.
  bool try_resolve(cl_int status);

 private:
  const Ref<Context> owner_;
  std::atomic<bool> resolved_{false};
};

}  // namespace heddle
