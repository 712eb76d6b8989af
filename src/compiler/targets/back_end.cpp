#include "compiler/targets/back_end.h"

#include <llvm/IR/LegacyPassManager.h>

#include "compiler/base/module_io.h"

namespace heddle::compiler {
using namespace llvm;

Expected<std::string> run_back_end(Module& module, CodeGenFileType type, Pipeline& pipeline) {
  // The packaged LLVM has no assertions, so invalid IR would become wrong code.
  if (Error error = verify(module, "the last stage")) return error;
  SmallString<0> bytes;
  raw_svector_ostream stream(bytes);
  legacy::PassManager passes;
  if (pipeline.target.machine->addPassesToEmitFile(passes, stream, nullptr, type))
    return failure("this target cannot emit that form");
  pipeline.run("back-end", [&] { passes.run(module); });
  return std::string(bytes);
}

Expected<std::string> llvm_text(const Module& module) {
  if (Error error = verify(module, "the last stage")) return error;
  std::string text;
  raw_string_ostream(text) << module;
  return text;
}

}  // namespace heddle::compiler
