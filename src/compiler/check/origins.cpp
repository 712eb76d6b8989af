#include "compiler/check/origins.h"

#include <llvm/Analysis/Utils/Local.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <numeric>

#include "compiler/base/marks.h"
#include "compiler/check/check.h"
#include "compiler/passes/memory_objects.h"

namespace heddle::compiler {
using namespace llvm;
using protocol::ArgumentKind;
using protocol::CheckedArgument;
namespace {

/// The pointers that `pointer` is derived from or chosen among. Empty for a root.
SmallVector<Value*, 2> sources_of(Value* pointer) {
  if (auto* element = dyn_cast<GetElementPtrInst>(pointer)) return {element->getPointerOperand()};
  if (auto* choice = dyn_cast<SelectInst>(pointer)) return {choice->getTrueValue(), choice->getFalseValue()};
  if (auto* phi = dyn_cast<PHINode>(pointer)) return SmallVector<Value*, 2>(phi->incoming_values());
  return {};
}

/// NULL, or a pointer variable that has not been assigned: it is in bounds of nothing.
bool is_nothing(const Value* pointer) {
  const auto* instruction = dyn_cast<Instruction>(pointer);
  return isa<ConstantPointerNull, UndefValue>(pointer) || (instruction && instruction->hasMetadata(kUnassigned));
}

const MDNode* name_of(const Value& variable) {
  if (const auto* global = dyn_cast<GlobalVariable>(&variable)) return global->getMetadata(kVariableName);
  return isa<Instruction>(variable) ? cast<Instruction>(variable).getMetadata(kVariableName) : nullptr;
}

const char* text_of(AddressSpace space) { return space == kPrivate ? "private" : space == kLocal ? "local" : "global"; }

}  // namespace

std::optional<Access> Access::of(Instruction& instruction) {
  const auto make = [&](Value* pointer, Value* written, Align alignment) {
    Type* type = written ? written->getType() : instruction.getType();
    return Access{&instruction, pointer, written, instruction.getDataLayout().getTypeStoreSize(type),
                  alignment.value()};
  };
  if (auto* load = dyn_cast<LoadInst>(&instruction)) return make(load->getPointerOperand(), nullptr, load->getAlign());
  if (auto* store = dyn_cast<StoreInst>(&instruction))
    return make(store->getPointerOperand(), store->getValueOperand(), store->getAlign());
  if (auto* update = dyn_cast<AtomicRMWInst>(&instruction))
    return make(update->getPointerOperand(), update->getValOperand(), update->getAlign());
  if (auto* swap = dyn_cast<AtomicCmpXchgInst>(&instruction))
    return make(swap->getPointerOperand(), swap->getNewValOperand(), swap->getAlign());
  return std::nullopt;
}

Origins::Origins(Function& kernel, ArrayRef<Access> accesses, const protocol::KernelInfo& info,
                 const protocol::LaunchClass& launch, protocol::CheckTables& tables)
    : kernel_(kernel), info_(info), tables_(tables), entry_(kernel.getEntryBlock().getTerminator()) {
  for (const Access& access : accesses) trace(access.pointer);
  DenseMap<unsigned, Argument*> first_of_set;
  for (Argument& argument : kernel.args()) {
    const unsigned set = argument.getArgNo() < launch.alias_sets.size() ? launch.alias_sets[argument.getArgNo()] : 0;
    if (!space_of(argument)) continue;
    trace(&argument);
    if (set != 0) classes_.unionSets(&argument, first_of_set.try_emplace(set, &argument).first->second);
  }
  SmallPtrSet<const Family*, 16> placed;
  for (Value* pointer : pointers_) {
    if (!sources_of(pointer).empty() || is_nothing(pointer)) continue;
    Family& family = family_of(pointer);
    const auto space = space_of(*pointer);
    family.known &= space && (placed.insert(&family).second || family.space == *space);
    family.space = space.value_or(family.space);
  }
  for (Value* pointer : pointers_) {
    if (isa<ConstantData>(pointer)) continue;
    // Only pointers that lead to an access were traced, so any other use is one that cannot be followed.
    for (const Use& use : pointer->uses()) {
      auto* user = dyn_cast<Instruction>(use.getUser());
      const auto access = user ? Access::of(*user) : std::nullopt;
      const bool followed =
          !user || isa<ICmpInst, LifetimeIntrinsic>(user) || (user->use_empty() && !user->mayWriteToMemory()) ||
          (access ? access->written != pointer : !sources_of(user).empty() && classes_.contains(user));
      family_of(pointer).escapes |= !followed;
    }
  }
  for (const Access& access : accesses) {
    Family& family = family_of(access.pointer);
    family.is_written |= access.written != nullptr;
    family.granule = std::gcd(family.granule, std::gcd(access.size, access.alignment));
  }
  for (const auto [argument, described] : zip(kernel.args(), info.arguments)) {
    const auto space = space_of(argument);
    const bool races = space && family_of(&argument).can_race();
    tables.objects.push_back({described.name, text_of(space.value_or(kGlobal)), 0,
                              races ? family_of(&argument).granule : 0, space && family_of(&argument).tracks_values()});
  }
}

void Origins::trace(Value* pointer) {
  SmallVector<Value*> pending{pointer};
  const auto visit = [&](Value* next) {
    if (classes_.contains(next)) return false;
    classes_.insert(next);
    pointers_.push_back(next);
    return true;
  };
  if (!visit(pointer)) return;
  while (!pending.empty()) {
    Value* next = pending.pop_back_val();
    for (Value* source : sources_of(next)) {
      if (is_nothing(source)) continue;
      if (visit(source)) pending.push_back(source);
      classes_.unionSets(next, source);
    }
  }
}

Family& Origins::family_of(const Value* pointer) { return families_[classes_.getLeaderValue(pointer)]; }

std::string Origins::name_of_object(const Value* pointer) const {
  for (const Value* member : classes_.members(pointer)) {
    if (const auto* argument = dyn_cast<Argument>(member)) return info_.arguments[argument->getArgNo()].name;
    if (const MDNode* name = name_of(*member)) return cast<MDString>(name->getOperand(0))->getString().str();
  }
  return "";
}

std::optional<AddressSpace> Origins::space_of(const Value& root) const {
  if (const auto* argument = dyn_cast<Argument>(&root)) {
    const ArgumentKind kind = info_.arguments[argument->getArgNo()].kind;
    if (kind != ArgumentKind::Buffer && kind != ArgumentKind::Local) return std::nullopt;
    return kind == ArgumentKind::Local ? kLocal : kGlobal;
  }
  if (!name_of(root)) return std::nullopt;
  if (isa<CallInst>(root)) return kGlobal;
  return isa<AllocaInst>(root) ? kPrivate : is_local_variable(cast<GlobalVariable>(root)) ? kLocal : kGlobal;
}

Origin Origins::argument_origin(Argument& argument) {
  const Family& family = family_of(&argument);
  const auto field = [&](size_t offset, Type* type) {
    offset += sizeof(protocol::CheckState) + argument.getArgNo() * sizeof(CheckedArgument);
    Value* state = call_primitive(entry_, Primitive::CheckState);
    return entry_.CreateLoad(type, entry_.CreateInBoundsPtrAdd(state, entry_.getInt64(offset)));
  };
  Type* word = entry_.getInt64Ty();
  Value* size = field(offsetof(CheckedArgument, size), word);
  const auto shadow = [&](size_t offset, bool wanted, Value* bytes) -> Value* {
    if (!wanted) return ConstantPointerNull::get(entry_.getPtrTy());
    if (family.space == kGlobal) return field(offset, entry_.getPtrTy());
    resets_.push_back({entry_.CreatePtrAdd(&argument, field(offset, word)), bytes});
    return resets_.back().shadow;
  };
  Value* cells = entry_.CreateMul(entry_.CreateUDiv(size, entry_.getInt64(family.granule)), entry_.getInt64(4));
  return {{entry_.getInt32(argument.getArgNo()),
           family.space == kLocal ? entry_.getInt64(0) : cast<Value>(field(offsetof(CheckedArgument, lead), word)),
           field(offsetof(CheckedArgument, readable), word), field(offsetof(CheckedArgument, writable), word),
           shadow(offsetof(CheckedArgument, who), family.can_race(), cells),
           shadow(offsetof(CheckedArgument, when), family.can_race(), cells),
           shadow(offsetof(CheckedArgument, written), family.tracks_values(), size)}};
}

Value* Origins::add_local_shadow(uint64_t size) {
  Type* type = ArrayType::get(entry_.getInt8Ty(), size);
  auto* shadow = new GlobalVariable(*kernel_.getParent(), type, false, GlobalValue::InternalLinkage,
                                    PoisonValue::get(type), "heddle.shadow");
  shadow->setSection(kLocalSection);
  shadow->setAlignment(Align(4));
  resets_.push_back({shadow, entry_.getInt64(size)});
  return shadow;
}

Value* Origins::add_shadow(Value& variable, uint64_t size) {
  auto* original = dyn_cast<AllocaInst>(&variable);
  if (!original) return add_local_shadow(size);
  Type* type = ArrayType::get(entry_.getInt8Ty(), size);
  auto* shadow =
      new AllocaInst(type, 0, nullptr, std::max(original->getAlign(), Align(4)), "", original->getIterator());
  SmallVector<Instruction*> births;
  for (User* user : original->users())
    if (auto* marker = dyn_cast<LifetimeIntrinsic>(user);
        marker && marker->getIntrinsicID() == Intrinsic::lifetime_start)
      births.push_back(marker);
  if (births.empty()) births.push_back(&*entry_.GetInsertPoint());
  for (Instruction* birth : births)
    IRBuilder<>(birth).CreateMemSet(shadow, entry_.getInt8(0), size, shadow->getAlign());
  return shadow;
}

Origin Origins::variable_origin(Value& variable) {
  const Family& family = family_of(&variable);
  const DataLayout& layout = kernel_.getDataLayout();
  const auto* global = dyn_cast<GlobalVariable>(&variable);
  const auto stated = [&](unsigned index) {
    return mdconst::extract<ConstantInt>(name_of(variable)->getOperand(index))->getZExtValue();
  };
  const bool in_program_storage = isa<CallInst>(variable);
  const uint64_t size = in_program_storage ? stated(2)
                        : global           ? layout.getTypeAllocSize(global->getValueType()).getFixedValue()
                                           : cast<AllocaInst>(variable).getAllocationSize(layout)->getFixedValue();
  const bool constant = global && global->isConstant();
  tables_.objects.push_back({cast<MDString>(name_of(variable)->getOperand(0))->getString().str(),
                             constant ? "constant" : text_of(family.space), size});
  Value* none = ConstantPointerNull::get(entry_.getPtrTy());
  const auto cells = [&] {
    return family.can_race() && family.space == kLocal ? add_shadow(variable, size / family.granule * 4) : none;
  };
  return {{entry_.getInt32(tables_.objects.size() - 1), entry_.getInt64(in_program_storage ? -stated(1) : 0),
           entry_.getInt64(size), entry_.getInt64(constant ? 0 : size), cells(), cells(),
           family.tracks_values() && family.space != kGlobal ? add_shadow(variable, size) : none}};
}

Origin Origins::origin_of(Value* pointer) {
  if (const auto known = origins_.find(pointer); known != origins_.end()) return known->second;
  Origin origin;
  if (is_nothing(pointer)) {
    Value *zero = entry_.getInt64(0), *none = ConstantPointerNull::get(entry_.getPtrTy());
    origin = {{entry_.getInt32(UINT32_MAX), zero, zero, zero, none, none, none}};
  } else if (auto* element = dyn_cast<GetElementPtrInst>(pointer)) {
    origin = origin_of(element->getPointerOperand());
    IRBuilder<> builder(element);
    Value* step = emitGEPOffset(&builder, kernel_.getDataLayout(), element, true);
    // The sum wraps as the address does.
    Value* sum = builder.CreateAdd(builder.CreateTrunc(origin[Origin::kOffset], step->getType()), step);
    origin.parts[Origin::kOffset] = builder.CreateSExt(sum, builder.getInt64Ty());
  } else if (auto* choice = dyn_cast<SelectInst>(pointer)) {
    const Origin yes = origin_of(choice->getTrueValue()), no = origin_of(choice->getFalseValue());
    for (auto [part, a, b] : zip(origin.parts, yes.parts, no.parts))
      part = IRBuilder<>(choice).CreateSelect(choice->getCondition(), a, b);
  } else if (auto* phi = dyn_cast<PHINode>(pointer)) {
    const Origin sample = origin_of(ConstantPointerNull::get(entry_.getPtrTy()));
    for (auto [part, like] : zip(origin.parts, sample.parts))
      part = PHINode::Create(like->getType(), 2, "", phi->getIterator());
    origins_[pointer] = origin;
    for (auto [incoming, block] : zip(phi->incoming_values(), phi->blocks())) {
      const Origin source = origin_of(incoming);
      for (auto [part, value] : zip(origin.parts, source.parts)) cast<PHINode>(part)->addIncoming(value, block);
    }
  } else {
    origin = isa<Argument>(pointer) ? argument_origin(*cast<Argument>(pointer)) : variable_origin(*pointer);
  }
  return origins_[pointer] = origin;
}

void Origins::reset_local_shadows() {
  if (resets_.empty()) return;
  Instruction* start = &*entry_.GetInsertPoint();
  IRBuilder<> builder(start);
  Value* first = builder.getTrue();
  for (unsigned d = 0; d < 3; ++d)
    first = builder.CreateAnd(builder.CreateIsNull(call_primitive(builder, Primitive::LocalId, builder.getInt32(d))),
                              first);
  builder.SetInsertPoint(SplitBlockAndInsertIfThen(first, start, false));
  for (const auto& [shadow, size] : resets_) builder.CreateMemSet(shadow, builder.getInt8(0), size, Align(1));
  builder.SetInsertPoint(start);
  call_primitive(builder, Primitive::Barrier);
}

}  // namespace heddle::compiler
