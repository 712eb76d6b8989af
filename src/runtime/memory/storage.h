#pragma once
#include <map>

#include "runtime/base/device.h"
#include "runtime/host/host_memory.h"

namespace heddle {

enum class Access : uint8_t {
  Read,
  Write,      ///< Some of the bytes may change.
  Overwrite,  ///< All of them will, so the old ones need not move.
};

/// The bytes behind a buffer and behind the sub-buffers and images made from it. Each device with memory of its own
/// gets a copy on first use, and for each range of bytes the storage knows which copies are the newest.
class Storage final : public Counted {
 public:
  /// `host` is the application's memory, or NULL. Throws Error.
  Storage(uint64_t size, void* host, bool only_host);
  ~Storage() override;

  /// Whatever it now holds.
  char* host() const { return host_; }
  uint64_t size() const { return size_; }
  /// Whether every device reaches the host's bytes, so that there is no other copy.
  bool is_only_on_host() const { return only_host_; }

  /// Brings the range up to date on `device`, or on the host if that is NULL or uses host memory, and returns the
  /// address of `offset` there. Throws Error.
  uint64_t acquire(Device* device, uint64_t offset, uint64_t size, Access access) {
    return only_host_ ? reinterpret_cast<uint64_t>(host_) + offset : migrate(device, offset, size, access);
  }
  /// Whether acquire() would move nothing.
  bool is_current(Device* device, uint64_t offset, uint64_t size);

  /// How many mappings of these bytes are open, through any memory object.
  std::atomic<uint32_t> mappings{0};

 private:
  struct Replica {
    Ref<Device> device;
    uint64_t address;
  };
  using Copies = uint64_t;  ///< Bit 0 is the host, and bit n + 1 is replicas_[n].

  uint64_t migrate(Device* device, uint64_t offset, uint64_t size, Access access);
  size_t copy_on(Device* device) const;
  std::map<uint64_t, Copies>::iterator split(uint64_t offset);

  const uint64_t size_;
  const bool only_host_;
  HostMemory owned_;
  char* host_;

  std::mutex mutex_;  ///< Guards what follows.
  std::vector<Replica> replicas_;
  std::map<uint64_t, Copies> newest_;  ///< Each holds from its key to the next. No bit: the bytes were never written.
};

}  // namespace heddle
