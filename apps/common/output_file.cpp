#include "common/output_file.h"

#include <sys/stat.h>
#include <unistd.h>

#include <climits>
#include <csignal>
#include <cstring>
#include <filesystem>

#include "common/fail.h"

namespace apps {
namespace {

/// The unfinished file's name, where a signal handler can read it. Empty if there is none.
char partial[PATH_MAX];

void remove_partial_and_die(int signal) {
  if (partial[0]) unlink(partial);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

mode_t default_mode() {
  const mode_t mask = umask(0);
  umask(mask);
  return 0666 & ~mask;
}

}  // namespace

OutputFile::OutputFile(const std::string& path) : path_(path) {
  std::error_code error;
  const std::filesystem::path target = std::filesystem::weakly_canonical(path, error);
  if (error) fail("cannot write ", path, ": ", error.message());
  target_ = target;
  struct stat old{};
  const bool exists = stat(target_.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) fail("cannot write ", path, ": it is not a regular file");
  if (exists && access(target_.c_str(), W_OK) != 0) fail_to_write();

  std::snprintf(partial, sizeof partial, "%s", (target.parent_path() / ".partial-XXXXXX").c_str());
  const int descriptor = mkstemp(partial);
  if (descriptor < 0) {
    partial[0] = 0;
    fail_to_write();
  }
  for (const int signal : {SIGINT, SIGTERM, SIGHUP})
    if (std::signal(signal, remove_partial_and_die) == SIG_IGN) std::signal(signal, SIG_IGN);
  fchmod(descriptor, exists ? old.st_mode & 0777 : default_mode());
  stream_ = fdopen(descriptor, "wb");
  if (!stream_) fail_to_write();
}

OutputFile::~OutputFile() {
  std::fclose(stream_);
  if (partial[0]) unlink(partial);
  partial[0] = 0;
}

void OutputFile::write(const void* data, size_t bytes) {
  if (bytes > 0 && std::fwrite(data, 1, bytes, stream_) != bytes) fail_to_write();
}

void OutputFile::commit() {
  if (std::fflush(stream_) != 0 || std::ferror(stream_) || fsync(fileno(stream_)) != 0) fail_to_write();
  if (std::rename(partial, target_.c_str()) != 0) fail_to_write();
  partial[0] = 0;
}

void OutputFile::fail_to_write() const { fail("cannot write ", path_, ": ", std::strerror(errno)); }

}  // namespace apps
