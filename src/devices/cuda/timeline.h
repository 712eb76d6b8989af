#pragma once
#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "devices/cuda/card.h"
#include "runtime/commands/command.h"

namespace heddle::cuda {

/// A CUDA stream and the commands that are under way in it. They end in order, on a thread that waits for one of them
/// or else on a watcher thread.
class Timeline : public std::enable_shared_from_this<Timeline> {
 public:
  /// Throws Error.
  explicit Timeline(Card& card);
  ~Timeline();

  StreamHandle stream() const { return stream_; }

  /// The one that has the command, or NULL.
  static Timeline* of(const Command& command) { return static_cast<Timeline*>(command.ticket.lane); }
  /// How many of its commands have not ended.
  uint64_t load() const { return issued_ - ended_; }
  bool ends_with(const Command& command) const { return of(command) == this && command.ticket.number == issued_; }

  /// Takes the command on, and has the stream wait for those that it awaits in others. Throws Error.
  void admit(Command& command);
  /// Calls `work`, with the context current, to put the command's work in the stream. The command ends after that and
  /// all earlier work, also if `work` throws, which fails it. What `work` adds to its argument is kept until then.
  void issue(Command& command, std::string_view kernel, const std::function<void(Resources&)>& work);
  /// Returns when the work in the stream has finished, though its commands may not have ended. Throws Error.
  void drain();

  /// Ends the commands of some timelines until `command` has ended or none is left. Returns whether there were any.
  static bool attend(std::span<const std::shared_ptr<Timeline>> timelines, const Command& command);

 private:
  friend class Watcher;

  struct Entry {
    Command* command;
    std::string_view kernel;
    EventHandle start = nullptr, end = nullptr;  ///< Only if the command wants times.
    uint64_t started = 0, ended = 0;
    Resources resources;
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
  /// The same, but it only names in `behind` another timeline that must end a command first.
  bool end_finished(bool mark, std::shared_ptr<Timeline>& behind);

  /// Has `stream` wait for so many of all entries ever issued.
  void hold_up(StreamHandle stream, uint64_t count);

  // These need mutex_ and a Scope.
  std::shared_ptr<Timeline> take_finished(bool mark, std::vector<Entry>& finished, std::optional<Error>& failure);
  EventHandle record(bool timed);
  void add_mark(bool timed);
  void count_finished(bool mark);
  void read_times(Entry& entry);

  Card& card_;
  Session& session_;
  StreamHandle stream_ = nullptr;
  std::atomic<uint32_t> attendants_{0};
  std::atomic<uint64_t> issued_{0};
  std::atomic<uint64_t> ended_{0};
  std::atomic<uint64_t> last_observed_{0};  ///< What issued_ was after the last command whose event was asked for.

  std::mutex mutex_;  ///< Guards what follows, and the order of work in the stream.
  std::deque<Entry> entries_;
  std::deque<Mark> marks_;
  std::vector<EventHandle> spare_events_[2];  ///< Without timing, and with.
  uint64_t finished_ = 0;                     ///< Of all entries ever issued.
  uint64_t last_end_ = 0;
  bool ending_ = false;   ///< A thread is ending commands, and others must not overtake it.
  bool watched_ = false;  ///< The watcher has this timeline.
};

}  // namespace heddle::cuda
