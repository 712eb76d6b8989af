#include "runtime/compile/cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstring>
#include <ctime>
#include <vector>

#include "protocol/codec.h"
#include "support/format.h"
#include "support/settings.h"
#include "support/sync.h"

namespace heddle {
namespace {

struct Trailer {
  uint64_t image_size;
  Hash key;
  Hash checksum;  ///< Of everything before it.
};

constexpr uint64_t kLongestWaitForOthers = 120'000'000'000;

uint64_t size_limit() { return std::min<uint64_t>(settings::kCacheMebibytes.number(), UINT32_MAX) << 20; }

/// Code from the cache gets run, so nobody else may be able to put it there.
bool is_private(const struct stat& status) {
  return status.st_uid == geteuid() && !(status.st_mode & (S_IWGRP | S_IWOTH));
}

/// Whether nobody else can put another folder in the place of this one.
bool has_safe_parents(const std::string& directory) {
  char resolved[PATH_MAX];
  if (!directory.starts_with('/') || !realpath(directory.c_str(), resolved)) return false;
  for (std::string path : {directory, std::string(resolved)})
    while (!path.empty()) {
      path.resize(path.rfind('/'));
      struct stat status{};
      if (lstat(path.empty() ? "/" : path.c_str(), &status) != 0 || (status.st_uid != 0 && status.st_uid != geteuid()))
        return false;
      if (S_ISDIR(status.st_mode) && (status.st_mode & (S_IWGRP | S_IWOTH)) && !(status.st_mode & S_ISVTX))
        return false;
    }
  return true;
}

std::string name_of(const Hash& key) { return format("{}{}", key.hex(), kCacheSuffix); }

/// A write past the host's limit on file size would raise SIGXFSZ.
bool may_write(size_t size) {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) != 0 || size <= limit.rlim_cur;
}

}  // namespace

Cache::Cache() : directory_(settings::kCache.enabled() ? cache_directory() : "") { open_folder(); }

bool Cache::open_folder() const {
  if (folder_ || directory_.empty()) return static_cast<bool>(folder_);
  File folder(open(directory_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  struct stat status{};
  if (folder && fstat(folder.get(), &status) == 0 && is_private(status)) folder_ = std::move(folder);
  return static_cast<bool>(folder_);
}

std::string Cache::path_of(const Hash& key) const {
  return folder_ && has_safe_parents(directory_ + "/.") ? format("{}/{}", directory_, name_of(key)) : "";
}

std::optional<protocol::Response> Cache::find(const Hash& key) const {
  const std::optional<std::string> file = open_folder() ? read_file(name_of(key), folder_.get()) : std::nullopt;
  if (!file || file->size() < sizeof(Trailer)) return std::nullopt;
  const std::string_view bytes = *file;
  const std::string_view body = bytes.substr(0, bytes.size() - sizeof(Trailer));
  Trailer trailer{};
  std::memcpy(&trailer, &bytes[body.size()], sizeof trailer);
  if (trailer.key != key || trailer.image_size > body.size() ||
      trailer.checksum != hash_bytes(bytes.substr(0, bytes.size() - sizeof(Hash))))
    return std::nullopt;
  std::optional<protocol::Response> response = protocol::decode<protocol::Response>(body.substr(trailer.image_size));
  if (response) response->code.image = body.substr(0, trailer.image_size);
  return response;
}

bool Cache::prepare_directory() const {
  if (directory_.empty() || open_folder()) return static_cast<bool>(folder_);
  for (size_t slash = 0; (slash = directory_.find('/', slash + 1)) != std::string::npos;)
    mkdir(directory_.substr(0, slash).c_str(), 0700);
  mkdir(directory_.c_str(), 0700);
  return open_folder();
}

bool Cache::store(const Hash& key, protocol::Response& response) const {
  std::string image = std::exchange(response.code.image, {});
  std::string bytes = image + protocol::encode(response);
  const Trailer trailer{image.size(), key, {}};
  response.code.image = std::move(image);
  bytes.append(reinterpret_cast<const char*>(&trailer), offsetof(Trailer, checksum));
  const Hash checksum = hash_bytes(bytes);
  bytes.append(reinterpret_cast<const char*>(&checksum), sizeof checksum);

  const uint64_t limit = size_limit();
  if (bytes.size() > limit || !may_write(bytes.size()) || !prepare_directory()) return false;
  // Listing the folder is slow, so it is done at random, about once for every sixteenth of the limit written.
  if (checksum.low % (limit / 16) < std::max<uint64_t>(bytes.size(), 4096)) evict();

  const std::string temporary = format("new-{}-{}{}", gettid(), now(), kCacheSuffix);
  const File file(openat(folder_.get(), temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file) return false;
  if (write_all(file.get(), bytes) &&
      renameat(folder_.get(), temporary.c_str(), folder_.get(), name_of(key).c_str()) == 0)
    return true;
  unlinkat(folder_.get(), temporary.c_str(), 0);
  return false;
}

void Cache::evict() const {
  struct Entry {
    time_t used;
    uint64_t size;
    std::string name;
  };
  DIR* folder = fdopendir(openat(folder_.get(), ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!folder) return;
  std::vector<Entry> entries;
  uint64_t total = 0;
  while (const dirent* item = readdir(folder)) {
    struct stat status{};
    if (!std::string_view(item->d_name).ends_with(kCacheSuffix) ||
        fstatat(dirfd(folder), item->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0 || status.st_size == 0)
      continue;
    entries.push_back(
        {std::max(status.st_atime, status.st_mtime), std::max<uint64_t>(status.st_size, 4096), item->d_name});
    total += entries.back().size;
  }
  std::ranges::sort(entries, {}, &Entry::used);
  const uint64_t wanted = size_limit() / 4 * 3;
  for (auto entry = entries.begin(); total > wanted; total -= (entry++)->size)
    unlinkat(dirfd(folder), entry->name.c_str(), 0);
  closedir(folder);
}

Cache::Claim::Claim(const Cache& cache, const Hash& key) {
  if (!cache.prepare_directory()) return;
  file_ = File(openat(cache.folder_.get(), format("lock{}", kCacheSuffix).c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (file_) not_shared_.emplace(file_.get());
  // One byte of the file stands for each key. The holder may be stopped, so the wait has an end.
  const flock byte{.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = static_cast<off_t>(key.low >> 2), .l_len = 1};
  const uint64_t start = now();
  while (file_ && fcntl(file_.get(), F_OFD_SETLK, &byte) != 0 && (errno == EAGAIN || errno == EACCES)) {
    const uint64_t waited = now() - start;
    if (waited > kLongestWaitForOthers) return;
    usleep(std::clamp<uint64_t>(waited / 16'000, 500, 50'000));
  }
}

Cache::Claim::~Claim() {
  // Closing is not enough if a fork that skips our handlers has copied the descriptor.
  const flock all{.l_type = F_UNLCK, .l_whence = SEEK_SET};
  if (file_) fcntl(file_.get(), F_OFD_SETLK, &all);
}

}  // namespace heddle
