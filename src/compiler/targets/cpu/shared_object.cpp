#include "compiler/targets/cpu/shared_object.h"

#include <lld/Common/Driver.h>
#include <llvm/Object/ObjectFile.h>
#include <llvm/Support/MemoryBuffer.h>
#include <sys/mman.h>
#include <unistd.h>

#include <list>
#include <set>

#include "compiler/base/module_io.h"

LLD_HAS_DRIVER(elf)

namespace heddle::compiler {
using namespace llvm;
namespace {

class MemoryFile {
 public:
  explicit MemoryFile(StringRef bytes = "")
      : descriptor_(memfd_create("heddle", MFD_CLOEXEC)), path_("/proc/self/fd/" + std::to_string(descriptor_)) {
    if (descriptor_ >= 0) raw_fd_ostream(descriptor_, false) << bytes;
  }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() { close(descriptor_); }

  int descriptor() const { return descriptor_; }
  const char* path() const { return path_.c_str(); }

 private:
  int descriptor_;
  std::string path_;
};

Error run_lld(std::vector<const char*> arguments, const MemoryFile& output) {
  arguments.insert(arguments.begin(), {"ld.lld", "-shared", "--threads=1", "-O0", "-z", "norelro", "-o", "-"});
  // lld writes only to a real file or to descriptor 1.
  const int saved = dup(STDOUT_FILENO);
  dup2(output.descriptor(), STDOUT_FILENO);
  std::string messages;
  raw_string_ostream stream(messages);
  const lld::Result result = lld::lldMain(arguments, stream, stream, {{lld::Gnu, &lld::elf::link}});
  outs().flush();
  dup2(saved, STDOUT_FILENO);
  close(saved);
  if (!result.canRunAgain) reportFatalInternalError(Twine("the linker failed: ") + messages);
  return result.retCode == 0 ? Error::success() : failure("the linker failed: " + messages);
}

/// The back end calls libm or libgcc for what an old CPU has no instruction for. The host may have loaded neither.
Expected<std::set<std::string>> needed_libraries(StringRef object) {
  auto file = object::ObjectFile::createObjectFile(MemoryBufferRef(object, "kernel"));
  if (!file) return file.takeError();
  std::set<std::string> libraries;
  for (const object::SymbolRef& symbol : (*file)->symbols()) {
    const StringRef name = cantFail(symbol.getName());
    if (name.empty() || !(cantFail(symbol.getFlags()) & object::SymbolRef::SF_Undefined)) continue;
    if (name.starts_with("__"))
      libraries.insert("libgcc_s.so.1");
    else if (!name.starts_with("mem") && name != "_GLOBAL_OFFSET_TABLE_")
      libraries.insert("libm.so.6");
  }
  return libraries;
}

}  // namespace

Expected<std::string> link_shared_object(StringRef object) {
  auto libraries = needed_libraries(object);
  if (!libraries) return libraries.takeError();
  const MemoryFile input(object), output;
  std::vector<const char*> arguments = {input.path()};
  // Linking against a stand-in with the library's name records the need, also when cross-compiling.
  std::list<MemoryFile> stand_ins;
  for (const std::string& library : *libraries) {
    if (Error error = run_lld({input.path(), "-soname", library.c_str()}, stand_ins.emplace_back())) return error;
    arguments.push_back(stand_ins.back().path());
  }
  if (Error error = run_lld(arguments, output)) return error;
  auto bytes = MemoryBuffer::getFile(output.path());
  if (!bytes) return errorCodeToError(bytes.getError());
  return (*bytes)->getBuffer().str();
}

}  // namespace heddle::compiler
