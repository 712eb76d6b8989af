#include "compiler/targets/back_end.h"

#include <llvm/IR/LegacyPassManager.h>

#include "compiler/base/module_io.h"

namespace heddle::compiler {
using namespace llvm;

Error verify_finished(const Module& module) { return verify(module, "the last stage"); }

Expected<std::string> emit_code(Module& module, TargetMachine& machine, CodeGenFileType type) {
  SmallString<0> bytes;
  raw_svector_ostream stream(bytes);
  legacy::PassManager passes;
  if (machine.addPassesToEmitFile(passes, stream, nullptr, type)) return failure("this target cannot emit that form");
  passes.run(module);
  return std::string(bytes);
}

Expected<std::string> run_back_end(Module& module, CodeGenFileType type, Pipeline& pipeline) {
  if (Error error = verify_finished(module)) return error;
  std::optional<Expected<std::string>> code;
  pipeline.run("back-end", [&] { code.emplace(emit_code(module, *pipeline.target.machine, type)); });
  return std::move(*code);
}

Expected<std::string> llvm_text(const Module& module) {
  if (Error error = verify_finished(module)) return error;
  std::string text;
  raw_string_ostream(text) << module;
  return text;
}

}  // namespace heddle::compiler
