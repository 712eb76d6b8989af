// Device-side enqueue. Each built-in fills in a DeviceRequest and hands it to the runtime.
#include "compiler/library/families.h"
#include "protocol/device_enqueue.h"
#include "protocol/launch_abi.h"

namespace heddle::compiler::library {
namespace {

using protocol::DeviceOperation;
using protocol::DeviceRequest;

constexpr size_t kQueue = offsetof(DeviceRequest, queue);
constexpr size_t kEvent = offsetof(DeviceRequest, event);
constexpr size_t kValue = offsetof(DeviceRequest, value);
constexpr size_t kRange = offsetof(DeviceRequest, range);
constexpr size_t kWaitCount = offsetof(DeviceRequest, wait_count);
constexpr size_t kWaitList = offsetof(DeviceRequest, wait_list);
constexpr size_t kEventOut = offsetof(DeviceRequest, event_out);
constexpr size_t kKernel = offsetof(DeviceRequest, kernel);
constexpr size_t kBlock = offsetof(DeviceRequest, block);
constexpr size_t kLocalCount = offsetof(DeviceRequest, local_count);
constexpr size_t kLocalSizes = offsetof(DeviceRequest, local_sizes);
constexpr size_t kDestination = offsetof(DeviceRequest, destination);

void store_at(Body& b, Value* base, size_t offset, Value* value) {
  b.CreateStore(value, b.CreateConstInBoundsGEP1_64(b.getInt8Ty(), base, offset));
}

/// `members` says where in the request each argument goes.
Value* send(Body& b, DeviceOperation operation, llvm::ArrayRef<size_t> members) {
  Value* request = b.CreateAlloca(llvm::ArrayType::get(b.getInt64Ty(), sizeof(DeviceRequest) / 8));
  b.CreateMemSet(request, b.getInt8(0), sizeof(DeviceRequest), llvm::Align(8));
  store_at(b, request, offsetof(DeviceRequest, operation), b.getInt64(static_cast<uint64_t>(operation)));
  for (auto [index, member] : llvm::enumerate(members)) {
    Value* value = b.argument(index);
    if (value->getType()->isIntegerTy()) value = b.CreateIntCast(value, b.getInt64Ty(), member == kValue);
    store_at(b, request, member, value);
  }
  const auto service = static_cast<uint32_t>(protocol::HostService::DeviceEnqueue);
  Value* answer = b.primitive(Primitive::HostCall, {b.getInt32(service), request});
  if (b.result_type()->isVoidTy()) return nullptr;
  if (b.result_type()->isPointerTy()) return b.CreateIntToPtr(answer, b.result_type());
  return b.CreateTrunc(answer, b.result_type());
}

template <DeviceOperation operation, size_t... members>
constexpr Builtin request(std::string_view name) {
  return {name, sizeof...(members), [](Body& b) { return send(b, operation, {members...}); }};
}

/// The arguments are the result's address, then ([offset,] global size[, local size]) as values or arrays.
template <unsigned dimensions>
Value* ndrange(Body& b) {
  const unsigned given = b.argument_count() - 1;
  llvm::IntegerType* size = b.size_type();
  // The members of a DeviceRange, by their first word.
  constexpr size_t kOffset = 1, kGlobalSize = 4, kLocalSize = 7;
  auto fill = [&](size_t member, unsigned argument, uint64_t if_absent, uint64_t if_unused) {
    for (size_t d = 0; d < 3; d++) {
      Value* value = llvm::ConstantInt::get(size, argument == 0 ? if_absent : if_unused);
      if (argument != 0 && d < dimensions) value = b.argument(argument);
      if (value->getType()->isPointerTy()) value = b.CreateLoad(size, b.CreateConstInBoundsGEP1_64(size, value, d));
      store_at(b, b.argument(0), (member + d) * size->getBitWidth() / 8, value);
    }
  };
  store_at(b, b.argument(0), 0, b.getInt32(dimensions));
  fill(kOffset, given == 3 ? 1 : 0, 0, 0);
  fill(kGlobalSize, given == 3 ? 2 : 1, 1, 1);
  fill(kLocalSize, given == 1 ? 0 : given, 0, 1);
  return nullptr;
}

using enum DeviceOperation;

constexpr Builtin kTable[] = {
    {"ndrange_1D", 2, ndrange<1>},
    {"ndrange_2D", 2, ndrange<2>},
    {"ndrange_3D", 2, ndrange<3>},
    request<GetDefaultQueue>("get_default_queue"),
    request<EnqueueKernel, kQueue, kValue, kRange, kKernel, kBlock>("__enqueue_kernel_basic"),
    request<EnqueueKernel, kQueue, kValue, kRange, kKernel, kBlock, kLocalCount, kLocalSizes>(
        "__enqueue_kernel_varargs"),
    request<EnqueueKernel, kQueue, kValue, kRange, kWaitCount, kWaitList, kEventOut, kKernel, kBlock>(
        "__enqueue_kernel_basic_events"),
    request<EnqueueKernel, kQueue, kValue, kRange, kWaitCount, kWaitList, kEventOut, kKernel, kBlock, kLocalCount,
            kLocalSizes>("__enqueue_kernel_events_varargs"),
    request<EnqueueMarker, kQueue, kWaitCount, kWaitList, kEventOut>("enqueue_marker"),
    request<CreateUserEvent>("create_user_event"),
    request<RetainEvent, kEvent>("retain_event"),
    request<ReleaseEvent, kEvent>("release_event"),
    request<IsValidEvent, kEvent>("is_valid_event"),
    request<SetUserEventStatus, kEvent, kValue>("set_user_event_status"),
    request<CaptureEventProfilingInfo, kEvent, kValue, kDestination>("capture_event_profiling_info"),
    request<KernelWorkGroupSize, kKernel>("__get_kernel_work_group_size_impl"),
    request<KernelPreferredMultiple, kKernel>("__get_kernel_preferred_work_group_size_multiple_impl"),
    request<KernelSubGroupCount, kRange, kKernel>("__get_kernel_sub_group_count_for_ndrange_impl"),
    request<KernelMaxSubGroupSize, kRange, kKernel>("__get_kernel_max_sub_group_size_for_ndrange_impl"),
};

}  // namespace

Family enqueue_functions() { return kTable; }

}  // namespace heddle::compiler::library
