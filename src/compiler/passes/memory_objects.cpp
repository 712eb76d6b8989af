#include "compiler/passes/memory_objects.h"

#include <llvm/ADT/StringSet.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/MDBuilder.h>

namespace heddle::compiler {
using namespace llvm;
using protocol::ArgumentKind;
namespace {

StringRef name_of(AddressSpace space) { return space == kPrivate ? "private" : space == kLocal ? "local" : "global"; }

struct Object {
  AddressSpace space;
  std::string name;
};

class Tagger {
 public:
  Tagger(Function& kernel, const protocol::KernelInfo& info, const protocol::LaunchClass& launch)
      : kernel_(kernel), info_(info), launch_(launch) {}

  void run() {
    SmallVector<std::pair<LoadInst*, std::string>> global_loads;
    for (Instruction& instruction : make_early_inc_range(instructions(kernel_))) {
      if (called_primitive(instruction) == Primitive::AddressSpaceOf) {
        answer_space(instruction);
        continue;
      }
      if (!isa<LoadInst, StoreInst, AtomicRMWInst, AtomicCmpXchgInst>(instruction)) {
        instruction.setMetadata(LLVMContext::MD_tbaa, nullptr);
        instruction.setMetadata(LLVMContext::MD_tbaa_struct, nullptr);
        note_other(instruction);
        continue;
      }
      const auto object = object_of(*instruction.getOperand(isa<StoreInst>(instruction) ? 1 : 0));
      instruction.setMetadata(LLVMContext::MD_tbaa,
                              object ? object_tag(kernel_.getContext(), object->space, object->name) : nullptr);
      auto* load = dyn_cast<LoadInst>(&instruction);
      if (!load || !load->isSimple())
        note_write(object);
      else if (object && object->space == kGlobal && !object->name.empty())
        global_loads.emplace_back(load, object->name);
      // With shared virtual memory, an ordered atomic can make the host's writes visible.
      if (instruction.isAtomic() && !is_relaxed(instruction)) writes_anywhere_ = true;
    }
    for (const auto& [load, name] : global_loads)
      if (name == "constant" || (!writes_anywhere_ && !written_.contains(name)))
        load->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(kernel_.getContext(), {}));
  }

 private:
  static bool is_relaxed(const Instruction& atomic) {
    if (const auto* update = dyn_cast<AtomicRMWInst>(&atomic))
      return update->getOrdering() == AtomicOrdering::Monotonic;
    const auto* exchange = dyn_cast<AtomicCmpXchgInst>(&atomic);
    return exchange && exchange->getMergedOrdering() == AtomicOrdering::Monotonic;
  }

  void note_write(const std::optional<Object>& object) {
    if (!object || (object->space == kGlobal && object->name.empty()))
      writes_anywhere_ = true;
    else if (object->space == kGlobal)
      written_.insert(object->name);
  }

  void note_other(const Instruction& instruction) {
    if (const auto* block = dyn_cast<MemIntrinsic>(&instruction)) return note_write(object_of(*block->getRawDest()));
    if (!instruction.mayWriteToMemory() || isa<IntrinsicInst>(instruction)) return;
    const auto primitive = called_primitive(instruction);
    const auto* call = dyn_cast<CallInst>(&instruction);
    if (!call) {
      writes_anywhere_ = true;
    } else if (!primitive) {
      for (const Value* argument : call->args()) writes_anywhere_ |= argument->getType()->isPointerTy();
    }
  }

  void answer_space(Instruction& call) {
    const auto object = object_of(*call.getOperand(0));
    if (!object) return;
    call.replaceAllUsesWith(ConstantInt::get(call.getType(), object->space));
    call.eraseFromParent();
  }

  Object alias_set(unsigned index) const {
    const unsigned set = index < launch_.alias_sets.size() ? launch_.alias_sets[index] : 0;
    return {kGlobal, set != 0 ? "set " + std::to_string(set) : ""};
  }

