#include "compiler/targets/vulkan/accesses.h"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

#include <bit>
#include <set>

#include "compiler/targets/vulkan/operations.h"

namespace heddle::compiler::vulkan {
using namespace llvm;
using namespace PatternMatch;
namespace {

constexpr unsigned kWidestBytes = 16;

unsigned space_of(const Value* pointer) { return pointer->getType()->getPointerAddressSpace(); }

bool is_barrier(const Instruction& instruction) {
  const auto primitive = called_primitive(instruction);
  return primitive == Primitive::Barrier || primitive == Primitive::SubGroupBarrier;
}

/// Whether a fence, or a barrier that follows some access, orders global memory that may change.
bool passes_global_data(Function& function) {
  df_iterator_default_set<BasicBlock*> before_barrier;
  for (Instruction& instruction : instructions(function))
    if (is_barrier(instruction))
      for (BasicBlock* from : predecessors(instruction.getParent()))
        for ([[maybe_unused]] BasicBlock* block : inverse_depth_first_ext(from, before_barrier)) continue;
  for (BasicBlock& block : function) {
    bool is_followed = before_barrier.contains(&block);
    for (Instruction& instruction : reverse(block)) {
      is_followed |= is_barrier(instruction);
      const Use* pointer = pointer_use(instruction);
      if (called_operation(instruction) == Operation::Fence ||
          (is_followed && pointer && space_of(*pointer) == kGlobal &&
           !instruction.hasMetadata(LLVMContext::MD_invariant_load)))
        return true;
    }
  }
  return false;
}

AtomicOrdering ordering_of(const Instruction& atomic) {
  if (const auto* load = dyn_cast<LoadInst>(&atomic)) return load->getOrdering();
  if (const auto* store = dyn_cast<StoreInst>(&atomic)) return store->getOrdering();
  if (const auto* update = dyn_cast<AtomicRMWInst>(&atomic)) return update->getOrdering();
  if (const auto* fence = dyn_cast<FenceInst>(&atomic)) return fence->getOrdering();
  return cast<AtomicCmpXchgInst>(atomic).getMergedOrdering();
}

bool is_within_group(const Instruction& atomic) {
  const SyncScope::ID scope = *getAtomicSyncScopeID(&atomic);
  return scope == SyncScope::SingleThread || atomic.getContext().getSyncScopeName(scope) == "workgroup";
}

/// Vulkan has no sequential consistency, but fences on both sides of each access give it.
void spell_out_order(Instruction& atomic) {
  const AtomicOrdering ordering = ordering_of(atomic);
  const auto fence_before = [&](Instruction* place) {
    IRBuilder<> builder(place);
    call_operation(builder, Operation::Fence, builder.getVoidTy(),
                   is_within_group(atomic) ? spv::ScopeWorkgroup : spv::ScopeDevice);
  };
  if (isa<FenceInst>(atomic)) {
    fence_before(&atomic);
    return void(atomic.eraseFromParent());
  }
  if (isReleaseOrStronger(ordering)) fence_before(&atomic);
  if (isAcquireOrStronger(ordering)) fence_before(atomic.getNextNode());
}

/// Nobody else can see private memory.
void make_plain(Instruction& atomic) {
  if (auto* load = dyn_cast<LoadInst>(&atomic)) return load->setAtomic(AtomicOrdering::NotAtomic);
  if (auto* store = dyn_cast<StoreInst>(&atomic)) return store->setAtomic(AtomicOrdering::NotAtomic);
  if (auto* update = dyn_cast<AtomicRMWInst>(&atomic)) return void(lowerAtomicRMWInst(update));
  lowerAtomicCmpXchgInst(cast<AtomicCmpXchgInst>(&atomic));
}

spv::Op instruction_for(AtomicRMWInst::BinOp operation) {
  switch (operation) {
  case AtomicRMWInst::Xchg: return spv::OpAtomicExchange;
  case AtomicRMWInst::Add: return spv::OpAtomicIAdd;
  case AtomicRMWInst::Sub: return spv::OpAtomicISub;
  case AtomicRMWInst::And: return spv::OpAtomicAnd;
  case AtomicRMWInst::Or: return spv::OpAtomicOr;
  case AtomicRMWInst::Xor: return spv::OpAtomicXor;
  case AtomicRMWInst::Max: return spv::OpAtomicSMax;
  case AtomicRMWInst::Min: return spv::OpAtomicSMin;
  case AtomicRMWInst::UMax: return spv::OpAtomicUMax;
  case AtomicRMWInst::UMin: return spv::OpAtomicUMin;
  default: return spv::OpNop;
  }
}

class Lowering {
 public:
  Lowering(Function& function, const protocol::VulkanTarget& gpu, Storage& storage)
      : function_(function),
        layout_(function.getDataLayout()),
        gpu_(gpu),
        storage_(storage),
        b_(function.getContext()) {}

