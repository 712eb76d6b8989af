#pragma once
#include <fcntl.h>

#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace heddle {

/// Owns a file descriptor.
class File {
 public:
  explicit File(int descriptor = -1) : descriptor_(descriptor) {}
  File(File&& other) noexcept : descriptor_(other.release()) {}
  File& operator=(File&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~File();

  explicit operator bool() const { return descriptor_ >= 0; }
  int get() const { return descriptor_; }
  int release() { return std::exchange(descriptor_, -1); }

 private:
  int descriptor_;
};

/// Empty unless `path` is a regular file that can be read to its end. A relative path starts at `folder`.
std::optional<std::string> read_file(const std::string& path, int folder = AT_FDCWD);

bool write_all(int descriptor, std::string_view bytes);

}  // namespace heddle
