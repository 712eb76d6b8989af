#include "compiler/library/link_builtins.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/library/families.h"

namespace heddle::compiler {
namespace {

using namespace library;

bool matches(llvm::StringRef pattern, llvm::StringRef name) {
  return pattern.consume_back("*") ? name.starts_with(pattern) : name == pattern;
}

using FamilyTable = Family (*)();
constexpr FamilyTable kAllFamilies[] = {
    work_item_functions, math_functions,       common_functions,         integer_functions, geometric_functions,
    conversions,         relational_functions, atomic_functions,         image_functions,   group_functions,
    pipe_functions,      enqueue_functions,    intel_sub_group_functions};
/// These compute from their arguments alone. prepare_kernel() asserts as much.
constexpr FamilyTable kArithmetic[] = {math_functions, common_functions,     integer_functions, geometric_functions,
                                       conversions,    relational_functions, image_functions};

Emitter find_in(llvm::ArrayRef<FamilyTable> families, const llvm::Function& function, const Signature& signature) {
  // Clang mangles every built-in but those that it expands itself, whose names are reserved.
  const bool mangled = function.getName().starts_with("_Z");
  const size_t declared = function.arg_size() - (function.hasStructRetAttr() ? 1 : 0);
  if (mangled ? signature.parameters.size() != declared : !signature.name.starts_with("__")) return nullptr;
  for (auto family : families)
    for (const Builtin& builtin : family())
      if (matches(builtin.name, signature.name) && function.arg_size() >= builtin.least_arguments) return builtin.emit;
  return nullptr;
}

Emitter find_emitter(const llvm::Function& function, const Signature& signature) {
  return find_in(kAllFamilies, function, signature);
}

bool is_printf(const llvm::Function& function) { return function.getName() == "printf" && function.isVarArg(); }

void define(llvm::Function& function, const BuiltinOptions& options, BitcodeLibrary& library) {
  std::optional<Signature> signature = parse_signature(function.getName());
  const Emitter emit = signature ? find_emitter(function, *signature) : nullptr;
  if (!emit) return;
  Body body(function, std::move(*signature), options, library);
  body.SetInsertPoint(llvm::BasicBlock::Create(function.getContext(), "", &function));
  Value* result = emit(body);
  if (body.result_type()->isVoidTy())
    body.CreateRetVoid();
  else
    body.CreateRet(result);
  function.setSubprogram(nullptr);
}

void lower_printf_calls(llvm::Function& printf, const BuiltinOptions& options, BitcodeLibrary& library) {
  for (llvm::User* user : llvm::make_early_inc_range(printf.users()))
    if (auto* call = llvm::dyn_cast<llvm::CallInst>(user)) {
      // Each call gets a function of its own, with fixed parameters.
      llvm::SmallVector<Value*> arguments(call->args());
      llvm::SmallVector<Type*> types;
      for (const Value* argument : arguments) types.push_back(argument->getType());
      auto* function = llvm::Function::Create(llvm::FunctionType::get(call->getType(), types, false),
                                              llvm::GlobalValue::InternalLinkage, "heddle.printf", printf.getParent());
      function->setCallingConv(call->getCallingConv());
      function->addFnAttr(llvm::Attribute::Cold);
      function->addFnAttr(llvm::Attribute::NoInline);
      Body body(*function, {}, options, library);
      body.SetInsertPoint(llvm::BasicBlock::Create(function->getContext(), "", function));
      lower_printf(body, *call);
      call->setCalledFunction(function);
    }
  if (printf.use_empty()) printf.eraseFromParent();
}

/// What the code generator would turn into a call of the C library, which kernels do not link with.
Value* expand_missing_instructions(Body& body, llvm::Instruction& instruction) {
  Type* element = instruction.getType()->getScalarType();
  if (!body.target().has_half_arithmetic && llvm::isa<llvm::FPTruncInst>(instruction) && element->isHalfTy() &&
      instruction.getOperand(0)->getType()->getScalarType()->isDoubleTy()) {
    body.SetInsertPoint(&instruction);
    return double_to_half(body, instruction.getOperand(0));
  }
  const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
  if (!call || call->getIntrinsicID() != Intrinsic::fma || body.target().has_fma || element->isHalfTy()) return nullptr;
  body.SetInsertPoint(&instruction);
  return body.from_lanes(lane_count(call->getType()), [&](unsigned i) {
    auto operand = [&](unsigned index) { return body.lane(call->getArgOperand(index), i); };
    return body.call(builtins::Part::SoftFma, element->isFloatTy() ? "fma.f32" : "fma.f64",
                     {operand(0), operand(1), operand(2)});
  });
}

llvm::Error expand_missing_instructions(llvm::Module& module, const BuiltinOptions& options) {
  BitcodeLibrary library(module);
  for (llvm::Function& function : module) {
    Body body(function, {}, options, library);
    for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function)))
      if (Value* replacement = expand_missing_instructions(body, instruction)) {
        instruction.replaceAllUsesWith(replacement);
        instruction.eraseFromParent();
      }
  }
  return library.link();
}

}  // namespace