  void run() {
    for (Instruction* atomic : find([](Instruction& each) { return each.isAtomic(); })) {
      const Use* pointer = pointer_use(*atomic);
      const unsigned space = pointer ? space_of(*pointer) : kGlobal;
      // Local memory is one array unless it has views, and an atomic needs an element of its own size.
      if (space == kLocal && !gpu_.has(protocol::kVulkanLocalViews) && bytes_of(value_type(*atomic)) == 8)
        local_word_ = 8;
      space == kPrivate ? make_plain(*atomic) : spell_out_order(*atomic);
    }
    storage_.is_coherent = passes_global_data(function_);
    const auto accesses = find([](Instruction& each) { return pointer_use(each) != nullptr; });
    for (Instruction* access : reverse(accesses)) {
      if (Value* result = lower(*access)) access->replaceAllUsesWith(result);
      access->eraseFromParent();
    }
    storage_.has_local_views = local_forms_.size() > 1 || (!local_forms_.empty() && local_forms_.begin()->first < 4);
  }

 private:
  /// Where a narrow value lies in its word.
  struct Field {
    Access word;
    Value* address;
    Value* shift;
  };

  SmallVector<Instruction*> find(function_ref<bool(Instruction&)> test) {
    return to_vector(make_pointer_range(make_filter_range(instructions(function_), test)));
  }

  static Type* value_type(Instruction& access) {
    return isa<LoadInst, StoreInst>(access) ? getLoadStoreType(&access) : access.getOperand(1)->getType();
  }
  unsigned bytes_of(Type* type) const { return layout_.getTypeStoreSize(type); }
  IntegerType* word_type(unsigned bytes) { return b_.getIntNTy(8 * std::max(bytes, 4U)); }

  bool has_views() const {
    return access_.space == kGlobal || (access_.space == kLocal && gpu_.has(protocol::kVulkanLocalViews));
  }
  /// The size that atomics and cut-outs work on.
  unsigned word_bytes() const { return access_.space == kLocal ? local_word_ : 4; }
  unsigned narrowest() const {
    const auto feature = access_.space == kGlobal ? protocol::kVulkanNarrowAccess : protocol::kVulkanNarrowLocalViews;
    return has_views() && gpu_.has(feature) ? 1 : word_bytes();
  }

  Value* lower(Instruction& access) {
    b_.SetInsertPoint(&access);
    pointer_ = *pointer_use(access);
    access_ = {.space = static_cast<uint8_t>(space_of(pointer_)),
               .is_invariant = space_of(pointer_) == kGlobal && access.hasMetadata(LLVMContext::MD_invariant_load),
               .is_volatile = access.isVolatile() && space_of(pointer_) != kPrivate,
               .within_group = access.isAtomic() && (space_of(pointer_) == kLocal || is_within_group(access))};
    if (access.isAtomic()) return lower_atomic(access);
    alignment_ = getLoadStoreAlignment(&access);
    if (isa<LoadInst>(access)) return load(access.getType(), 0);
    store(access.getOperand(0), 0);
    return nullptr;
  }

  /// Parts of the offset that are multiples of `unit` are divided apart, so that the driver sees through them.
  Value* address(uint64_t offset, unsigned unit) {
    if (access_.space == kGlobal)
      return b_.CreateAdd(b_.CreatePtrToInt(pointer_, b_.getInt64Ty()), b_.getInt64(offset));
    SmallMapVector<Value*, APInt, 4> terms;
    APInt constant(32, offset);
    Value* base = pointer_;
    for (GEPOperator* step = nullptr; (step = dyn_cast<GEPOperator>(base)); base = step->getPointerOperand())
      step->collectOffset(layout_, 32, terms, constant);
    const unsigned shift = Log2_32(unit);
    Value* bytes = b_.CreateAdd(b_.CreatePtrToInt(base, b_.getInt32Ty()),
                                b_.getInt((constant & (unit - 1)) - origin_of(access_.space)));
    Value* units = b_.getInt32(0);
    for (auto [term, scale] : reverse(terms)) {
      Value* factor = nullptr;
      if (const APInt* bits = nullptr;
          term->getType()->isIntegerTy(32) && match(term, m_Shl(m_Value(factor), m_APInt(bits))) && bits->ult(8))
        term = factor, scale <<= bits->getZExtValue();
      const bool divides = scale.countr_zero() >= shift;
      Value*& sum = divides ? units : bytes;
      sum = b_.CreateAdd(sum, b_.CreateMul(b_.CreateSExtOrTrunc(term, b_.getInt32Ty()),
                                           b_.getInt(divides ? scale.ashr(shift) : scale)));
    }
    return b_.CreateAdd(b_.CreateAdd(b_.CreateAShr(bytes, shift), units), b_.getInt(constant.ashr(shift)));
  }

