#include "compiler/targets/cpu/objects.h"

#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/Support/thread.h>

#include "compiler/base/module_io.h"
#include "compiler/targets/back_end.h"
#include "compiler/targets/cpu/machine_pool.h"
#include "compiler/targets/cpu/stack_meter.h"

namespace heddle::compiler {
using namespace llvm;
namespace {

constexpr unsigned kMostThreads = 8;
constexpr unsigned kLeastShare = 200;  // Instructions. Starting a thread's back end takes as long as a hundred.
constexpr unsigned kStackBytes = 16 << 20;

/// The functions that one thread compiles, and what comes of it.
struct Share {
  StringSet<> functions;
  unsigned size = 0;
  std::string file, errors;
  uint64_t stack_bytes = 0;
};

/// The first is the largest, since it starts first.
std::vector<Share> share_out(const Module& module, unsigned cores) {
  std::vector<std::pair<unsigned, StringRef>> functions;
  for (const Function& function : module)
    if (!function.isDeclaration()) functions.emplace_back(function.getInstructionCount(), function.getName());
  sort(functions, std::greater());
  const auto is_smaller = [](const Share& a, const Share& b) { return a.size < b.size; };
  for (unsigned count = std::clamp(cores, 1U, kMostThreads);; --count) {
    std::vector<Share> shares(count);
    for (const auto& [size, name] : functions) {
      Share& least = *min_element(shares, is_smaller);
      least.functions.insert(name);
      least.size += size;
    }
    sort(reverse(shares), is_smaller);
    if (count == 1 || shares.back().size >= kLeastShare) return shares;
  }
}

/// Lets each object refer to what the others define.
void expose(Module& module) {
  for (GlobalValue& global : module.global_values()) {
    if (!global.hasLocalLinkage()) continue;
    if (!global.hasName()) global.setName("heddle.unnamed");
    global.setLinkage(GlobalValue::ExternalLinkage);
    global.setVisibility(GlobalValue::HiddenVisibility);
  }
}

void drop_other_functions(Module& module, const Share& share) {
  for (GlobalAlias& alias : make_early_inc_range(module.aliases()))
    if (!share.functions.contains(alias.getAliaseeObject()->getName())) alias.eraseFromParent();
  for (Function& function : module)
    if (!function.isDeclaration() && !share.functions.contains(function.getName())) function.deleteBody();
}

Error emit_share(Module& module, TargetMachine& machine, Share& share) {
  const StackMeter stack(module);
  Error error = emit_code(module, machine, CodeGenFileType::ObjectFile).moveInto(share.file);
  share.stack_bytes = stack.bytes();
  return error;
}

/// Threads cannot share a context. The first share has the variables.
Error emit_from_copy(StringRef bitcode, TargetMachine& machine, Share& share) {
  LLVMContext context;
  const auto note = [](const DiagnosticInfo* info, void* errors) {
    raw_string_ostream stream(*static_cast<std::string*>(errors));
    DiagnosticPrinterRawOStream printer(stream);
    if (info->getSeverity() == DS_Error) info->print(printer);
  };
  context.setDiagnosticHandlerCallBack(note, &share.errors, true);
  auto module = read_lazily(bitcode, context);
  if (!module) return module.takeError();
  drop_other_functions(**module, share);
  if (Error error = (*module)->materializeAll()) return error;
  for (GlobalVariable& variable : (*module)->globals())
    if (!variable.isDeclaration()) variable.setLinkage(GlobalValue::AvailableExternallyLinkage);
  return emit_share(**module, machine, share);
}

void emit_shares(Module& module, TargetMachine& machine, MutableArrayRef<Share> shares) {
  std::string bitcode;
  std::vector<thread> threads;
  if (shares.size() > 1) {
    expose(module);
    bitcode = write_module(module);
    for (Share& share : drop_begin(shares))
      threads.emplace_back(std::optional(kStackBytes),
                           [&bitcode, &share, own = borrow_machine(MachineKind::of(machine))] {
                             share.errors += toString(emit_from_copy(bitcode, *own, share));
                           });
    drop_other_functions(module, shares[0]);
  }
  shares[0].errors = toString(emit_share(module, machine, shares[0]));
  for (thread& each : threads) each.join();
}

}  // namespace

Expected<Objects> emit_objects(Module& module, unsigned cores, Pipeline& pipeline) {
  if (Error error = verify_finished(module)) return error;
  // One object describes a source, and without optimisation the back end is quick.
  const bool may_share =
      module.debug_compile_units().empty() && pipeline.target.machine->getOptLevel() != CodeGenOptLevel::None;
  std::vector<Share> shares = share_out(module, may_share ? cores : 1);
  pipeline.run("back-end", [&] { emit_shares(module, *pipeline.target.machine, shares); });
  Objects objects;
  for (Share& share : shares) {
    if (!share.errors.empty()) return failure(share.errors);
    objects.files.push_back(std::move(share.file));
    objects.stack_bytes += share.stack_bytes;
  }
  return objects;
}

}  // namespace heddle::compiler
