#include "compiler/passes/memory_objects.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/MDBuilder.h>

#include "compiler/analysis/writes.h"

namespace heddle::compiler {
using namespace llvm;
using protocol::ArgumentKind;
namespace {

constexpr StringLiteral kRootName = "heddle";

class Tagger {
 public:
  Tagger(Function& kernel, const protocol::KernelInfo& info, const protocol::LaunchClass& launch)
      : kernel_(kernel), info_(info), launch_(launch) {}

  void run() {
    SmallVector<LoadInst*> loads;
    for (Instruction& instruction : make_early_inc_range(instructions(kernel_))) {
      if (called_primitive(instruction) == Primitive::AddressSpaceOf) {
        answer_space(instruction);
        continue;
      }
      const Value* pointer = accessed_pointer(instruction);
      set_object(instruction, pointer ? object_at(*pointer) : std::nullopt);
      instruction.setMetadata(LLVMContext::MD_tbaa_struct, nullptr);
      if (auto* load = dyn_cast<LoadInst>(&instruction); load && load->isSimple()) loads.push_back(load);
      if (!writes_.for_each_pointer(instruction, [&](const Value& target) { note_write(object_at(target)); }))
        note_write(std::nullopt);
    }
    for (LoadInst* load : loads)
      if (is_invariant(object_of(*load)))
        load->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(kernel_.getContext(), {}));
  }

 private:
  void note_write(const Whereabouts& object) {
    if (!is_contained(written_, object)) written_.push_back(object);
  }

  bool is_invariant(const Whereabouts& object) const {
    if (!object || object->space != kGlobal || object->kind == MemoryObject::kAny) return false;
    return object->kind == MemoryObject::kReadOnly ||
           none_of(written_, [&](const Whereabouts& other) { return may_overlap(object, other); });
  }

  void answer_space(Instruction& call) {
    const Whereabouts object = object_at(*call.getOperand(0));
    if (!object) return;
    call.replaceAllUsesWith(ConstantInt::get(call.getType(), object->space));
    call.eraseFromParent();
  }

  MemoryObject alias_set(unsigned index) const {
    const unsigned set = index < launch_.alias_sets.size() ? launch_.alias_sets[index] : 0;
    return {kGlobal, set != 0 ? MemoryObject::kAliasSet : MemoryObject::kAny, set};
  }

  /// The image whose texels `root` points to, as the built-ins compute that from the descriptor.
  const Argument* image_of(const Value& root) const {
    const Value* address = &root;
    if (const auto* cast = dyn_cast<IntToPtrInst>(address)) address = cast->getOperand(0);
    const auto* load = dyn_cast<LoadInst>(address);
    const auto* image = load ? dyn_cast<Argument>(load->getPointerOperand()->stripPointerCasts()) : nullptr;
    return image && info_.arguments[image->getArgNo()].kind == ArgumentKind::Image ? image : nullptr;
  }

  Whereabouts classify(const Value& root) {
    using enum MemoryObject::Kind;
    const auto unique = [&](AddressSpace space) {
      return MemoryObject{space, kVariable, numbers_.try_emplace(&root, numbers_.size()).first->second};
    };
    const auto global = [](MemoryObject::Kind kind) { return MemoryObject{kGlobal, kind}; };
    if (isa<AllocaInst>(root)) return unique(kPrivate);
    if (const auto* variable = dyn_cast<GlobalVariable>(&root))
      return is_local_variable(*variable) ? unique(kLocal) : global(variable->isConstant() ? kReadOnly : kAny);
    if (const auto* load = dyn_cast<LoadInst>(&root);
        load && called_primitive(*getUnderlyingObject(load->getPointerOperand())) == Primitive::CheckState)
      return global(kShadow);
    if (called_primitive(root) == Primitive::CheckState) return global(kReadOnly);
    if (called_primitive(root) == Primitive::PrintfBuffer) return global(kPrintfBuffer);
    if (called_primitive(root) == Primitive::Globals) return global(kProgramScope);
    if (const Argument* image = image_of(root)) return alias_set(image->getArgNo());
    const auto* argument = dyn_cast<Argument>(&root);
    if (!argument) return std::nullopt;
    switch (info_.arguments[argument->getArgNo()].kind) {
    case ArgumentKind::Local: return unique(kLocal);
    case ArgumentKind::Buffer: return alias_set(argument->getArgNo());
    case ArgumentKind::Value:
    case ArgumentKind::Image: return global(kReadOnly);
    default: return global(kAny);
    }
  }

  Whereabouts object_at(const Value& pointer) {
    SmallVector<const Value*> roots;
    getUnderlyingObjects(&pointer, roots, nullptr, 0);
    Whereabouts result;
    for (const Value* root : roots) {
      const Whereabouts object = classify(*root);
      if (!object || (result && result->space != object->space)) return std::nullopt;
      result = result && result != object ? MemoryObject{object->space} : object;
    }
    return result;
  }

  Function& kernel_;
  const protocol::KernelInfo& info_;
  const protocol::LaunchClass& launch_;
  DenseMap<const Value*, unsigned> numbers_;
  Writes writes_;
  SmallVector<Whereabouts> written_;
};

}  // namespace

bool may_overlap(const Whereabouts& a, const Whereabouts& b) {
  return !a || !b || a == b ||
         (a->space == b->space && (a->kind == MemoryObject::kAny || b->kind == MemoryObject::kAny));
}

// Each type is named by a number: under the root the space, and under that the kind and the object's own.
void set_object(Instruction& access, const Whereabouts& object) {
  if (!object) return access.setMetadata(LLVMContext::MD_tbaa, nullptr);
  MDBuilder builder(access.getContext());
  MDNode* type = builder.createTBAAScalarTypeNode(std::to_string(object->space), builder.createTBAARoot(kRootName));
  if (object->kind != MemoryObject::kAny)
    type = builder.createTBAAScalarTypeNode(std::to_string(uint64_t{object->number} << 8 | object->kind), type);
  access.setMetadata(LLVMContext::MD_tbaa, builder.createTBAAStructTagNode(type, type, 0));
}

Whereabouts object_of(const Instruction& access) {
  const MDNode* tag = access.getMetadata(LLVMContext::MD_tbaa);
  const auto* type = tag ? dyn_cast<MDNode>(tag->getOperand(0)) : nullptr;
  SmallVector<uint64_t, 2> path;
  for (; type && type->getNumOperands() > 1; type = dyn_cast<MDNode>(type->getOperand(1)))
    if (cast<MDString>(type->getOperand(0))->getString().getAsInteger(10, path.emplace_back())) return std::nullopt;
  if (!type || path.empty() || !type->getOperand(0).equalsStr(kRootName)) return std::nullopt;
  const uint64_t own = path.size() > 1 ? path.front() : 0;
  return MemoryObject{static_cast<AddressSpace>(path.back()), static_cast<MemoryObject::Kind>(own & 0xff),
                      static_cast<unsigned>(own >> 8)};
}

void tag_memory_objects(Function& kernel, const protocol::KernelInfo& info, const protocol::LaunchClass& launch) {
  Tagger(kernel, info, launch).run();
}

}  // namespace heddle::compiler
