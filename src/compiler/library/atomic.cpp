// Atomic functions in the styles of OpenCL C 1.x and 2.0, and fences.
#include <llvm/ADT/StringSwitch.h>

#include "compiler/library/families.h"

namespace heddle::compiler::library {
namespace {

using llvm::AtomicOrdering;
using Operation = llvm::AtomicRMWInst::BinOp;
using Scope = llvm::SyncScope::ID;
using Access = llvm::function_ref<Value*(AtomicOrdering, Scope)>;

// The values of memory_order and memory_scope in Clang's header.
enum Order : uint8_t { kRelaxed = 0, kAcquire = 2, kRelease = 3, kAcquireRelease = 4, kSequential = 5 };
enum MemoryScope : uint8_t { kWorkItem = 0, kWorkGroup = 1, kDevice = 2, kAllDevices = 3, kSubGroup = 4 };

struct OrderChoice {
  Order order;
  AtomicOrdering ordering;
};

// An order that a list lacks becomes sequential consistency.
constexpr OrderChoice kLoadOrders[] = {{kRelaxed, AtomicOrdering::Monotonic}, {kAcquire, AtomicOrdering::Acquire}};
constexpr OrderChoice kStoreOrders[] = {{kRelaxed, AtomicOrdering::Monotonic}, {kRelease, AtomicOrdering::Release}};
constexpr OrderChoice kAllOrders[] = {{kRelaxed, AtomicOrdering::Monotonic},
                                      {kAcquire, AtomicOrdering::Acquire},
                                      {kRelease, AtomicOrdering::Release},
                                      {kAcquireRelease, AtomicOrdering::AcquireRelease}};

Scope group_scope(Body& b) { return b.getContext().getOrInsertSyncScopeID("workgroup"); }

Scope device_scope(Body& b) {
  return b.target().has_device_scope ? b.getContext().getOrInsertSyncScopeID("device") : Scope{llvm::SyncScope::System};
}

bool is_local(const Value* pointer) { return pointer->getType()->getPointerAddressSpace() == kLocal; }
Value* equals(Body& b, Value* value, unsigned constant) { return b.CreateICmpEQ(value, b.getInt32(constant)); }

/// LLVM wants orders and scopes as constants, so there is an arm for each. Inlining keeps the one that is asked for.
Value* with_order(Body& b, Value* order, std::span<const OrderChoice> choices, Scope scope, Access access) {
  if (choices.empty()) return access(AtomicOrdering::SequentiallyConsistent, scope);
  return b.choose(
      equals(b, order, choices.front().order), [&] { return access(choices.front().ordering, scope); },
      [&] { return with_order(b, order, choices.subspan(1), scope, access); });
}

Value* with_order_and_scope(Body& b, Value* order, Value* scope, std::span<const OrderChoice> choices, Access access) {
  auto in = [&](Scope id) { return [&, id] { return with_order(b, order, choices, id, access); }; };
  auto beyond_group = [&] {
    if (!b.target().has_device_scope) return in(llvm::SyncScope::System)();
    return b.choose(equals(b, scope, kDevice), in(device_scope(b)), in(llvm::SyncScope::System));
  };
  Value* wide = b.CreateICmpULE(b.CreateSub(scope, b.getInt32(kDevice)), b.getInt32(kAllDevices - kDevice));
  return b.choose(wide, beyond_group, in(group_scope(b)));
}

/// Makes a 2.0 access whose order, if it is explicit, is argument `order_index`.
Value* ordered(Body& b, unsigned order_index, std::span<const OrderChoice> choices, Access access,
               unsigned order_count = 1) {
  const Scope by_default = is_local(b.argument(0)) ? group_scope(b) : device_scope(b);
  if (b.argument_count() <= order_index) return access(AtomicOrdering::SequentiallyConsistent, by_default);
  Value* order = b.argument(order_index);
  const unsigned scope_index = order_index + order_count;
  if (b.argument_count() <= scope_index || is_local(b.argument(0)))
    return with_order(b, order, choices, by_default, access);
  return with_order_and_scope(b, order, b.argument(scope_index), choices, access);
}

llvm::Align natural_alignment(const Type* type) { return llvm::Align(type->getScalarSizeInBits() / 8); }

Operation operation_of(Body& b) {
  llvm::StringRef name = b.name();
  name.consume_back("_explicit");
  const bool real = b.parameter(0).kind == Parameter::Kind::Float;
  auto by_kind = [&](Operation if_float, Operation if_signed, Operation if_unsigned) {
    if (real) return if_float;
    return b.is_signed() ? if_signed : if_unsigned;
  };
  return llvm::StringSwitch<Operation>(name.rsplit('_').second)
      .Cases({"add", "inc"}, real ? Operation::FAdd : Operation::Add)
      .Cases({"sub", "dec"}, real ? Operation::FSub : Operation::Sub)
      .Case("and", Operation::And)
      .Case("or", Operation::Or)
      .Case("xor", Operation::Xor)
      .Case("min", by_kind(Operation::FMin, Operation::Min, Operation::UMin))
      .Case("max", by_kind(Operation::FMax, Operation::Max, Operation::UMax))
      .Default(Operation::Xchg);
}

Value* modify(Body& b, Operation operation, Value* operand, AtomicOrdering ordering, Scope scope) {
  if (operation == Operation::Xchg) operand = b.bits(operand);
  Value* old =
      b.CreateAtomicRMW(operation, b.argument(0), operand, natural_alignment(operand->getType()), ordering, scope);
  return b.result_type()->isFloatingPointTy() ? b.CreateBitCast(old, b.result_type()) : old;
}

Value* exchange_if_equal(Body& b, Value* expected, Value* desired, AtomicOrdering ordering, Scope scope) {
  auto* pair = b.CreateAtomicCmpXchg(b.argument(0), expected, desired, natural_alignment(desired->getType()), ordering,
                                     llvm::AtomicCmpXchgInst::getStrongestFailureOrdering(ordering), scope);
  return b.CreateExtractValue(pair, 0);
}

Value* legacy(Body& b) {
  const Scope scope = is_local(b.argument(0)) ? group_scope(b) : device_scope(b);
  if (b.argument_count() == 3)
    return exchange_if_equal(b, b.argument(1), b.argument(2), AtomicOrdering::Monotonic, scope);
  Value* operand = b.argument_count() == 1 ? llvm::ConstantInt::get(b.result_type(), 1) : b.argument(1);
  return modify(b, operation_of(b), operand, AtomicOrdering::Monotonic, scope);
}

Value* fetch(Body& b) {
  return ordered(b, 2, kAllOrders, [&](AtomicOrdering ordering, Scope scope) {
    return modify(b, operation_of(b), b.argument(1), ordering, scope);
  });
}

Value* compare_exchange(Body& b) {
  Value* desired = b.bits(b.argument(2));
  Value* expected = b.CreateLoad(desired->getType(), b.argument(1));
  auto access = [&](AtomicOrdering ordering, Scope scope) {
    return exchange_if_equal(b, expected, desired, ordering, scope);
  };
  Value* found = ordered(b, 3, kAllOrders, access, 2);
  Value* success = b.CreateICmpEQ(found, expected);
  if (b.argument(1)->getType()->getPointerAddressSpace() == kPrivate)
    b.CreateStore(found, b.argument(1));
  else
    b.when(b.CreateNot(success), [&] { b.CreateStore(found, b.argument(1)); });
  return b.CreateZExt(success, b.result_type());
}

Value* load(Body& b) {
  return ordered(b, 1, kLoadOrders, [&](AtomicOrdering ordering, Scope scope) {
    Type* type = bits_type(b.result_type());
    llvm::LoadInst* value = b.CreateAlignedLoad(type, b.argument(0), natural_alignment(type));
    value->setAtomic(ordering, scope);
    return b.CreateBitCast(value, b.result_type());
  });
}

Value* store(Body& b, Value* value, unsigned order_index) {
  return ordered(b, order_index, kStoreOrders, [&](AtomicOrdering ordering, Scope scope) -> Value* {
    b.CreateAlignedStore(value, b.argument(0), natural_alignment(value->getType()))->setAtomic(ordering, scope);
    return nullptr;
  });
}

Value* test_and_set(Body& b) {
  Value* old = ordered(b, 1, kAllOrders, [&](AtomicOrdering ordering, Scope scope) {
    return modify(b, Operation::Xchg, b.getInt32(1), ordering, scope);
  });
  return b.CreateZExt(b.CreateIsNotNull(old), b.result_type());
}

Value* work_item_fence(Body& b) {
  return with_order_and_scope(b, b.argument(1), b.argument(2), kAllOrders, [&](AtomicOrdering ordering, Scope scope) {
    return ordering == AtomicOrdering::Monotonic ? nullptr : b.CreateFence(ordering, scope);
  });
}

/// The spec gives these the group's scope, but 1.x programs count on a global fence to reach other groups.
template <AtomicOrdering ordering>
Value* legacy_fence(Body& b) {
  constexpr unsigned kGlobalFence = 2;
  return b.choose(
      b.CreateIsNotNull(b.CreateAnd(b.argument(0), kGlobalFence)),
      [&] { return b.CreateFence(ordering, device_scope(b)); },
      [&] { return b.CreateFence(ordering, group_scope(b)); });
}

constexpr Builtin kTable[] = {
    {"atomic_init", 2, [](Body& b) -> Value* { return b.CreateStore(b.argument(1), b.argument(0)); }},
    {"atomic_load*", 1, load},
    {"atomic_store*", 2, [](Body& b) { return store(b, b.bits(b.argument(1)), 2); }},
    {"atomic_exchange*", 2, fetch},
    {"atomic_fetch_*", 2, fetch},
    {"atomic_compare_exchange_*", 3, compare_exchange},
    {"atomic_flag_test_and_set*", 1, test_and_set},
    {"atomic_flag_clear*", 1, [](Body& b) { return store(b, b.getInt32(0), 1); }},
    {"atomic_work_item_fence", 3, work_item_fence},
    {"atomic_*", 1, legacy},
    {"atom_*", 1, legacy},
    {"mem_fence", 1, legacy_fence<AtomicOrdering::AcquireRelease>},
    {"read_mem_fence", 1, legacy_fence<AtomicOrdering::Acquire>},
    {"write_mem_fence", 1, legacy_fence<AtomicOrdering::Release>},
};

}  // namespace

Family atomic_functions() { return kTable; }

}  // namespace heddle::compiler::library
