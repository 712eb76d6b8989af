#include "runtime/host/host_memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <mutex>

#include "protocol/launch_abi.h"
#include "runtime/base/error.h"
#include "support/sync.h"

namespace heddle {
namespace {

constexpr size_t kHugePage = size_t{2} << 20;
constexpr size_t kSmallestMapped = size_t{128} << 10;
constexpr size_t kSmallestHuge = size_t{1} << 20;

// Buffers that start at the same place in a page fall into the same cache sets, and a load from one waits for an
// unrelated store to another. So each starts at its own offset, in its page and among the pages.
constexpr size_t kColours = 16;
constexpr size_t kColourStep = 4096 + 256;
std::atomic<size_t> next_colour{0};

size_t round_up(size_t value, size_t unit) { return (value + unit - 1) / unit * unit; }

/// Freed mappings. Programs make and drop large temporaries in loops, and fresh pages cost more than most kernels.
class SpareBlocks {
 public:
  void* take(size_t size) {
    const std::lock_guard lock(lock_);
    for (size_t i = count_; i-- > 0;)
      if (blocks_[i].size == size) return remove(i).memory;
    return nullptr;
  }

  void give(void* memory, size_t size) {
    if (size > kMostBytes / 2) return void(munmap(memory, size));
    for (;;) {
      std::unique_lock lock(lock_);
      if (count_ < std::size(blocks_) && bytes_ + size <= kMostBytes) {
        blocks_[count_++] = {memory, size};
        bytes_ += size;
        return;
      }
      const Block oldest = remove(0);
      lock.unlock();
      munmap(oldest.memory, oldest.size);
    }
  }

 private:
  static constexpr size_t kMostBytes = by_address_space(256, 16) << 20;
  struct Block {
    void* memory;
    size_t size;
  };

  Block remove(size_t index) {
    const Block block = blocks_[index];
    for (--count_; index < count_; ++index) blocks_[index] = blocks_[index + 1];
    bytes_ -= block.size;
    return block;
  }

  SpinLock lock_;
  Block blocks_[16] = {};
  size_t count_ = 0;
  size_t bytes_ = 0;
};
constinit SpareBlocks spare_blocks;

void* map_block(size_t size, bool huge, int flags) {
  const size_t extra = huge ? kHugePage : 0;
  void* mapping = mmap(nullptr, size + extra, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
  if (mapping == MAP_FAILED) return nullptr;
  if (!huge) return mapping;
  const size_t before = -reinterpret_cast<uintptr_t>(mapping) % kHugePage;
  char* block = static_cast<char*>(mapping) + before;
  if (before > 0) munmap(mapping, before);
  munmap(block + size, extra - before);
  madvise(block, size, MADV_HUGEPAGE);
  return block;
}

}  // namespace

HostMemory::HostMemory(size_t size, Use use) {
  if (size < kSmallestMapped) {
    block_ = std::malloc(size + protocol::kAlignment + kSlack);
    if (block_) data_ = static_cast<char*>(block_) + -reinterpret_cast<uintptr_t>(block_) % protocol::kAlignment;
  } else {
    // The tail past the last whole huge page keeps small pages, unless it is most of one.
    const size_t needed = size + kColours * kColourStep + kSlack;
    const bool huge = size >= kSmallestHuge;
    mapped_ = round_up(needed, needed % kHugePage > kHugePage / 2 ? kHugePage : size_t{64} << 10);
    block_ = spare_blocks.take(mapped_);
    if (!block_) block_ = map_block(mapped_, huge, use == Use::Sparse ? MAP_NORESERVE : 0);
    if (block_) data_ = static_cast<char*>(block_) + next_colour++ * 7 % kColours * kColourStep;
  }
  require(block_, CL_MEM_OBJECT_ALLOCATION_FAILURE, "the host has no room for {} bytes", size);
}

HostMemory::~HostMemory() { mapped_ ? spare_blocks.give(block_, mapped_) : std::free(block_); }

void advise_huge_pages(void* memory, size_t size) {
  if (size < 2 * kHugePage) return;
  const size_t before = -reinterpret_cast<uintptr_t>(memory) % kHugePage;
  madvise(static_cast<char*>(memory) + before, (size - before) / kHugePage * kHugePage, MADV_HUGEPAGE);
}

}  // namespace heddle
