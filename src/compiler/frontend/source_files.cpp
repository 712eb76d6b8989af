#include "compiler/frontend/source_files.h"

#include <llvm/ADT/StringSet.h>
#include <llvm/Support/MemoryBuffer.h>

namespace heddle::compiler {
using namespace llvm;
namespace {

constexpr char kOpenClHeader[] = {
#embed HEDDLE_OPENCL_HEADER
    , 0};

class RecordingFileSystem : public vfs::ProxyFileSystem {
 public:
  explicit RecordingFileSystem(std::vector<protocol::Dependency>& dependencies)
      : ProxyFileSystem(vfs::getRealFileSystem()), dependencies_(dependencies) {}

  ErrorOr<vfs::Status> status(const Twine& path) override {
    auto result = ProxyFileSystem::status(path);
    if (!result || !result->isDirectory()) record(path.str());
    return result;
  }

  ErrorOr<std::unique_ptr<vfs::File>> openFileForRead(const Twine& path) override {
    auto kind = status(path);
    if (!kind) return kind.getError();
    // A device or a pipe could block, or never end.
    if (!kind->isRegularFile() && !kind->isDirectory()) return std::make_error_code(std::errc::not_supported);
    return ProxyFileSystem::openFileForRead(path);
  }

 private:
  void record(const std::string& path) {
    if (StringRef(path).starts_with("/<") || !seen_.insert(path).second) return;
    protocol::Dependency dependency{path};
    if (sys::fs::is_regular_file(path))
      if (auto text = MemoryBuffer::getFile(path)) dependency = {path, true, hash_bytes((*text)->getBuffer())};
    dependencies_.push_back(std::move(dependency));
  }

  std::vector<protocol::Dependency>& dependencies_;
  StringSet<> seen_;
};

}  // namespace

IntrusiveRefCntPtr<vfs::FileSystem> source_files(const protocol::Request& request,
                                                 std::vector<protocol::Dependency>& dependencies) {
  auto memory = makeIntrusiveRefCnt<vfs::InMemoryFileSystem>();
  memory->addFile(Twine(kSystemFolder) + "/opencl-c-base.h", 0, MemoryBuffer::getMemBuffer(kOpenClHeader));
  // Of two headers with one name the first counts, and addFile keeps the first.
  for (const protocol::Header& header : request.headers) {
    const std::string path = header.name.starts_with('/') ? header.name : kHeaderFolder + ("/" + header.name);
    memory->addFile(path, 0, MemoryBuffer::getMemBufferCopy(header.text, header.name));
  }
  auto files = makeIntrusiveRefCnt<vfs::OverlayFileSystem>(makeIntrusiveRefCnt<RecordingFileSystem>(dependencies));
  files->pushOverlay(memory);
  // Clang first looks beside the source, which is in the working directory, and a given header comes before any file.
  for (const protocol::Header& header : request.headers)
    if (!header.name.starts_with('/')) memory->addHardLink(header.name, kHeaderFolder + ("/" + header.name));
  return files;
}

}  // namespace heddle::compiler
