#include "devices/cuda/card_memory.h"

#include <algorithm>
#include <cstring>

#include "runtime/base/error.h"
#include "runtime/host/cores.h"
#include "runtime/host/host_memory.h"
#include "runtime/host/thread_pool.h"

namespace heddle::cuda {
namespace {

constexpr uint64_t kMostCachedBytes = uint64_t{512} << 20;
constexpr uint64_t kGrain = 512;

/// Up to this size, the driver's own staging of pageable memory is as good.
constexpr uint64_t kSmallTransfer = 1 << 20;
constexpr uint64_t kChunkBytes = 4 << 20;
constexpr uint64_t kChunks = 3;
constexpr uint32_t kMostCopyThreads = 8;

uint64_t address_of(const void* pointer) { return reinterpret_cast<uint64_t>(pointer); }

/// One core cannot keep up with the bus.
void copy_in_parallel(char* to, const char* from, uint64_t size) {
  constexpr uint64_t kPiece = 128 << 10;
  ThreadPool::get().parallel_for(
      (size + kPiece - 1) / kPiece, std::min(usable_cores(), kMostCopyThreads), [&](uint64_t first, uint64_t end) {
        std::memcpy(to + first * kPiece, from + first * kPiece, std::min(end * kPiece, size) - first * kPiece);
      });
}

}  // namespace

/// A stream and a ring of pinned chunks: the host fills or empties one while the card moves another.
/// Its parts go with the context.
class CardMemory::Channel {
 public:
  explicit Channel(Session& session) : session_(session), stream_(session.create_stream()) {}

  void upload(uint64_t address, const char* host, uint64_t size) {
    if (size <= kSmallTransfer || !prepare_ring()) return copy_directly(address, address_of(host), size);
    for (uint64_t i = 0; i * kChunkBytes < size; ++i) {
      const uint64_t start = i * kChunkBytes, length = std::min(kChunkBytes, size - start);
      if (i >= kChunks) session_.wait(moved_[i % kChunks]);
      copy_in_parallel(chunk(i), host + start, length);
      move(i, address + start, address_of(chunk(i)), length);
    }
    session_.wait(stream_);
  }

  void download(char* host, uint64_t address, uint64_t size) {
    if (size <= kSmallTransfer || !prepare_ring()) return copy_directly(address_of(host), address, size);
    const auto length = [&](uint64_t i) { return std::min(kChunkBytes, size - i * kChunkBytes); };
    for (uint64_t i = 0, ahead = 0; i * kChunkBytes < size; ++i) {
      for (; ahead < i + kChunks && ahead * kChunkBytes < size; ++ahead)
        move(ahead, address_of(chunk(ahead)), address + ahead * kChunkBytes, length(ahead));
      session_.wait(moved_[i % kChunks]);
      copy_in_parallel(host + i * kChunkBytes, chunk(i), length(i));
    }
  }

 private:
  char* chunk(uint64_t index) const { return static_cast<char*>(ring_) + index % kChunks * kChunkBytes; }

  /// False if the system will pin no more memory.
  bool prepare_ring() {
    for (EventHandle& event : moved_)
      if (!event) session_.check(driver().create_event(&event, kEventWithoutTiming), "create an event");
    return ring_ || driver().allocate_pinned(&ring_, kChunks * kChunkBytes, 0) == Result::kSuccess;
  }

  void move(uint64_t index, uint64_t to, uint64_t from, uint64_t size) {
    session_.check(driver().copy(to, from, size, stream_), "transfer memory");
    session_.check(driver().record_event(moved_[index % kChunks], stream_), "transfer memory");
  }

  void copy_directly(uint64_t to, uint64_t from, uint64_t size) {
    session_.check(driver().copy(to, from, size, stream_), "transfer memory");
    session_.wait(stream_);
  }

