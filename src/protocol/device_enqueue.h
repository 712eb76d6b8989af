#pragma once
#include <cstddef>
#include <cstdint>

/// What a kernel asks for with HostService::DeviceEnqueue (OpenCL C spec, "Enqueuing Kernels"). Queues and events are
/// words that mean something only to the runtime.
namespace heddle::protocol {

inline constexpr uintptr_t kNullQueue = 0;
inline constexpr uintptr_t kNullEvent = UINTPTR_MAX;

/// OpenCL C's ndrange_t. Unused dimensions have size 1 and offset 0. Local sizes are all 0 if none was given.
/// Each member starts at a multiple of the device's `size_t`.
struct DeviceRange {
  uint32_t dimensions;
  size_t offset[3];
  size_t global_size[3];
  size_t local_size[3];
};

/// Each is named after its built-in, and the host call returns what that built-in does.
enum class DeviceOperation : uint64_t {
  GetDefaultQueue,
  EnqueueKernel,              ///< queue, value (the flags), range, waits, event_out, kernel, block, locals
  EnqueueMarker,              ///< queue, waits, event_out
  CreateUserEvent,            ///< Returns kNullEvent on failure.
  RetainEvent,                ///< event
  ReleaseEvent,               ///< event
  IsValidEvent,               ///< event
  SetUserEventStatus,         ///< event, value
  CaptureEventProfilingInfo,  ///< event, destination (of two 64-bit times)
  KernelWorkGroupSize,        ///< kernel
  KernelPreferredMultiple,    ///< kernel
  KernelSubGroupCount,        ///< kernel, range
  KernelMaxSubGroupSize,      ///< kernel, range
};

/// Every member is one 64-bit word, and zero if the operation does not use it. All but `destination` point to memory
/// that lasts only for the call.
struct DeviceRequest {
  DeviceOperation operation;
  uint64_t queue;
  uint64_t event;
  int64_t value;
  alignas(8) const DeviceRange* range;
  uint64_t wait_count;
  alignas(8) const uintptr_t* wait_list;
  alignas(8) uintptr_t* event_out;
  /// Names an internal kernel of the caller's program. Its first argument is a Buffer, the address of a copy of
  /// `block`, and the others are Local.
  alignas(8) const char* kernel;
  /// Starts with its size and its alignment, 32 bits each. It may point into the caller's argument block (a captured
  /// image), so that must last until the child has run.
  alignas(8) const void* block;
  uint64_t local_count;
  alignas(8) const size_t* local_sizes;
  alignas(8) uint64_t* destination;
};
static_assert(sizeof(DeviceRequest) == 13 * sizeof(uint64_t));

}  // namespace heddle::protocol
