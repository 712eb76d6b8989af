#include "compiler/targets/cpu.h"

#include "compiler/targets/machine.h"
#include "compiler/targets/shared_object.h"
#include "compiler/vectorize/vectorize.h"
#include "protocol/launch_abi.h"

namespace heddle::compiler {
using namespace llvm;
namespace {

/// Profilers and debuggers name code by its symbol, so the entry point is only a weak alias.
void name_after_kernel(Function& entry, StringRef kernel, size_t plan) {
  entry.setName("kernel." + kernel + (plan > 0 ? ".plan" + Twine(plan + 1) : Twine()));
  entry.setUWTableKind(UWTableKind::Default);
  GlobalAlias::create(GlobalValue::WeakAnyLinkage, protocol::kPlanEntryPoints[plan], &entry);
}

}  // namespace

Expected<protocol::KernelCode> generate_cpu_code(Function& kernel, const protocol::Request& request, std::string& log) {
  Module& module = *kernel.getParent();
  auto cpu = cpu_machine(request.target);
  if (!cpu) return cpu.takeError();
  Optimiser optimiser(cpu->machine.get());
  auto prepared = prepare_kernel(kernel, request.launch_class, cpu->traits, optimiser);
  if (!prepared) return prepared.takeError();

  protocol::KernelCode code;
  code.checks = prepared->checks;
  Remarks remarks;
  auto entries = vectorize_kernel(*prepared, cpu->unit, optimiser, remarks, code);
  if (!entries) return entries.takeError();
  if (request.explain) log += "kernel " + request.kernel + ":\n" + remarks.text();
  keep_only_reachable(SmallVector<GlobalValue*>(entries->begin(), entries->end()));
  for (const auto [plan, entry] : enumerate(*entries)) name_after_kernel(*entry, request.kernel, plan);
  // Relaxed math still bounds a division by 2.5 ULP, and an estimate that is refined only once reaches 3.
  const char* estimates = cpu->traits.has_slow_divider ? "!divf,vec-divf:2" : "!divf,!vec-divf";
  for (Function& function : module)
    if (!function.isDeclaration()) function.addFnAttr("reciprocal-estimates", estimates);
  // The packaged LLVM has no assertions, so invalid IR would become wrong code.
  if (Error error = verify(module, "vectorising")) return error;

  if (request.output == protocol::Output::LlvmText) {
    raw_string_ostream(code.image) << module;
    return code;
  }
  const bool as_text = request.output == protocol::Output::Assembly;
  if (!prepared->options.optimise) cpu->machine->setOptLevel(CodeGenOptLevel::None);
  auto object = emit(module, *cpu->machine, as_text ? CodeGenFileType::AssemblyFile : CodeGenFileType::ObjectFile);
  if (!object) return object.takeError();
  if (Error error = (as_text ? std::move(object) : link_shared_object(*object)).moveInto(code.image)) return error;
  return code;
}

}  // namespace heddle::compiler
