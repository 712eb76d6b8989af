#include "compiler/vectorize/item/private_memory.h"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/Analysis/Utils/Local.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include <map>

#include "compiler/base/primitives.h"

namespace heddle::compiler {
using namespace llvm;
namespace {

/// Where an array lives: `count` copies from `memory` on, of which this work-item has number `index`.
struct Area {
  Value* memory;
  Value* count;
  Value* index;

  static Area across_barriers(Function& item) {
    return {item.getArg(kItemMemory), item.getArg(kCapacity), item.getArg(kItem)};
  }
  static Area for_one_region(Function& item) {
    return {item.getArg(kLaneMemory), item.getArg(kLanes), item.getArg(kLane)};
  }

  Value* address(IRBuilderBase& builder, Value* offset, uint64_t size) const {
    Type* type = offset->getType();
    Value* own = builder.CreateMul(builder.CreateZExt(index, type), ConstantInt::get(type, size));
    return builder.CreatePtrAdd(
        builder.CreatePtrAdd(memory, builder.CreateMul(offset, builder.CreateTrunc(count, type))), own);
  }
};

uint64_t size_of(const Instruction& access) {
  return access.getDataLayout().getTypeStoreSize(getLoadStoreType(&access));
}

/// The loads and stores of the array, if nothing else sees its address and they touch nothing else.
std::optional<SmallVector<Instruction*>> plain_accesses(AllocaInst& array) {
  SmallSetVector<Value*, 16> pointers;
  pointers.insert(&array);
  SmallVector<Instruction*> accesses;
  for (size_t next = 0; next < pointers.size(); ++next)
    for (const Use& use : pointers[next]->uses()) {
      auto* user = cast<Instruction>(use.getUser());
      if (isa<GetElementPtrInst, PHINode, SelectInst, FreezeInst>(user)) {
        pointers.insert(user);
      } else if (isa<LoadInst>(user) || (isa<StoreInst>(user) && use.getOperandNo() == 1)) {
        Type* type = getLoadStoreType(user);
        if (user->isAtomic() || type->isAggregateType() || type->isVectorTy()) return std::nullopt;
        accesses.push_back(user);
      } else if (!isa<ICmpInst>(user)) {
        return std::nullopt;
      }
    }
  for (Value* pointer : pointers)
    if (isa<PHINode, SelectInst>(pointer))
      for (Value* operand : cast<User>(pointer)->operands())
        if (operand->getType()->isPointerTy() && !pointers.contains(operand) && !isa<UndefValue>(operand))
          return std::nullopt;
  return accesses;
}

/// The unit of interleaving: the size that the indexed accesses mostly have, or less if one is misaligned.
uint64_t granule_of(ArrayRef<Instruction*> accesses) {
  std::map<uint64_t, uint64_t> votes;
  uint64_t limit = 8;
  for (Instruction* access : accesses) {
    const uint64_t size = size_of(*access), alignment = getLoadStoreAlignment(access).value();
    const bool indexed = !isa<AllocaInst>(getLoadStorePointerOperand(access)->stripInBoundsConstantOffsets());
    votes[bit_floor(size)] += indexed ? 16 : 1;
    if (alignment < size) limit = std::min(limit, alignment);
    if (!isPowerOf2_64(size)) limit = std::min(limit, size & -size);
  }
  return votes.empty() ? 1 : std::min(limit, max_element(votes, less_second())->first);
}

class Interleaver {
 public:
  Interleaver(AllocaInst& array, const Area& area, uint64_t start, uint64_t granule)
      : array_(array), area_(area), start_(start), granule_(granule), builder_(array.getContext()) {}

  /// Every access becomes whole granules. No other work-item can see a granule, so a part of one may be rewritten.
  void rewrite(Instruction& access) {
    builder_.SetInsertPoint(&access);
    access_ = &access;
    Value* offset = offset_of(getLoadStorePointerOperand(&access));
    auto* store = dyn_cast<StoreInst>(&access);
    Type* type = getLoadStoreType(&access);
    const uint64_t size = size_of(access);
    Type* bits = builder_.getIntNTy(8 * size);
    Value* result = nullptr;
    if (size == granule_) {
      access.setOperand(store ? 1 : 0, address(offset));
      if (store)
        store->setAlignment(Align(granule_));
      else
        cast<LoadInst>(access).setAlignment(Align(granule_));
      return;
    }
    Value* stored = store ? to_bits(store->getValueOperand(), bits) : nullptr;
    result = size < granule_ ? rewrite_part(offset, bits, stored) : rewrite_pieces(offset, bits, stored);
    if (!store)
      access.replaceAllUsesWith(type->isIntegerTy() ? builder_.CreateTrunc(result, type)
                                                    : builder_.CreateBitOrPointerCast(result, type));
    access.eraseFromParent();
  }

 private:
  Value* to_bits(Value* value, Type* bits) {
    return value->getType()->isIntegerTy() ? builder_.CreateZExt(value, bits)
                                           : builder_.CreateBitOrPointerCast(value, bits);
  }

  Value* distance(uint64_t bytes) { return builder_.getIntN(array_.getDataLayout().getPointerSizeInBits(), bytes); }

