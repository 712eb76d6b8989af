#pragma once
#include <cstddef>
#include <cstdint>
#include <utility>

namespace heddle {

/// Chooses a limit. A 32-bit process has 3 GiB of addresses at most, and is likely on a board with far less memory.
constexpr size_t by_address_space(uint64_t if_64_bits, uint32_t if_32_bits) {
  return sizeof(void*) == 8 ? if_64_bits : if_32_bits;
}

/// Owns the bytes of a buffer, aligned to protocol::kAlignment.
class HostMemory {
 public:
  /// Spare bytes at the end, so that a kernel that runs a little past its buffer harms nothing of the host's.
  static constexpr size_t kSlack = 256;

  /// Sparse memory may be larger than the host's, since most of it may never be touched.
  enum class Use : bool { Whole, Sparse };

  HostMemory() = default;
  /// Throws Error.
  explicit HostMemory(size_t size, Use use = Use::Whole);
  HostMemory(HostMemory&& other) noexcept { *this = std::move(other); }
  HostMemory& operator=(HostMemory&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(block_, other.block_);
    std::swap(mapped_, other.mapped_);
    return *this;
  }
  ~HostMemory();

  char* data() const { return data_; }

 private:
  char* data_ = nullptr;
  void* block_ = nullptr;
  size_t mapped_ = 0;  ///< 0 if the block is from malloc.
};

void advise_huge_pages(void* memory, size_t size);

}  // namespace heddle
