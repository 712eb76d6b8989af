#pragma once
#include <map>
#include <memory>
#include <unordered_map>
#include <vector>

#include "devices/cuda/session.h"

namespace heddle::cuda {

/// The memory of one session, and transfers between it and the host. Functions that can fail throw Error.
class CardMemory {
 public:
  CardMemory(Session& session, bool has_managed_memory);
  ~CardMemory();

  uint64_t allocate(uint64_t size);
  void free(uint64_t address) noexcept;

  /// Null if there is no room.
  void* allocate_shared(uint64_t size);
  void free_shared(void* memory) noexcept;

  /// These have ended when they return. They use streams of their own, so they overlap with kernels.
  void upload(uint64_t address, const char* host, uint64_t size);
  void download(char* host, uint64_t address, uint64_t size);

 private:
  class Channel;
  using Lease = std::unique_ptr<Channel, std::function<void(Channel*)>>;

  Lease lease_channel();
  // These need a Scope.
  void shrink_cache(uint64_t most_bytes);
  void make_room();
  bool has_room_to_manage(uint64_t size) const;

  Session& session_;
  const bool has_managed_memory_;

  std::atomic<uint64_t> managed_bytes_{0};
  std::atomic<bool> is_shrink_due_{false};

  std::mutex mutex_;  ///< Guards what follows. It is never held while CUDA allocates or frees.
  std::unordered_map<uint64_t, uint64_t> sizes_;  ///< Of each allocation in use.
  /// By size. CUDA's own free waits for every running kernel, and programs make and drop temporaries in loops.
  std::multimap<uint64_t, uint64_t> cache_;
  uint64_t cached_bytes_ = 0;
  std::vector<std::unique_ptr<Channel>> idle_channels_;
};

/// Card memory that Heddle itself needs for a while.
class Allocation {
 public:
  Allocation(CardMemory& memory, uint64_t size) : memory_(memory), address_(memory.allocate(size)) {}
  Allocation(const Allocation&) = delete;
  ~Allocation() { memory_.free(address_); }

  uint64_t address() const { return address_; }

 private:
  CardMemory& memory_;
  const uint64_t address_;
};

}  // namespace heddle::cuda
