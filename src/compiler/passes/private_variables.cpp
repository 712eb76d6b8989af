#include "compiler/passes/private_variables.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include <bitset>
#include <map>

namespace heddle::compiler {
using namespace llvm;
namespace {

constexpr size_t kMostBytes = 512;  // A struct of pointers and counters. Larger ones would not find registers.
using Bytes = std::bitset<kMostBytes>;

/// What one function does with an address.
struct Uses {
  SmallVector<std::pair<Instruction*, uint64_t>> accesses;  ///< Plain ones, with their known offsets.
  SmallVector<std::pair<Instruction*, Bytes>> other_writes;
  Bytes loaded, written;
  size_t bytes_loaded = 0;  ///< Counting each load.
  bool is_passed = false, escapes = false;
};

class UseFinder {
 public:
  explicit UseFinder(const DataLayout& layout) : layout_(layout) {}

  Uses uses_of(Value& address) {
    Uses uses;
    follow(address, 0, uses);
    return uses;
  }

 private:
  using Offset = std::optional<uint64_t>;  // Known, and within kMostBytes.

  static Bytes span(Offset offset, uint64_t size) {
    return offset && size <= kMostBytes ? Bytes().set() >> (kMostBytes - size) << *offset : Bytes().set();
  }

  static void add_write(Uses& uses, Instruction& writer, const Bytes& bytes) {
    uses.other_writes.emplace_back(&writer, bytes);
    uses.written |= bytes;
  }

  void follow(Value& address, Offset offset, Uses& uses) {
    for (Use& use : address.uses()) {
      auto& user = *cast<Instruction>(use.getUser());
      if (auto* step = dyn_cast<GetElementPtrInst>(&user)) {
        APInt added(layout_.getIndexTypeSizeInBits(step->getType()), 0);
        const bool known = offset && step->accumulateConstantOffset(layout_, added) && added.ult(kMostBytes - *offset);
        follow(user, known ? Offset(*offset + added.getZExtValue()) : std::nullopt, uses);
      } else if (isa<AddrSpaceCastInst>(user)) {
        follow(user, offset, uses);
      } else if (isa<LoadInst>(user) || (isa<StoreInst>(user) && use.getOperandNo() == 1)) {
        add_access(user, offset, uses);
      } else if (auto* block = dyn_cast<MemIntrinsic>(&user)) {
        const auto length = block->getLengthInBytes();
        if (use.getOperandNo() == 0) add_write(uses, user, span(offset, length ? length->getZExtValue() : UINT64_MAX));
      } else if (!isa<LifetimeIntrinsic>(user)) {
        add_call(use, offset, uses);
      }
    }
  }

  void add_access(Instruction& access, Offset offset, Uses& uses) const {
    const uint64_t size = layout_.getTypeStoreSize(getLoadStoreType(&access));
    const Bytes bytes = span(offset, size);
    if (!offset || access.isAtomic() || access.isVolatile()) {
      if (isa<StoreInst>(access)) add_write(uses, access, bytes);
      return;
    }
    uses.accesses.emplace_back(&access, *offset);
    (isa<StoreInst>(access) ? uses.written : uses.loaded) |= bytes;
    if (isa<LoadInst>(access)) uses.bytes_loaded += size;
  }

  void add_call(Use& use, Offset offset, Uses& uses) {
    auto* call = dyn_cast<CallInst>(use.getUser());
    Function* callee = call ? call->getCalledFunction() : nullptr;
    const std::optional<Bytes> written = callee && !callee->isDeclaration() && use.getOperandNo() < callee->arg_size()
                                             ? written_through(*callee->getArg(use.getOperandNo()))
                                             : std::nullopt;
    uses.escapes |= !written;
    uses.is_passed = true;
    if (written && written->any())
      add_write(uses, *call, offset && !written->all() ? *written << *offset : Bytes().set());
  }

  /// Nothing if the address escapes.
  std::optional<Bytes> written_through(Argument& parameter) {
    const auto [known, is_new] = parameters_.try_emplace(&parameter);
    if (is_new)
      if (const Uses uses = uses_of(parameter); !uses.escapes) known->second = uses.written;
    return known->second;
  }

  const DataLayout& layout_;
  std::map<const Argument*, std::optional<Bytes>> parameters_;
};

void mirror(AllocaInst& variable, uint64_t size, const Uses& uses) {
  auto* twin = cast<AllocaInst>(variable.clone());
  twin->insertBefore(variable.getIterator());
  IRBuilder<> builder(variable.getContext());
  const auto at = [&](Value* base, uint64_t offset) { return builder.CreatePtrAdd(base, builder.getInt64(offset)); };
  for (const auto& [access, offset] : uses.accesses) {
    builder.SetInsertPoint(access);
    Value* address = at(twin, offset);
    if (isa<LoadInst>(access))
      access->setOperand(0, address);
    else
      builder.Insert(access->clone())->setOperand(1, address);
  }
  for (const auto& [writer, written] : uses.other_writes) {
    builder.SetInsertPoint(writer->getNextNode());
    const Bytes stale = written & uses.loaded;
    for (uint64_t first = 0, end = 0; first < size; first = end + 1) {
      for (end = first; end < size && stale[end];) ++end;
      if (end > first) builder.CreateMemCpy(at(twin, first), Align(1), at(&variable, first), Align(1), end - first);
    }
  }
}

}  // namespace

bool drop_private_volatile(Function& function) {
  bool changed = false;
  const auto is_private = [](const Value* pointer) { return isa<AllocaInst>(getUnderlyingObject(pointer)); };
  for (Instruction& access : instructions(function)) {
    if (!access.isVolatile() || access.isAtomic() || !isa<LoadInst, StoreInst>(access) ||
        !is_private(getLoadStorePointerOperand(&access)))
      continue;
    if (auto* load = dyn_cast<LoadInst>(&access))
      load->setVolatile(false);
    else
      cast<StoreInst>(access).setVolatile(false);
    changed = true;
  }
  return changed;
}

bool mirror_passed_variables(Function& function) {
  UseFinder finder(function.getDataLayout());
  bool changed = false;
  for (Instruction& instruction : make_early_inc_range(function.getEntryBlock())) {
    auto* variable = dyn_cast<AllocaInst>(&instruction);
    if (!variable || !variable->isStaticAlloca()) continue;
    const uint64_t size = variable->getAllocationSize(function.getDataLayout())->getFixedValue();
    if (size > kMostBytes) continue;
    const Uses uses = finder.uses_of(*variable);
    if (uses.escapes || !uses.is_passed) continue;
    size_t read_back = 0;
    for (const auto& [writer, bytes] : uses.other_writes) read_back += (bytes & uses.loaded).count();
    if (read_back >= uses.bytes_loaded) continue;
    mirror(*variable, size, uses);
    changed = true;
  }
  return changed;
}

}  // namespace heddle::compiler