  Access form(unsigned element_bytes, unsigned elements) const {
    Access access = access_;
    access.element_bytes = element_bytes;
    access.elements = elements;
    access.alignment = access.bytes();
    return access;
  }

  /// A driver must take a sum with this as each thread's own, and load from it only for the threads that run.
  Value* opaque_zero() {
    Value* dimensions = read_parameter(b_, b_.getInt32Ty(), offsetof(protocol::Launch, dimensions));
    Value* small = b_.CreateAdd(read_built_in(b_, spv::BuiltInLocalInvocationIndex), dimensions);
    return b_.CreateZExt(b_.CreateLShr(small, 31), b_.getInt64Ty());
  }

  Value* call(Operation operation, Type* result, Access access, Value* address, ArrayRef<Value*> operands = {}) {
    if (access.space == kLocal) local_forms_.insert({access.element_bytes, access.elements});
    if (access.space == kPrivate && storage_.private_address) {
      access.space = kGlobal;
      address = b_.CreateAdd(storage_.private_address, b_.CreateZExt(b_.CreateShl(address, 2), b_.getInt64Ty()));
    }
    if (operation == Operation::Load && access.space == kGlobal && gpu_.has(protocol::kVulkanEagerLoads))
      address = b_.CreateAdd(address, opaque_zero());
    SmallVector<Value*> all{address};
    append_range(all, operands);
    return call_operation(b_, operation, result, std::bit_cast<uint64_t>(access), all);
  }

  Value* atomic(spv::Op instruction, Access access, Value* address, ArrayRef<Value*> operands = {}) {
    SmallVector<Value*> all{b_.getInt32(instruction)};
    append_range(all, operands);
    Type* result = access.is_float ? b_.getFloatTy() : word_type(access.element_bytes);
    return call(Operation::Atomic, instruction == spv::OpAtomicStore ? b_.getVoidTy() : result, access, address, all);
  }

  /// Of a value of `bytes`, which may also be a whole word.
  Field locate(uint64_t offset, unsigned bytes) {
    const unsigned word = std::max(word_bytes(), bytes);
    IntegerType* type = word_type(word);
    if (bytes == word) return {form(word, 1), address(offset, word), ConstantInt::get(type, 0)};
    Value* exact = address(offset, 1);
    Value* shift = b_.CreateShl(b_.CreateAnd(b_.CreateZExtOrTrunc(exact, type), word - 1), 3);
    return {form(word, 1),
            access_.space == kGlobal ? b_.CreateAnd(exact, ~uint64_t{word - 1}) : b_.CreateLShr(exact, Log2_32(word)),
            shift};
  }

  Value* extract(const Field& field, Value* word, Type* type) {
    return b_.CreateTrunc(b_.CreateLShr(word, field.shift), type);
  }
  Value* placed(const Field& field, Value* value) {
    return b_.CreateShl(b_.CreateZExt(value, field.shift->getType()), field.shift);
  }
  Value* others(const Field& field, Type* type) { return b_.CreateNot(placed(field, Constant::getAllOnesValue(type))); }

  /// The integers that a value is moved in: a vector of them, which may have one element.
  FixedVectorType* pieces_of(Type* type, uint64_t offset) {
    const unsigned bytes = bytes_of(type);
    const unsigned widest = has_views() ? (bytes_of(type->getScalarType()) >= 8 ? 8 : 4) : word_bytes();
    const unsigned piece =
        std::min<uint64_t>(widest, commonAlignment(commonAlignment(alignment_, offset), bytes).value());
    return FixedVectorType::get(b_.getIntNTy(8 * piece), bytes / piece);
  }

