#include "runtime/compile/compiler_process.h"

#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include <climits>
#include <cstring>
#include <mutex>
#include <vector>

#include "protocol/codec.h"
#include "runtime/compile/compiler_child.h"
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

using Child = CompilerChild;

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
    for (const Child& child : children_) child.hang_up();
    children_.clear();
    mutex_.unlock();
  }

  std::mutex mutex_;
  std::vector<Child> children_;
};

std::optional<protocol::Response> converse(Child& child, std::string_view request) {
  const std::optional<std::string> answer = child.exchange(request);
  std::optional<protocol::Response> response = answer ? protocol::decode<protocol::Response>(*answer) : std::nullopt;
  if (response) IdleChildren::get().give(child);
  return response;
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
  while (std::optional<Child> child = IdleChildren::get().take()) {
    const bool asked = child->is_waiting();
    if (asked)
      if (std::optional<protocol::Response> response = converse(*child, message)) return std::move(*response);
    child->dismiss();
    if (asked) break;
  }
  const std::string& path = installed_compiler().path;
  Child child;
  if (const int error = child.start(path))
    return failure(format("error: cannot start {}: {}\n", path, strerrordesc_np(error)));
  if (std::optional<protocol::Response> response = converse(child, message)) return std::move(*response);
  return failure(
      format("error: the compiler {} before it answered. The program may be past a limit on nesting, "
             "macro expansion or memory; if not, this is a fault in Heddle.\n",
             child.dismiss()));
}

}  // namespace heddle
