#include "support/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace heddle {

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

std::optional<std::string> read_file(const std::string& path, int folder) {
  constexpr int kFlags = O_RDONLY | O_CLOEXEC | O_NONBLOCK;
  const File file(folder == AT_FDCWD ? open(path.c_str(), kFlags) : openat(folder, path.c_str(), kFlags));
  struct stat status{};
  if (!file || fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  std::string bytes(std::max<size_t>(status.st_size + 1, 1024), '\0');  // Files under /proc claim to be empty.
  for (size_t used = 0;;) {
    if (used == bytes.size()) bytes.resize(2 * used);
    const ssize_t count = read(file.get(), &bytes[used], bytes.size() - used);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return std::nullopt;
    used += count;
    if (count == 0) {
      bytes.resize(used);
      return bytes;
    }
  }
}

bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return false;
    bytes.remove_prefix(count);
  }
  return true;
}

}  // namespace heddle
