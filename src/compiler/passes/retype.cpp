#include "compiler/passes/retype.h"

#include <llvm/IR/AttributeMask.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

namespace heddle::compiler {
using namespace llvm;
namespace {

/// Rewrites a module in place so that each leaf type becomes what `leaf` says.
class Retyper : ValueMapTypeRemapper, ValueMaterializer {
 public:
  explicit Retyper(function_ref<Type*(Type*)> leaf) : leaf_(leaf) {}

  void run(Module& module) {
    SmallVector<GlobalValue*> globals(make_pointer_range(module.global_values())), replaced;
    for (GlobalValue* global : globals) {
      GlobalValue* replacement = replace(*global);
      values_[global] = replacement;
      if (replacement != global) replaced.push_back(global);
    }
    ValueMapper mapper(values_, kFlags, this, this);
    for (GlobalValue* global : globals) {
      Value* mapped = values_[global];
      if (auto* variable = dyn_cast<GlobalVariable>(global); variable && variable->hasInitializer()) {
        Constant* initial = mapper.mapConstant(*variable->getInitializer());
        variable->setInitializer(nullptr);
        cast<GlobalVariable>(mapped)->setInitializer(initial);
      } else if (auto* function = dyn_cast<Function>(mapped)) {
        remap_body(*function, mapper);
      }
    }
    values_.clear();
    for (GlobalValue* global : replaced) {
      global->removeDeadConstantUsers();
      global->eraseFromParent();
    }
    for (Function& function : make_early_inc_range(module))
      if (const auto renamed = Intrinsic::remangleIntrinsicFunction(&function)) {
        function.replaceAllUsesWith(*renamed);
        function.eraseFromParent();
      }
  }

 private:
  static constexpr auto kFlags = static_cast<RemapFlags>(RF_IgnoreMissingLocals + RF_ReuseAndMutateDistinctMDs);

  Type* remapType(Type* type) override {
    if (Type* known = types_.lookup(type)) return known;
    Type* result = leaf_(type);
    if (result == type && type->getNumContainedTypes() > 0) result = rebuild(type);
    return types_[type] = result;
  }

  Type* rebuild(Type* type) {
    SmallVector<Type*> parts;
    for (Type* part : type->subtypes()) parts.push_back(remapType(part));
    if (type->subtypes() == ArrayRef(parts)) return type;
    if (auto* array = dyn_cast<ArrayType>(type)) return ArrayType::get(parts[0], array->getNumElements());
    if (auto* vector = dyn_cast<VectorType>(type)) return VectorType::get(parts[0], vector);
    if (auto* function = dyn_cast<FunctionType>(type))
      return FunctionType::get(parts[0], ArrayRef(parts).drop_front(), function->isVarArg());
    return StructType::get(type->getContext(), parts, cast<StructType>(type)->isPacked());
  }

  // A cast between spaces that became one is no longer a valid constant.
  Value* materialize(Value* value) override {
    auto* expression = dyn_cast<ConstantExpr>(value);
    if (!expression || expression->getOpcode() != Instruction::AddrSpaceCast) return nullptr;
    Constant* source = MapValue(expression->getOperand(0), values_, kFlags, this, this);
    return ConstantExpr::getPointerBitCastOrAddrSpaceCast(source, remapType(value->getType()));
  }

  AttributeList remap_attributes(AttributeList attributes, FunctionType* type) {
    LLVMContext& context = type->getContext();
    for (unsigned i = 0; i < type->getNumParams(); ++i) {
      const AttributeSet set = attributes.getParamAttrs(i);
      for (const Attribute attribute : set)
        if (attribute.isTypeAttribute())
          attributes =
              attributes.replaceAttributeTypeAtIndex(context, i + AttributeList::FirstArgIndex,
                                                     attribute.getKindAsEnum(), remapType(attribute.getValueAsType()));
    }
    return attributes;
  }

  GlobalValue* replace(GlobalValue& global) {
    Type* type = remapType(global.getValueType());
    const unsigned space = remapType(global.getType())->getPointerAddressSpace();
    if (auto* variable = dyn_cast<GlobalVariable>(&global)) {
      if (type == global.getValueType() && space == global.getAddressSpace()) return &global;
      auto* result = new GlobalVariable(*global.getParent(), type, variable->isConstant(), global.getLinkage(), nullptr,
                                        "", variable, GlobalValue::NotThreadLocal, space);
      result->copyAttributesFrom(variable);
      result->copyMetadata(variable, 0);
      result->takeName(variable);
      return result;
    }
    auto* function = dyn_cast<Function>(&global);
    if (!function) return &global;
    function->setAttributes(remap_attributes(function->getAttributes(), function->getFunctionType()));
    if (type == global.getValueType()) return &global;
    Function* result = Function::Create(cast<FunctionType>(type), global.getLinkage(), space, "");
    global.getParent()->getFunctionList().insert(function->getIterator(), result);
    result->copyAttributesFrom(function);
    result->copyMetadata(function, 0);
    function->clearMetadata();
    result->takeName(function);
    result->updateAfterNameChange();
    result->splice(result->begin(), function);
    for (auto [before, after] : zip(function->args(), result->args())) {
      after.takeName(&before);
      values_[&before] = &after;
    }
    return result;
  }

  void remap_body(Function& function, ValueMapper& mapper) {
    SmallVector<Instruction*> casts;
    for (Instruction& instruction : instructions(function)) {
      mapper.remapInstruction(instruction);
      mapper.remapDbgRecordRange(function.getParent(), instruction.getDbgRecordRange());
      if (isa<AddrSpaceCastInst, BitCastInst>(instruction)) casts.push_back(&instruction);
    }
    for (Instruction* cast : casts) {
      if (cast->getType() != cast->getOperand(0)->getType()) continue;
      cast->replaceAllUsesWith(cast->getOperand(0));
      cast->eraseFromParent();
    }
  }

  function_ref<Type*(Type*)> leaf_;
  DenseMap<Type*, Type*> types_;
  ValueToValueMapTy values_;
};

}  // namespace

void replace_opaque_types(Module& module) {
  const auto leaf = [](Type* type) -> Type* {
    if (!type->isTargetExtTy()) return type;
    if (type->getTargetExtName() == "spirv.Sampler") return Type::getInt32Ty(type->getContext());
    return PointerType::get(type->getContext(), 0);
  };
  Retyper(leaf).run(module);
  if (Function* initialiser = module.getFunction("__translate_sampler_initializer")) {
    for (User* user : make_early_inc_range(initialiser->users())) {
      user->replaceAllUsesWith(user->getOperand(0));
      cast<Instruction>(user)->eraseFromParent();
    }
    initialiser->eraseFromParent();
  }
}

void renumber_address_spaces(Module& module, const std::array<unsigned, 5>& spaces) {
  const auto leaf = [&](Type* type) -> Type* {
    if (!type->isPointerTy()) return type;
    const unsigned space = type->getPointerAddressSpace();
    return PointerType::get(type->getContext(), space < spaces.size() ? spaces[space] : spaces[1]);
  };
  Retyper(leaf).run(module);
}

}  // namespace heddle::compiler
