#include "compiler/base/primitives.h"

#include <llvm/IR/Module.h>

namespace heddle::compiler {
using namespace llvm;
namespace {

enum class Effect : uint8_t { None, ReadsArgument, CrossLane, Synchronises, Anything };

struct Row {
  StringLiteral name;
  /// The result, then the parameters: v void, i i32, l i64, p ptr, g global ptr, a generic ptr.
  StringLiteral signature;
  Effect effect;
};

constexpr StringLiteral kPrefix = "__heddle_";

// In the order of the enumerators.
constexpr Row kRows[] = {
    {"global_id", "li", Effect::None},
    {"local_id", "li", Effect::None},
    {"group_id", "li", Effect::None},
    {"global_size", "li", Effect::None},
    {"local_size", "li", Effect::None},
    {"enqueued_local_size", "li", Effect::None},
    {"num_groups", "li", Effect::None},
    {"global_offset", "li", Effect::None},
    {"work_dim", "i", Effect::None},
    {"barrier", "v", Effect::Synchronises},
    {"sub_group_max_size", "i", Effect::None},
    {"sub_group_lane", "i", Effect::None},
    {"sub_group_ballot", "ii", Effect::CrossLane},
    {"sub_group_shuffle", "iii", Effect::CrossLane},
    {"sub_group_barrier", "v", Effect::Synchronises},
    {"image_format", "ip", Effect::ReadsArgument},
    {"address_space_of", "ia", Effect::None},
    {"printf_buffer", "g", Effect::None},
    {"host_call", "lip", Effect::Anything},
    {"globals", "g", Effect::None},
    {"check_state", "p", Effect::None},
    {"check_report", "viill", Effect::Anything},
};

Type* type_of(char code, LLVMContext& context) {
  switch (code) {
  case 'v': return Type::getVoidTy(context);
  case 'i': return Type::getInt32Ty(context);
  case 'l': return Type::getInt64Ty(context);
  case 'g': return PointerType::get(context, kGlobal);
  case 'a': return PointerType::get(context, kGeneric);
  default: return PointerType::get(context, kPrivate);
  }
}

void annotate(Function& function, Effect effect) {
  function.setAttributes({});
  function.setDoesNotThrow();
  function.setWillReturn();
  switch (effect) {
  case Effect::None:
    function.setDoesNotAccessMemory();
    function.setSpeculatable();
    function.addRetAttr(Attribute::NoUndef);
    break;
  case Effect::ReadsArgument: function.setMemoryEffects(MemoryEffects::argMemOnly(ModRefInfo::Ref)); break;
  case Effect::CrossLane: function.setOnlyAccessesInaccessibleMemory(); [[fallthrough]];
  case Effect::Synchronises:
    function.setConvergent();
    function.addFnAttr(Attribute::NoMerge);
    break;
  case Effect::Anything: break;
  }
}

}  // namespace

std::optional<Primitive> primitive_of(const Function& function) {
  StringRef name = function.getName();
  if (!name.consume_front(kPrefix)) return std::nullopt;
  for (const auto& [index, row] : enumerate(kRows))
    if (row.name == name) return static_cast<Primitive>(index);
  return std::nullopt;
}

std::optional<Primitive> called_primitive(const Value& value) {
  const auto* call = dyn_cast<CallInst>(&value);
  const Function* callee = call ? call->getCalledFunction() : nullptr;
  return callee ? primitive_of(*callee) : std::nullopt;
}

bool is_per_dimension(Primitive primitive) {
  using enum Primitive;
  return is_contained({GlobalId, LocalId, GroupId, GlobalSize, LocalSize, EnqueuedLocalSize, NumGroups, GlobalOffset},
                      primitive);
}

bool exchanges_in_sub_group(const Value& value) {
  using enum Primitive;
  const auto primitive = called_primitive(value);
  return primitive && is_contained({SubGroupBallot, SubGroupShuffle, SubGroupBarrier}, *primitive);
}

void annotate_primitives(Module& module) {
  for (Function& function : module) {
    const auto primitive = primitive_of(function);
    if (!primitive) continue;
    annotate(function, kRows[static_cast<size_t>(*primitive)].effect);
    for (User* user : function.users())
      if (auto* call = dyn_cast<CallInst>(user)) call->setAttributes({});
  }
}

CallInst* call_primitive(IRBuilderBase& builder, Primitive primitive, ArrayRef<Value*> arguments) {
  const Row& row = kRows[static_cast<size_t>(primitive)];
  Module& module = *builder.GetInsertBlock()->getModule();
  const std::string name = (kPrefix + row.name).str();
  Function* function = module.getFunction(name);
  if (!function) {
    SmallVector<Type*> parameters;
    for (const char code : row.signature.drop_front()) parameters.push_back(type_of(code, module.getContext()));
    auto* type = FunctionType::get(type_of(row.signature[0], module.getContext()), parameters, false);
    function = Function::Create(type, Function::ExternalLinkage, name, module);
    annotate(*function, row.effect);
  }
  CallInst* call = builder.CreateCall(function, arguments);
  call->setCallingConv(function->getCallingConv());
  return call;
}

}  // namespace heddle::compiler
