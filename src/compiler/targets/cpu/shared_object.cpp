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
Expected<std::set<std::string>> needed_libraries(ArrayRef<std::string> objects) {
  std::set<std::string> defined, undefined, libraries;
  for (const std::string& object : objects) {
    auto file = object::ObjectFile::createObjectFile(MemoryBufferRef(object, "kernel"));
    if (!file) return file.takeError();
    for (const object::SymbolRef& symbol : (*file)->symbols())
      (cantFail(symbol.getFlags()) & object::SymbolRef::SF_Undefined ? undefined : defined)
          .emplace(cantFail(symbol.getName()));
  }
  for (const std::string& name : undefined) {
    if (name.empty() || defined.contains(name)) continue;
    if (name.starts_with("__"))
      libraries.insert("libgcc_s.so.1");
    else if (!name.starts_with("mem") && name != "_GLOBAL_OFFSET_TABLE_")
      libraries.insert("libm.so.6");
  }
  return libraries;
}

}  // namespace

Expected<std::string> link_shared_object(ArrayRef<std::string> objects) {
  auto libraries = needed_libraries(objects);
  if (!libraries) return libraries.takeError();
  const MemoryFile output;
  std::list<MemoryFile> files;
  std::vector<const char*> inputs;
  for (const std::string& object : objects) inputs.push_back(files.emplace_back(object).path());
  std::vector<const char*> arguments = inputs;
  // Linking against a stand-in with the library's name records the need, also when cross-compiling.
  for (const std::string& library : *libraries) {
    std::vector<const char*> stand_in = inputs;
    stand_in.insert(stand_in.end(), {"-soname", library.c_str()});
    if (Error error = run_lld(stand_in, files.emplace_back())) return error;
    arguments.push_back(files.back().path());
  }
  if (Error error = run_lld(arguments, output)) return error;
  auto bytes = MemoryBuffer::getFile(output.path());
  if (!bytes) return errorCodeToError(bytes.getError());
  return (*bytes)->getBuffer().str();
}

}  // namespace heddle::compiler