  Value* offset_of(Value* pointer) {
    if (pointer == &array_) return distance(0);
    if (auto* element = dyn_cast<GetElementPtrInst>(pointer))
      return builder_.CreateAdd(offset_of(element->getPointerOperand()),
                                emitGEPOffset(&builder_, array_.getDataLayout(), element, true));
    return builder_.CreateTrunc(builder_.CreatePtrDiff(builder_.getInt8Ty(), pointer, &array_), distance(0)->getType());
  }

  Value* address(Value* offset) {
    return area_.address(builder_, builder_.CreateAdd(offset, distance(start_)), granule_);
  }

  Type* granule_type() { return builder_.getIntNTy(8 * granule_); }

  Value* load(Value* place) {
    LoadInst* value = builder_.CreateAlignedLoad(granule_type(), place, Align(granule_));
    value->copyMetadata(*access_, {LLVMContext::MD_tbaa});
    return value;
  }

  void store(Value* value, Value* place) {
    builder_.CreateAlignedStore(value, place, Align(granule_))->copyMetadata(*access_, {LLVMContext::MD_tbaa});
  }

  Value* rewrite_part(Value* offset, Type* bits, Value* stored) {
    Value* place = address(builder_.CreateAnd(offset, -granule_));
    Value* shift =
        builder_.CreateShl(builder_.CreateZExtOrTrunc(builder_.CreateAnd(offset, granule_ - 1), granule_type()), 3);
    Value* old = load(place);
    if (!stored) return builder_.CreateTrunc(builder_.CreateLShr(old, shift), bits);
    const auto in_place = [&](Value* value) {
      return builder_.CreateShl(builder_.CreateZExt(value, granule_type()), shift);
    };
    Value* kept =
        builder_.CreateAnd(builder_.CreateFreeze(old), builder_.CreateNot(in_place(Constant::getAllOnesValue(bits))));
    store(builder_.CreateOr(kept, in_place(builder_.CreateFreeze(stored))), place);
    return nullptr;
  }

  Value* rewrite_pieces(Value* offset, Type* bits, Value* stored) {
    Value* result = Constant::getNullValue(bits);
    for (uint64_t at = 0; 8 * at < bits->getIntegerBitWidth(); at += granule_) {
      Value* place = address(builder_.CreateAdd(offset, distance(at)));
      if (stored)
        store(builder_.CreateTrunc(builder_.CreateLShr(stored, 8 * at), granule_type()), place);
      else
        result = builder_.CreateOr(builder_.CreateShl(builder_.CreateZExt(load(place), bits), 8 * at), result);
    }
    return result;
  }

  AllocaInst& array_;
  const Area& area_;
  uint64_t start_, granule_;
  IRBuilder<> builder_;
  Instruction* access_ = nullptr;
};

/// Which blocks can run before some barrier, and which after one.
struct BarrierReach {
  df_iterator_default_set<BasicBlock*> before, after;

  explicit BarrierReach(Function& function) {
    for (Instruction& instruction : instructions(function)) {
      if (called_primitive(instruction) != Primitive::Barrier) continue;
      for ([[maybe_unused]] BasicBlock* block : inverse_depth_first_ext(instruction.getParent(), before)) {
      }
      for ([[maybe_unused]] BasicBlock* block : depth_first_ext(instruction.getParent(), after)) {
      }
    }
  }

  bool separates(ArrayRef<Instruction*> accesses) const {
    return any_of(accesses, [&](Instruction* access) { return before.contains(access->getParent()); }) &&
           any_of(accesses, [&](Instruction* access) { return after.contains(access->getParent()); });
  }
};

}  // namespace

void place_private_memory(Function& item_function, const PrivateLayout& layout, Frame& frame) {
  SmallVector<AllocaInst*> arrays;
  for (Instruction& instruction : make_early_inc_range(instructions(item_function))) {
    if (auto* array = dyn_cast<AllocaInst>(&instruction))
      arrays.push_back(array);
    else if (isa<LifetimeIntrinsic, AssumeInst, NoAliasScopeDeclInst>(instruction))
      instruction.eraseFromParent();
  }
  const BarrierReach barriers(item_function);
  for (AllocaInst* array : arrays) {
    const auto accesses = layout.interleaved ? plain_accesses(*array) : std::nullopt;
    const bool lasting = layout.all_lasting || (accesses ? barriers.separates(*accesses) : !barriers.before.empty());
    const Area area = lasting ? Area::across_barriers(item_function) : Area::for_one_region(item_function);
    const Align alignment = std::max(array->getAlign(), Align(8));
    const uint64_t size = alignTo(array->getAllocationSize(array->getDataLayout())->getFixedValue(), alignment);
    uint64_t& used = lasting ? frame.item_bytes : frame.lane_bytes;
    const uint64_t start = alignTo(used, alignment);
    used = start + size;

    IRBuilder<> builder(array);
    if (accesses) {
      Interleaver interleaver(*array, area, start, granule_of(*accesses));
      for (Instruction* access : *accesses) interleaver.rewrite(*access);
      // Only differences of these pointers remain, so any distinct non-null address will do.
      array->replaceAllUsesWith(builder.CreatePtrAdd(area.memory, builder.getInt64(start)));
    } else {
      array->replaceAllUsesWith(area.address(builder, builder.getInt64(start), size));
    }
    array->eraseFromParent();
  }
}

Value* item_address(IRBuilderBase& builder, uint64_t offset, uint64_t size) {
  return Area::across_barriers(*builder.GetInsertBlock()->getParent()).address(builder, builder.getInt64(offset), size);
}

}  // namespace heddle::compiler