  Session& session_;
  const StreamHandle stream_;
  void* ring_ = nullptr;
  EventHandle moved_[kChunks] = {};
};

CardMemory::CardMemory(Session& session, bool has_managed_memory)
    : session_(session), has_managed_memory_(has_managed_memory) {}

CardMemory::~CardMemory() = default;

void CardMemory::shrink_cache(uint64_t most_bytes) {
  for (std::unique_lock lock(mutex_); cached_bytes_ > most_bytes; lock.lock()) {
    const auto largest = cache_.extract(std::prev(cache_.end()));
    cached_bytes_ -= largest.key();
    lock.unlock();
    driver().free(largest.mapped());
  }
}

void CardMemory::make_room() {
  session_.release_all();
  shrink_cache(0);
}

uint64_t CardMemory::allocate(uint64_t wanted) {
  const uint64_t size = (wanted + HostMemory::kSlack + kGrain - 1) / kGrain * kGrain;
  const Session::Scope scope(session_);
  std::unique_lock lock(mutex_);
  uint64_t address = 0;
  if (const auto cached = cache_.find(size); cached != cache_.end()) {
    address = cached->second;
    cached_bytes_ -= size;
    cache_.erase(cached);
  } else {
    lock.unlock();
    if (driver().allocate(&address, size) != Result::kSuccess) {
      make_room();
      session_.check(driver().allocate(&address, size), format("allocate {} bytes", wanted));
    }
    lock.lock();
  }
  sizes_.emplace(address, size);
  return address;
}

void CardMemory::free(uint64_t address) noexcept {
  {
    const std::lock_guard lock(mutex_);
    const uint64_t size = sizes_.extract(address).mapped();
    cache_.emplace(size, address);
    cached_bytes_ += size;
    if (cached_bytes_ <= kMostCachedBytes || is_shrink_due_.exchange(true)) return;
  }
  session_.when_idle([this] {
    is_shrink_due_ = false;
    shrink_cache(kMostCachedBytes);
  });
}

/// CUDA would promise more than the card has, and then crawl. Managed memory counts as free until it is touched.
bool CardMemory::has_room_to_manage(uint64_t size) const {
  size_t free = 0, total = 0;
  return driver().memory_info(&free, &total) == Result::kSuccess && size <= free && managed_bytes_ + size <= total;
}

void* CardMemory::allocate_shared(uint64_t size) {
  const Session::Scope scope(session_);
  uint64_t address = 0;
  if (has_managed_memory_) {
    if (!has_room_to_manage(size)) make_room();
    if (!has_room_to_manage(size) || driver().allocate_managed(&address, size, kAttachGlobally) != Result::kSuccess)
      return nullptr;
    managed_bytes_ += size;
  } else {
    void* pinned = nullptr;
    if (driver().allocate_pinned(&pinned, size, kPortableAndMapped) != Result::kSuccess) return nullptr;
    address = address_of(pinned);
  }
  const std::lock_guard lock(mutex_);
  sizes_.emplace(address, size);
  return reinterpret_cast<void*>(address);
}

void CardMemory::free_shared(void* memory) noexcept {
  std::unique_lock lock(mutex_);
  const uint64_t size = sizes_.extract(address_of(memory)).mapped();
  lock.unlock();
  session_.when_idle([this, memory, size] {
    if (has_managed_memory_) managed_bytes_ -= size;
    has_managed_memory_ ? driver().free(address_of(memory)) : driver().free_pinned(memory);
  });
}

CardMemory::Lease CardMemory::lease_channel() {
  const auto give_back = [this](Channel* channel) {
    const std::lock_guard lock(mutex_);
    idle_channels_.emplace_back(channel);
  };
  const std::lock_guard lock(mutex_);
  if (idle_channels_.empty()) return {new Channel(session_), give_back};
  Lease lease(idle_channels_.back().release(), give_back);
  idle_channels_.pop_back();
  return lease;
}

void CardMemory::upload(uint64_t address, const char* host, uint64_t size) {
  const Session::Scope scope(session_);
  lease_channel()->upload(address, host, size);
}

void CardMemory::download(char* host, uint64_t address, uint64_t size) {
  const Session::Scope scope(session_);
  lease_channel()->download(host, address, size);
}

}  // namespace heddle::cuda
