#include "runtime/compile/compiler_process.h"

#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <pthread.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <climits>
#include <csignal>
#include <cstring>
#include <mutex>
#include <vector>

#include "protocol/channel.h"
#include "protocol/codec.h"
#include "support/file.h"
#include "support/format.h"
#include "support/settings.h"

namespace heddle {
namespace {

template <class T>
bool read_at(const File& file, uint64_t offset, T& value) {
  return pread(file.get(), &value, sizeof value, static_cast<off_t>(offset)) == sizeof value;
}

std::string build_id(const File& file) {
  Elf64_Ehdr header{};
  if (!read_at(file, 0, header) || std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) return {};
  for (uint64_t i = 0; i < header.e_phnum; ++i) {
    Elf64_Phdr segment{};
    if (!read_at(file, header.e_phoff + i * sizeof segment, segment)) break;
    if (segment.p_type != PT_NOTE) continue;
    struct {
      Elf64_Nhdr head;
      char name[4];
      char id[32];
    } note{};
    for (uint64_t at = 0; at < segment.p_filesz && read_at(file, segment.p_offset + at, note);) {
      if (note.head.n_type == NT_GNU_BUILD_ID && std::memcmp(note.name, "GNU", 4) == 0)
        return {note.id, std::min<size_t>(note.head.n_descsz, sizeof note.id)};
      at += sizeof note.head + (note.head.n_namesz + 3ULL) / 4 * 4 + (note.head.n_descsz + 3ULL) / 4 * 4;
    }
  }
  return {};
}

std::string real_path(const std::string& path) {
  char resolved[PATH_MAX];
  return realpath(path.c_str(), resolved) ? resolved : path;
}

std::vector<std::string> candidates() {
  if (const std::string_view chosen = settings::kCompiler.text(); !chosen.empty())
    return {real_path(std::string(chosen))};
  Dl_info library{};
  if (!dladdr(reinterpret_cast<void*>(&candidates), &library) || !library.dli_fname) return {};
  std::string folder = real_path(library.dli_fname);
  folder.resize(folder.rfind('/') + 1);
  return {folder + "../bin/heddle-compiler", folder + "../libexec/heddle/heddle-compiler",
          folder + "../../libexec/heddle/heddle-compiler"};
}

CompilerProgram find_compiler() {
  for (const std::string& path : candidates()) {
    const File file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    struct stat status{};
    if (!file || fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode) || !(status.st_mode & 0111)) continue;
    const std::string id = build_id(file);
    return {path, id.empty() ? format("{} {}.{}", status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec) : id};
  }
  return {};
}

/// A running compiler. The host may reap it, and may close the socket and give its number to another file.
struct Child {
  pid_t process = 0;
  int socket = -1;
  ino_t socket_inode = 0;

  bool still_has_socket() const {
    struct stat status{};
    return fstat(socket, &status) == 0 && S_ISSOCK(status.st_mode) && status.st_ino == socket_inode;
  }

  /// Returns how it ended. With its socket closed, it is about to.
  std::string dismiss() const {
    if (still_has_socket()) close(socket);
    int status = 0;
    pid_t reaped = 0;
    for (int tries = 0; tries < 200 && (reaped = waitpid(process, &status, WNOHANG)) == 0; ++tries) usleep(500);
    if (reaped <= 0) return "ended";
    if (WIFSIGNALED(status))
      return format("died of signal {} (SIG{})", WTERMSIG(status), signal_name(WTERMSIG(status)));
    return format("exited with status {}", WEXITSTATUS(status));
  }

  static const char* signal_name(int number) { return sigabbrev_np(number) ? sigabbrev_np(number) : "RT"; }
};

/// Returns 0 or an errno value.
int spawn(const std::string& path, Child& child) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) return errno;
  File ours(ends[0]);
  const File theirs(ends[1]);

  // The child keeps none of the host's files: a pipe that it held open would outlast the host.
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, theirs.get(), protocol::kCompilerSocket);
  for (int standard = 0; standard < protocol::kCompilerSocket; ++standard)
    posix_spawn_file_actions_addopen(&actions, standard, "/dev/null", O_RDWR, 0);
  posix_spawn_file_actions_addclosefrom_np(&actions, protocol::kCompilerSocket + 1);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  // What the host has asked of the dynamic loader could put another LLVM or C++ library under the compiler.
  std::vector<char*> environment;
  for (char** entry = environ; entry && *entry; ++entry)
    if (!std::string_view(*entry).starts_with("LD_")) environment.push_back(*entry);
  environment.push_back(nullptr);

  char* arguments[] = {const_cast<char*>(path.c_str()), const_cast<char*>("--serve"), nullptr};
  const int error = posix_spawn(&child.process, path.c_str(), &actions, &attributes, arguments, environment.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return error;
  struct stat status{};
  fstat(ours.get(), &status);
  child.socket_inode = status.st_ino;
  child.socket = ours.release();
  return 0;
}

class IdleChildren {
 public:
  static IdleChildren& get() {
    static auto* idle = new IdleChildren;
    return *idle;
  }

  std::optional<Child> take() {
    const std::lock_guard lock(mutex_);
    if (children_.empty()) return std::nullopt;
    const Child child = children_.back();
    children_.pop_back();
    return child;
  }

  void give(const Child& child) {
    const std::lock_guard lock(mutex_);
    children_.push_back(child);
  }

 private:
  IdleChildren() {
    pthread_atfork([] { get().mutex_.lock(); }, [] { get().mutex_.unlock(); }, [] { get().leave_to_parent(); });
  }

  void leave_to_parent() {
    for (const Child& child : children_)
      if (child.still_has_socket()) close(child.socket);
    children_.clear();
    mutex_.unlock();
  }

  std::mutex mutex_;
  std::vector<Child> children_;
};

std::optional<protocol::Response> converse(const Child& child, std::string_view request) {
  if (!child.still_has_socket() || !protocol::send_message(child.socket, request)) return std::nullopt;
  const std::optional<std::string> answer = protocol::receive_message(child.socket);
  std::optional<protocol::Response> response = answer ? protocol::decode<protocol::Response>(*answer) : std::nullopt;
  if (response) IdleChildren::get().give(child);
  return response;
}

bool is_waiting(const Child& child) {
  char byte = 0;
  return child.still_has_socket() && recv(child.socket, &byte, 1, MSG_PEEK | MSG_DONTWAIT) < 0 && errno == EAGAIN;
}

protocol::Response failure(std::string log) {
  protocol::Response response;
  response.log = std::move(log);
  response.cacheable = false;
  return response;
}

}  // namespace

const CompilerProgram& installed_compiler() {
  static const auto* program = new CompilerProgram(find_compiler());
  return *program;
}

protocol::Response ask_compiler(const protocol::Request& request) {
  const std::string message = protocol::encode(request);
  // A child that has been idle may leave just as the request arrives, so only a new one's end counts as a crash.
  while (const std::optional<Child> child = IdleChildren::get().take()) {
    const bool asked = is_waiting(*child);
    if (asked)
      if (std::optional<protocol::Response> response = converse(*child, message)) return std::move(*response);
    child->dismiss();
    if (asked) break;
  }
  const std::string& path = installed_compiler().path;
  Child child;
  if (const int error = spawn(path, child))
    return failure(format("error: cannot start {}: {}\n", path, strerrordesc_np(error)));
  if (std::optional<protocol::Response> response = converse(child, message)) return std::move(*response);
  return failure(
      format("error: the compiler {} before it answered. The program may be past a limit on nesting, "
             "macro expansion or memory; if not, this is a fault in Heddle.\n",
             child.dismiss()));
}

}  // namespace heddle