  /// How many of the pieces that are left can go in one access.
  unsigned run_length(unsigned piece, uint64_t offset, unsigned left) const {
    if (!has_views() || piece < 4) return 1;
    return std::min<uint64_t>(
        {std::bit_floor(left), commonAlignment(alignment_, offset).value() / piece, kWidestBytes / piece});
  }

  Value* to_bits(Value* value, Type* bits) {
    Type* type = value->getType();
    if (type->isPtrOrPtrVectorTy()) value = b_.CreatePtrToInt(value, layout_.getIntPtrType(type));
    if (!layout_.typeSizeEqualsStoreSize(type))
      value = b_.CreateZExt(b_.CreateBitCast(value, b_.getIntNTy(layout_.getTypeSizeInBits(type))),
                            b_.getIntNTy(8 * bytes_of(type)));
    return b_.CreateBitCast(value, bits);
  }

  Value* from_bits(Value* bits, Type* type) {
    if (type->isPtrOrPtrVectorTy()) return b_.CreateIntToPtr(b_.CreateBitCast(bits, layout_.getIntPtrType(type)), type);
    if (!layout_.typeSizeEqualsStoreSize(type))
      bits = b_.CreateTrunc(b_.CreateBitCast(bits, b_.getIntNTy(8 * bytes_of(type))),
                            b_.getIntNTy(layout_.getTypeSizeInBits(type)));
    return b_.CreateBitCast(bits, type);
  }

  void for_each_member(Type* type, function_ref<void(unsigned index, Type* member, uint64_t offset)> visit) const {
    if (auto* members = dyn_cast<StructType>(type)) {
      for (const auto [index, member] : enumerate(members->elements()))
        visit(index, member, layout_.getStructLayout(members)->getElementOffset(index));
      return;
    }
    Type* element = type->getArrayElementType();
    for (unsigned index = 0; index < type->getArrayNumElements(); ++index)
      visit(index, element, index * layout_.getTypeAllocSize(element));
  }

  Value* load(Type* type, uint64_t offset) {
    if (type->isAggregateType()) {
      Value* whole = PoisonValue::get(type);
      for_each_member(type, [&](unsigned index, Type* member, uint64_t within) {
        whole = b_.CreateInsertValue(whole, load(member, offset + within), index);
      });
      return whole;
    }
    FixedVectorType* pieces = pieces_of(type, offset);
    Type* element = pieces->getElementType();
    const unsigned piece = bytes_of(element), count = pieces->getNumElements();
    Value* all = PoisonValue::get(pieces);
    for (unsigned done = 0; done < count;) {
      const uint64_t at = offset + uint64_t{done} * piece;
      if (piece < narrowest()) {
        const Field field = locate(at, piece);
        Value* word = call(Operation::Load, field.shift->getType(), field.word, field.address);
        all = b_.CreateInsertElement(all, extract(field, word, element), done++);
        continue;
      }
      const unsigned length = run_length(piece, at, count - done);
      Type* result = length == 1 ? static_cast<Type*>(word_type(piece)) : FixedVectorType::get(element, length);
      Value* loaded = call(Operation::Load, result, form(piece, length), address(at, piece * length));
      for (unsigned index = 0; index < length; ++index)
        all = b_.CreateInsertElement(
            all, length == 1 ? b_.CreateTrunc(loaded, element) : b_.CreateExtractElement(loaded, index), done++);
    }
    return from_bits(all, type);
  }

  void store_narrow(Value* value, uint64_t offset) {
    const Field field = locate(offset, bytes_of(value->getType()));
    Value *kept = others(field, value->getType()), *added = placed(field, value);
    if (access_.space != kPrivate) {
      atomic(spv::OpAtomicAnd, field.word, field.address, kept);
      atomic(spv::OpAtomicOr, field.word, field.address, added);
      return;
    }
    Value* word = call(Operation::Load, kept->getType(), field.word, field.address);
    call(Operation::Store, b_.getVoidTy(), field.word, field.address, b_.CreateOr(b_.CreateAnd(word, kept), added));
  }

  void store(Value* value, uint64_t offset) {
    if (value->getType()->isAggregateType())
      return for_each_member(value->getType(), [&](unsigned index, Type* /*member*/, uint64_t within) {
        store(b_.CreateExtractValue(value, index), offset + within);
      });
    FixedVectorType* pieces = pieces_of(value->getType(), offset);
    const unsigned piece = bytes_of(pieces->getElementType()), count = pieces->getNumElements();
    Value* all = to_bits(value, pieces);
    for (unsigned done = 0; done < count;) {
      const uint64_t at = offset + uint64_t{done} * piece;
      if (piece < narrowest()) {
        store_narrow(b_.CreateExtractElement(all, done++), at);
        continue;
      }
      SmallVector<Value*, 4> elements(run_length(piece, at, count - done));
      for (Value*& element : elements) element = b_.CreateZExt(b_.CreateExtractElement(all, done++), word_type(piece));
      call(Operation::Store, b_.getVoidTy(), form(piece, elements.size()), address(at, piece * elements.size()),
           elements);
    }
  }

