#pragma once
#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "devices/cuda/session.h"
#include "runtime/commands/command.h"

namespace heddle::cuda {

/// A CUDA stream and the commands that are under way in it. They end in order, on a thread that waits for one of them
/// or else on a watcher thread.
class Timeline : public std::enable_shared_from_this<Timeline> {
 public:
  /// Throws Error.
  explicit Timeline(Session& session);
  ~Timeline();

  StreamHandle stream() const { return stream_; }

  /// Calls `work`, with the context current, to put the command's work in the stream. The command ends after that and
  /// all earlier work, also if `work` throws, which fails it.
  void issue(Command& command, std::string_view kernel, const std::function<void()>& work);

  /// Whether an earlier part of `command` is under way.
  bool holds(const Command& command);

  /// Ends commands until `command` has ended or none is left. Returns whether there were any.
  bool attend(const Command& command);

 private:
  friend class Watcher;

  struct Entry {
    Command* command;
    std::string_view kernel;
    EventHandle start = nullptr, end = nullptr;  ///< Only if the command wants times.
    uint64_t started = 0, ended = 0;
  };
  /// An event costs as much as a small launch, so only some commands have one. It vouches for those before it too.
  struct Mark {
    uint64_t count;  ///< Of all entries ever issued, how many have finished when `event` has.
    EventHandle event;
    bool timed;
  };

  /// Ends the commands that have finished, and returns whether others are left. `mark` puts an event after them, so
  /// that they can end even if the stream is never empty.
  bool poll(bool mark);

  // These need mutex_ and a Scope.
  EventHandle record(bool timed);
  void add_mark(bool timed);
  uint64_t count_finished(bool mark);
  void read_times(Entry& entry);

  Session& session_;
  StreamHandle stream_ = nullptr;
  std::atomic<uint32_t> attendants_{0};
  std::atomic<uint64_t> issued_{0};
  std::atomic<uint64_t> last_observed_{0};  ///< What issued_ was after the last command whose event was asked for.

  std::mutex mutex_;  ///< Guards what follows, and the order of work in the stream.
  std::deque<Entry> entries_;
  std::deque<Mark> marks_;
  std::vector<EventHandle> spare_events_[2];  ///< Without timing, and with.
  uint64_t last_end_ = 0;
  bool ending_ = false;   ///< A thread is ending commands, and others must not overtake it.
  bool watched_ = false;  ///< The watcher has this timeline.
};

}  // namespace heddle::cuda
