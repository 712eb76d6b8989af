#pragma once
#include <cstddef>

#include "runtime/base/opencl.h"

/// Limits that are the same on every device.
namespace heddle::api {

inline constexpr size_t kMaxImage2d = 32768;
inline constexpr size_t kMaxImage3d = 2048;
inline constexpr size_t kMaxImageArray = 2048;
inline constexpr size_t kMaxImageBuffer = size_t{1} << 27;
/// In texels, for a 2D image made from a buffer.
inline constexpr cl_uint kImagePitchAlignment = 1;
inline constexpr cl_uint kMaxPipePacket = 1 << 16;
inline constexpr cl_uint kPreferredDeviceQueue = 256 << 10;
inline constexpr cl_uint kMaxDeviceQueue = 16 << 20;
inline constexpr cl_command_queue_properties kHostQueueFlags =
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

}  // namespace heddle::api