  /// The image whose texels `root` points to, as the built-ins compute that from the descriptor.
  const Argument* image_of(const Value& root) const {
    const Value* address = &root;
    if (const auto* cast = dyn_cast<IntToPtrInst>(address)) address = cast->getOperand(0);
    const auto* load = dyn_cast<LoadInst>(address);
    const auto* image = load ? dyn_cast<Argument>(load->getPointerOperand()->stripPointerCasts()) : nullptr;
    return image && info_.arguments[image->getArgNo()].kind == ArgumentKind::Image ? image : nullptr;
  }

  std::optional<Object> classify(const Value& root) {
    const auto unique = [&] { return std::to_string(numbers_.try_emplace(&root, numbers_.size()).first->second); };
    if (isa<AllocaInst>(root)) return Object{kPrivate, unique()};
    if (const auto* variable = dyn_cast<GlobalVariable>(&root))
      return is_local_variable(*variable) ? Object{kLocal, unique()}
                                          : Object{kGlobal, variable->isConstant() ? "constant" : ""};
    if (called_primitive(root) == Primitive::CheckState) return Object{kGlobal, "constant"};
    if (const auto* load = dyn_cast<LoadInst>(&root);
        load && called_primitive(*getUnderlyingObject(load->getPointerOperand())) == Primitive::CheckState)
      return Object{kGlobal, "shadow"};
    if (const auto primitive = called_primitive(root))
      return Object{kGlobal, *primitive == Primitive::PrintfBuffer ? "printf" : ""};
    if (const Argument* image = image_of(root)) return alias_set(image->getArgNo());
    const auto* argument = dyn_cast<Argument>(&root);
    if (!argument) return std::nullopt;
    switch (info_.arguments[argument->getArgNo()].kind) {
    case ArgumentKind::Local: return Object{kLocal, unique()};
    case ArgumentKind::Buffer: return alias_set(argument->getArgNo());
    case ArgumentKind::Value:
    case ArgumentKind::Image: return Object{kGlobal, "constant"};
    default: return Object{kGlobal, ""};
    }
  }

  std::optional<Object> object_of(const Value& pointer) {
    SmallVector<const Value*> roots;
    getUnderlyingObjects(&pointer, roots, nullptr, 0);
    std::optional<Object> result;
    for (const Value* root : roots) {
      const auto object = classify(*root);
      if (!object || (result && result->space != object->space)) return std::nullopt;
      result = result && result->name != object->name ? Object{object->space, ""} : object;
    }
    return result;
  }

  Function& kernel_;
  const protocol::KernelInfo& info_;
  const protocol::LaunchClass& launch_;
  DenseMap<const Value*, unsigned> numbers_;
  StringSet<> written_;
  bool writes_anywhere_ = false;
};

}  // namespace

MDNode* object_tag(LLVMContext& context, AddressSpace space, const Twine& name) {
  MDBuilder builder(context);
  MDNode* type = builder.createTBAAScalarTypeNode(name_of(space), builder.createTBAARoot("heddle"));
  if (const std::string text = name.str(); !text.empty()) type = builder.createTBAAScalarTypeNode(text, type);
  return builder.createTBAAStructTagNode(type, type, 0);
}

std::optional<AddressSpace> tagged_space(const Instruction& access) {
  const MDNode* tag = access.getMetadata(LLVMContext::MD_tbaa);
  for (auto* type = tag ? cast<MDNode>(tag->getOperand(0)) : nullptr; type && type->getNumOperands() > 1;
       type = cast<MDNode>(type->getOperand(1)))
    for (const AddressSpace space : {kPrivate, kGlobal, kLocal})
      if (type->getOperand(0).equalsStr(name_of(space))) return space;
  return std::nullopt;
}

void tag_memory_objects(Function& kernel, const protocol::KernelInfo& info, const protocol::LaunchClass& launch) {
  Tagger(kernel, info, launch).run();
}

}  // namespace heddle::compiler
