#pragma once
#include <stdint.h>  // NOLINT(modernize-deprecated-headers): the built-ins compile this with no C++ library.

/// What the runtime and running kernels agree on. Program binaries hold code that depends on it: only append.
/// A pointer has eight bytes to itself, so that these structs, and the others that kernels read, have one layout on
/// every processor. A 32-bit one uses the first four.
namespace heddle::protocol {

/// Argument blocks, local arguments, scratch memory and program-scope storage all start at a multiple of this.
inline constexpr uint64_t kAlignment = 128;
inline constexpr uint32_t kCpuSubGroupSize = 16;

/// The CPU's largest group, and its smallest sub-group.
inline constexpr uint32_t kCpuMaxGroupSize = 4096;
inline constexpr uint32_t kCpuLeastSubGroupSize = 4;
/// The compiler runs at most so many work-items of a row together (a mask must fit 64 bits), and so many rows of a
/// group of unknown size. Rows shorter than the last do not fill a vector.
inline constexpr uint32_t kMostLanes = 64;
inline constexpr uint32_t kMostBlockRows = 4;
inline constexpr uint32_t kFewestLanes = 4;
/// A group's per-item memory has room for its work-items, rounded up to a vector, and this many more. Masked lanes may
/// touch them, and they keep arrays out of each other's cache sets.
inline constexpr uint32_t kCapacityStep = 16;
inline constexpr uint32_t kCapacityPadding = 48;

struct Launch;

/// What a CPU kernel can ask of the runtime.
enum class HostService : uint32_t {
  DeviceEnqueue,
  CheckReport,
  GiveWay,   ///< From a fiber: lets the group's others run.
  Barrier,   ///< From a fiber: returns once the others are at a barrier too, or have ended.
  Exchange,  ///< From the reference: see reference_abi.h.
};
using HostCall = int64_t (*)(const Launch* launch, HostService service, void* request);

/// Read-only while a kernel runs. Unused dimensions have size 1 and offset 0.
struct Launch {
  uint64_t global_size[3];
  uint64_t global_offset[3];
  uint64_t local_size[3];   ///< As enqueued. The last group of a dimension is smaller if this does not divide.
  uint64_t group_count[3];  ///< Rounded up.
  uint64_t dimensions;
  alignas(8) void* globals;        ///< Program-scope storage.
  alignas(8) void* printf_buffer;  ///< A PrintfHeader, if the kernel prints.
  alignas(8) HostCall host_call;
  alignas(8) void* host_state;       ///< For host_call's use.
  alignas(8) void* check_state;      ///< In checked mode.
  uint64_t local_bytes;              ///< The size of the block that holds the local arguments.
  alignas(8) struct Claims* claims;  ///< If the code tests its claims.
};
static_assert(sizeof(Launch) == 160);

/// Followed by the first and the end address of each alias set, from number 0 on.
struct Claims {
  alignas(8) const char* first_false;  ///< The text of a claim that did not hold, or NULL.
  alignas(8) const char* spare;        ///< Takes the texts of those that did.
};

/// Runs groups [first, end), numbered with dimension 0 fastest. `local` holds the local arguments and `scratch` has
/// KernelCode::scratch_bytes(). Both belong to the calling thread and may hold anything.
using EntryPoint = void (*)(const Launch* launch, const void* arguments, uint64_t first, uint64_t end, void* local,
                            void* scratch);
inline constexpr const char* kEntryPoint = "heddle_entry";
/// Code may hold other plans for the same kernel, any of which can run any group.
inline constexpr uint32_t kMostPlans = 3;
inline constexpr const char* kPlanEntryPoints[kMostPlans] = {kEntryPoint, "heddle_entry_1", "heddle_entry_2"};
/// Its atomics are plain instructions. So one thread must run the whole launch, and no other kernel with atomics may
/// run.
inline constexpr const char* kSoloEntryPoint = "heddle_entry_solo";

/// Texel (x, y, z) is at data + x * texel size + y * row_pitch + z * slice_pitch. An array's layer is z, also for a
/// 1D array. Unused extents are 1.
struct ImageDescriptor {
  uint64_t data;
  uint64_t row_pitch;
  uint64_t slice_pitch;
  uint32_t width;
  uint32_t height;
  uint32_t depth;   ///< Or the array size.
  uint32_t format;  ///< channel order << 16 | channel data type, as the API's constants.
};

/// Sampler bits, with the values of Clang's CLK_* macros.
inline constexpr uint32_t kSamplerNormalized = 1;
inline constexpr uint32_t kSamplerAddressMask = 14;  ///< none 0, clamp to edge 2, clamp 4, repeat 6, mirrored 8
inline constexpr uint32_t kSamplerNearest = 0x10;
inline constexpr uint32_t kSamplerLinear = 0x20;

/// Records follow the header. A record that does not fit is dropped, and printf returns -1.
struct PrintfHeader {
  uint32_t used;  ///< Bytes of whole records.
  uint32_t capacity;
};

/// Packets follow the header. The runtime sets the two sizes and zeroes the rest.
struct PipeHeader {
  uint32_t packet_size;
  uint32_t capacity;
  uint32_t state[30];
};

}  // namespace heddle::protocol
