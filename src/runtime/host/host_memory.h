#pragma once
#include <cstddef>
#include <utility>

namespace heddle {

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