bool is_builtin(const llvm::Function& declaration) {
  if (is_printf(declaration)) return true;
  const std::optional<Signature> signature = parse_signature(declaration.getName());
  return signature && find_emitter(declaration, *signature);
}

std::optional<BuiltinNeeds> needs_of_builtin(const llvm::Function& declaration) {
  if (is_printf(declaration)) return BuiltinNeeds{.primitives = {Primitive::PrintfBuffer}};
  const std::optional<Signature> signature = parse_signature(declaration.getName());
  const Emitter emit = signature ? find_emitter(declaration, *signature) : nullptr;
  if (!emit) return std::nullopt;
  if (emit == find_in(kArithmetic, declaration, *signature)) return BuiltinNeeds();

  llvm::Module trial("", declaration.getContext());
  trial.setDataLayout(declaration.getDataLayout());
  trial.setTargetTriple(declaration.getParent()->getTargetTriple());
  auto* copy = llvm::Function::Create(declaration.getFunctionType(), llvm::GlobalValue::ExternalLinkage,
                                      declaration.getName(), trial);
  copy->setAttributes(declaration.getAttributes());
  BitcodeLibrary library(trial);
  const Target any_target;
  define(*copy, {any_target, {}}, library);
  BuiltinNeeds needs;
  for (const llvm::Function& function : trial)
    if (const auto primitive = primitive_of(function)) needs.primitives.push_back(*primitive);
  needs.group_memory =
      llvm::any_of(trial.globals(), [](const auto& variable) { return variable.getAddressSpace() == kLocal; });
  needs.atomics =
      llvm::any_of(llvm::instructions(*copy), [](const llvm::Instruction& each) { return each.isAtomic(); });
  return needs;
}

llvm::Error link_builtins(llvm::Module& module, const BuiltinOptions& options) {
  llvm::SmallVector<llvm::Function*> declarations;
  llvm::SmallPtrSet<llvm::Function*, 32> programs_own;
  for (llvm::Function& function : module)
    if (!function.isDeclaration())
      programs_own.insert(&function);
    else if (!function.isIntrinsic() && !function.use_empty())
      declarations.push_back(&function);

  BitcodeLibrary library(module);
  for (llvm::Function* function : declarations)
    if (is_printf(*function))
      lower_printf_calls(*function, options, library);
    else
      define(*function, options, library);
  if (llvm::Error error = library.link()) return error;
  if (!options.target.has_fma || !options.target.has_half_arithmetic)
    if (llvm::Error error = expand_missing_instructions(module, options)) return error;

  for (llvm::Function& function : module) {
    if (function.isDeclaration() || programs_own.contains(&function)) continue;
    function.setLinkage(llvm::GlobalValue::InternalLinkage);
    function.setComdat(nullptr);
    // Only slow paths stay calls. Other routines were kept apart so that they can be pruned as they are inlined.
    if (!function.hasFnAttribute(llvm::Attribute::Cold)) function.removeFnAttr(llvm::Attribute::NoInline);
  }
  annotate_primitives(module);
  return llvm::Error::success();
}

}  // namespace heddle::compiler
