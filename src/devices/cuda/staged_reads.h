#pragma once
#include "devices/cuda/session.h"

namespace heddle::cuda {

/// Small reads that go into a stream like any other work. CUDA's own copy to pageable memory would wait for the stream,
/// so the card writes to pinned memory, and the host takes the bytes from there. All functions need a Scope.
class StagedReads {
 public:
  /// False, with nothing done, if too many are under way. Throws Error.
  bool start(char* host, uint64_t address, uint64_t size, StreamHandle stream);
  /// Whether one that is under way will write to any of these bytes.
  bool will_write(const char* host, uint64_t size);
  /// Completes those that the card has finished.
  void deliver();

 private:
  struct Slot {
    char* bytes = nullptr;
    EventHandle filled = nullptr;
  };
  struct Read {
    Slot slot;
    char* host;
    uint64_t size;
    Result result = Result::kNotReady;
  };

  bool add_slots();

  std::mutex mutex_;  ///< Guards what follows.
  std::vector<Slot> idle_;
  std::vector<Read> reads_;  ///< Oldest first.
};

}  // namespace heddle::cuda