  /// Replaces the field with what `change` makes of it, and returns what it held.
  Value* update_in_loop(const Field& field, Type* type, function_ref<Value*(Value*)> change) {
    Value* first = atomic(spv::OpAtomicLoad, field.word, field.address);
    BasicBlock* before = b_.GetInsertBlock();
    BasicBlock* loop = SplitBlock(before, b_.GetInsertPoint());
    BasicBlock* after = SplitBlock(loop, loop->begin());
    loop->getTerminator()->eraseFromParent();
    b_.SetInsertPoint(loop);
    PHINode* expected = b_.CreatePHI(first->getType(), 2);
    Value* old = extract(field, expected, type);
    Value* desired = b_.CreateOr(b_.CreateAnd(expected, others(field, type)), placed(field, change(old)));
    Value* found = atomic(spv::OpAtomicCompareExchange, field.word, field.address, {desired, expected});
    b_.CreateCondBr(b_.CreateICmpEQ(found, expected), after, loop);
    expected->addIncoming(first, before);
    expected->addIncoming(found, loop);
    b_.SetInsertPoint(after->begin());
    return old;
  }

  Value* lower_atomic(Instruction& access) {
    Type* type = value_type(access);
    Type* bits = b_.getIntNTy(8 * bytes_of(type));
    Field field = locate(0, bytes_of(type));
    const bool is_whole = field.shift->getType() == bits;
    if (isa<LoadInst>(access))
      return from_bits(extract(field, atomic(spv::OpAtomicLoad, field.word, field.address), bits), type);
    Value* operand = to_bits(access.getOperand(isa<StoreInst>(access) ? 0 : 1), bits);
    if (isa<StoreInst>(access)) {
      is_whole ? atomic(spv::OpAtomicStore, field.word, field.address, operand)
               : update_in_loop(field, bits, [&](Value*) { return operand; });
      return nullptr;
    }
    if (isa<AtomicCmpXchgInst>(access)) {
      Value* desired = to_bits(access.getOperand(2), bits);
      const auto exchange = [&](Value* old) { return b_.CreateSelect(b_.CreateICmpEQ(old, operand), desired, old); };
      Value* old = is_whole ? atomic(spv::OpAtomicCompareExchange, field.word, field.address, {desired, operand})
                            : update_in_loop(field, bits, exchange);
      Value* pair = b_.CreateInsertValue(PoisonValue::get(access.getType()), from_bits(old, type), 0);
      return b_.CreateInsertValue(pair, b_.CreateICmpEQ(old, operand), 1);
    }
    const AtomicRMWInst::BinOp operation = cast<AtomicRMWInst>(access).getOperation();
    if (is_whole && instruction_for(operation) != spv::OpNop)
      return from_bits(atomic(instruction_for(operation), field.word, field.address, operand), type);
    field.word.is_float = operation == AtomicRMWInst::FAdd && type->isFloatTy() && access_.space == kGlobal &&
                          gpu_.has(protocol::kVulkanFloatAtomics);
    if (field.word.is_float) return atomic(spv::OpAtomicFAddEXT, field.word, field.address, access.getOperand(1));
    const auto apply = [&](Value* old) {
      return to_bits(buildAtomicRMWValue(operation, b_, from_bits(old, type), access.getOperand(1)), bits);
    };
    return from_bits(update_in_loop(field, bits, apply), type);
  }

  Function& function_;
  const DataLayout& layout_;
  const protocol::VulkanTarget& gpu_;
  Storage& storage_;
  IRBuilder<> b_;
  unsigned local_word_ = 4;
  std::set<std::pair<unsigned, unsigned>> local_forms_;  ///< The size and the number of their elements.

  // Of the access at hand:
  Value* pointer_ = nullptr;
  Align alignment_;
  Access access_;
};

}  // namespace

void lower_accesses(Function& function, const protocol::VulkanTarget& gpu, Storage& storage) {
  Lowering(function, gpu, storage).run();
}

}  // namespace heddle::compiler::vulkan
