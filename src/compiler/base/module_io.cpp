#include "compiler/base/module_io.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Verifier.h>

namespace heddle::compiler {
using namespace llvm;
namespace {

struct Flag {
  StringLiteral name;
  bool CodeOptions::* member;
  Module::ModFlagBehavior when_linked;  // A licence holds only if every part gave it; a demand if any made it.
};

constexpr Flag kFlags[] = {
    {"heddle.optimise", &CodeOptions::optimise, Module::Min},
    {"heddle.relaxed-math", &CodeOptions::relaxed_math, Module::Min},
    {"heddle.correctly-rounded", &CodeOptions::correctly_rounded_divide_sqrt, Module::Max},
    {"heddle.denormals-are-zero", &CodeOptions::denormals_are_zero, Module::Min},
};

}  // namespace

CodeOptions CodeOptions::of(const Module& module) {
  CodeOptions options;
  for (const Flag& flag : kFlags)
    if (auto* value = mdconst::extract_or_null<ConstantInt>(module.getModuleFlag(flag.name)))
      options.*flag.member = !value->isZero();
  return options;
}

void CodeOptions::store(Module& module) const {
  for (const Flag& flag : kFlags) module.setModuleFlag(flag.when_linked, flag.name, uint32_t{this->*flag.member});
}

std::string write_module(const Module& module) {
  SmallVector<char, 0> bytes;
  BitcodeWriter writer(bytes);
  writer.writeModule(module);
  writer.writeStrtab();
  return {bytes.begin(), bytes.end()};
}

Expected<std::unique_ptr<Module>> read_module(std::string_view bitcode, LLVMContext& context) {
  return parseBitcodeFile(MemoryBufferRef(bitcode, "program"), context);
}

Expected<std::unique_ptr<Module>> read_lazily(std::string_view bitcode, LLVMContext& context) {
  return getLazyBitcodeModule(MemoryBufferRef(bitcode, "program"), context);
}

Error read_only_reachable(Module& module, ArrayRef<GlobalValue*> roots) {
  Error error = Error::success();
  for (GlobalValue* root : roots)
    for_each_reachable(*root, [&](GlobalValue& global) { error = joinErrors(std::move(error), global.materialize()); });
  if (error) return error;
  for (Function& function : module)
    if (function.isMaterializable()) function.deleteBody();
  if (Error rest = module.materializeAll()) return rest;
  if (!roots.empty()) keep_only_reachable(roots);
  return Error::success();
}

Expected<std::unique_ptr<Module>> read_kernel(std::string_view bitcode, StringRef kernel, LLVMContext& context) {
  auto module = read_lazily(bitcode, context);
  if (!module) return module;
  Function* root = (*module)->getFunction(kernel);
  if (!root || root->isDeclaration()) return failure("the program has no kernel named '" + kernel + "'");
  if (Error error = read_only_reachable(**module, root)) return error;
  return module;
}

void for_each_reachable(GlobalValue& root, function_ref<void(GlobalValue&)> visit) {
  SmallPtrSet<Constant*, 32> seen{&root};
  SmallVector<Constant*> pending{&root};
  const auto add_operands = [&](User& user) {
    for (Value* operand : user.operands()) {
      auto* constant = dyn_cast_or_null<Constant>(operand);
      if (constant && !isa<ConstantData>(constant) && seen.insert(constant).second) pending.push_back(constant);
    }
  };
  while (!pending.empty()) {
    Constant* next = pending.pop_back_val();
    if (auto* global = dyn_cast<GlobalValue>(next)) visit(*global);
    add_operands(*next);
    if (auto* function = dyn_cast<Function>(next))
      for (Instruction& instruction : instructions(*function)) add_operands(instruction);
  }
}

void keep_only_reachable(ArrayRef<GlobalValue*> roots) {
  SmallPtrSet<GlobalValue*, 32> live;
  for (GlobalValue* root : roots) for_each_reachable(*root, [&](GlobalValue& global) { live.insert(&global); });
  SmallVector<GlobalValue*> dead;
  for (GlobalValue& global : roots.front()->getParent()->global_values())
    if (!live.contains(&global)) dead.push_back(&global);
  for (GlobalValue* global : dead) {
    if (auto* function = dyn_cast<Function>(global))
      function->dropAllReferences();
    else if (auto* variable = dyn_cast<GlobalVariable>(global))
      variable->setInitializer(nullptr);
    else
      global->dropAllReferences();
  }
  for (GlobalValue* global : dead) {
    global->removeDeadConstantUsers();
    global->eraseFromParent();
  }
}

Error verify(const Module& module, StringRef stage) {
  std::string complaint;
  raw_string_ostream stream(complaint);
  bool broken_debug_info = false;
  if (!verifyModule(module, &stream, &broken_debug_info)) return Error::success();
  return failure("internal compiler error: invalid IR after " + stage + ": " + StringRef(complaint).take_front(2000));
}

}  // namespace heddle::compiler
