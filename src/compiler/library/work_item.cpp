// Work-item functions, barriers, address space queries and asynchronous copies.
#include "compiler/library/families.h"

namespace heddle::compiler::library {
namespace {

Value* along(Body& b, Primitive primitive, unsigned dimension) {
  return b.primitive(primitive, {b.getInt32(dimension)});
}

/// A primitive takes only a constant dimension. The other arms go when a constant argument is inlined.
Value* query_dimension(Body& b, Primitive primitive, uint64_t beyond, unsigned dimension = 0) {
  if (dimension == 3) return b.getInt64(beyond);
  return b.choose(
      b.CreateICmpEQ(b.argument(0), b.getInt32(dimension)), [&] { return along(b, primitive, dimension); },
      [&] { return query_dimension(b, primitive, beyond, dimension + 1); });
}

template <Primitive primitive, uint64_t beyond>
Value* query(Body& b) {
  return b.CreateTrunc(query_dimension(b, primitive, beyond), b.result_type());
}

Value* linear_id(Body& b, Primitive size, llvm::function_ref<Value*(unsigned)> id) {
  Value* result = id(2);
  for (unsigned dimension : {1U, 0U}) {
    Value* scaled = b.CreateMul(result, along(b, size, dimension), "", true, true);
    result = b.CreateAdd(scaled, id(dimension), "", true, true);
  }
  return result;
}

Value* wide_local_linear_id(Body& b) {
  return linear_id(b, Primitive::LocalSize, [&](unsigned d) { return along(b, Primitive::LocalId, d); });
}

Value* global_linear_id(Body& b) {
  Value* linear = linear_id(b, Primitive::GlobalSize, [&](unsigned d) {
    Value* id = along(b, Primitive::GlobalId, d);
    return b.CreateSub(id, along(b, Primitive::GlobalOffset, d), "", true);
  });
  return b.CreateTrunc(linear, b.result_type());
}

Value* volume(Body& b, Primitive size) {
  Value* result = along(b, size, 0);
  for (unsigned dimension : {1U, 2U}) result = b.CreateMul(result, along(b, size, dimension), "", true, true);
  return b.CreateTrunc(result, b.getInt32Ty());
}

Value* max_sub_group_size(Body& b) { return b.primitive(Primitive::SubGroupMaxSize); }

Value* sub_groups_in(Body& b, Value* items) {
  Value* size = max_sub_group_size(b);
  return b.CreateUDiv(b.CreateAdd(items, b.CreateSub(size, b.getInt32(1))), size);
}

/// OpenCL C spec, "Synchronization Functions": entering a barrier is a release fence at its scope, and leaving it an
/// acquire fence. The primitives themselves order memory for the group.
void fence_beyond_group(Body& b, llvm::AtomicOrdering ordering) {
  constexpr unsigned kLocalFence = 1, kDeviceScope = 2, kAllDevicesScope = 3;
  if (b.argument_count() < 2) return;
  Value* covers_global = b.CreateIsNotNull(b.CreateAnd(b.argument(0), ~kLocalFence));
  const llvm::SyncScope::ID system = llvm::SyncScope::System;
  const auto device = b.target().has_device_scope ? b.getContext().getOrInsertSyncScopeID("device") : system;
  for (const auto& [scope, id] : {std::pair(kDeviceScope, device), std::pair(kAllDevicesScope, system)})
    b.when(b.CreateAnd(covers_global, b.CreateICmpEQ(b.argument(1), b.getInt32(scope))),
           [&] { b.CreateFence(ordering, id); });
}

template <Primitive primitive>
Value* barrier(Body& b) {
  fence_beyond_group(b, llvm::AtomicOrdering::Release);
  b.primitive(primitive);
  fence_beyond_group(b, llvm::AtomicOrdering::Acquire);
  return nullptr;
}

Value* points_into(Body& b, AddressSpace space) {
  Value* found = b.primitive(Primitive::AddressSpaceOf, {b.cast_pointer(b.argument(0), kGeneric)});
  return b.CreateICmpEQ(found, b.getInt32(space));
}

template <AddressSpace space>
Value* to_space(Body& b) {
  Value* cast = b.CreateAddrSpaceCast(b.argument(0), b.result_type());
  return b.CreateSelect(points_into(b, space), cast, llvm::Constant::getNullValue(b.result_type()));
}

Value* get_fence(Body& b) {
  constexpr unsigned kLocalFence = 1;
  constexpr unsigned kGlobalFence = 2;
  return b.CreateSelect(points_into(b, kLocal), b.getInt32(kLocalFence), b.getInt32(kGlobalFence));
}

/// The work-items share the copy and make it at once, so that waiting for it is only a barrier.
Value* async_copy(Body& b, Value* stride) {
  const Parameter& pointee = b.parameter(0);
  Type* type = b.element_type(pointee);
  if (pointee.lanes > 1) type = llvm::FixedVectorType::get(type, llvm::PowerOf2Ceil(pointee.lanes));
  auto address = [&](Value* base, Value* index) {
    const bool strided = base->getType()->getPointerAddressSpace() != kLocal;
    return b.CreateInBoundsGEP(type, base, strided ? b.CreateMul(index, stride) : index);
  };
  Value* first = b.CreateTrunc(wide_local_linear_id(b), b.size_type());
  Value* step = b.CreateZExt(local_linear_size(b), b.size_type());
  const llvm::Align alignment(pointee.bits / 8);
  b.loop(first, b.argument(2), step, [&](Value* index) {
    Value* value = b.CreateAlignedLoad(type, address(b.argument(1), index), alignment);
    b.CreateAlignedStore(value, address(b.argument(0), index), alignment);
  });
  return b.argument(b.argument_count() - 1);
}

constexpr Builtin kTable[] = {
    {"get_global_id", 1, query<Primitive::GlobalId, 0>},
    {"get_local_id", 1, query<Primitive::LocalId, 0>},
    {"get_group_id", 1, query<Primitive::GroupId, 0>},
    {"get_global_offset", 1, query<Primitive::GlobalOffset, 0>},
    {"get_global_size", 1, query<Primitive::GlobalSize, 1>},
    {"get_local_size", 1, query<Primitive::LocalSize, 1>},
    {"get_enqueued_local_size", 1, query<Primitive::EnqueuedLocalSize, 1>},
    {"get_num_groups", 1, query<Primitive::NumGroups, 1>},
    {"get_work_dim", 0, [](Body& b) { return b.primitive(Primitive::WorkDim); }},
    {"get_global_linear_id", 0, global_linear_id},
    {"get_local_linear_id", 0, [](Body& b) { return b.CreateTrunc(wide_local_linear_id(b), b.result_type()); }},
    {"get_sub_group_size", 0, sub_group_size},
    {"get_max_sub_group_size", 0, max_sub_group_size},
    {"get_num_sub_groups", 0, sub_group_count},
    {"get_enqueued_num_sub_groups", 0,
     [](Body& b) { return sub_groups_in(b, volume(b, Primitive::EnqueuedLocalSize)); }},
    {"get_sub_group_id", 0, sub_group_id},
    {"get_sub_group_local_id", 0, [](Body& b) { return b.primitive(Primitive::SubGroupLane); }},
    {"barrier", 1, barrier<Primitive::Barrier>},
    {"work_group_barrier", 1, barrier<Primitive::Barrier>},
    {"sub_group_barrier", 1, barrier<Primitive::SubGroupBarrier>},
    {"__to_global", 1, to_space<kGlobal>},
    {"__to_local", 1, to_space<kLocal>},
    {"__to_private", 1, to_space<kPrivate>},
    {"get_fence", 1, get_fence},
    {"async_work_group_copy", 4, [](Body& b) { return async_copy(b, llvm::ConstantInt::get(b.size_type(), 1)); }},
    {"async_work_group_strided_copy", 5, [](Body& b) { return async_copy(b, b.argument(3)); }},
    {"wait_group_events", 2, [](Body& b) { return b.primitive(Primitive::Barrier); }},
    {"prefetch", 2, [](Body&) -> Value* { return nullptr; }},  // A hint, and the hardware does better without.
};

}  // namespace

Value* local_linear_id(Body& b) { return b.CreateTrunc(wide_local_linear_id(b), b.getInt32Ty()); }
Value* local_linear_size(Body& b) { return volume(b, Primitive::LocalSize); }
Value* sub_group_count(Body& b) { return sub_groups_in(b, local_linear_size(b)); }

Value* sub_group_id(Body& b) {
  Value* id = local_linear_id(b);
  return b.CreateUDiv(id, max_sub_group_size(b));
}

Value* sub_group_size(Body& b) {
  Value* full = max_sub_group_size(b);
  Value* items = local_linear_size(b);
  Value* rest = b.intrinsic(Intrinsic::umin, {full, b.CreateSub(items, b.CreateMul(sub_group_id(b), full))});
  // This folds to a constant when the local size is known to be a multiple.
  return b.CreateSelect(b.CreateIsNull(b.CreateURem(items, full)), full, rest);
}

Family work_item_functions() { return kTable; }

}  // namespace heddle::compiler::library
