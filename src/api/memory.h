#pragma once
#include "api/enqueue.h"
#include "runtime/memory/image.h"

/// Checks that buffers and images share.
namespace heddle::api {

/// Also checks `host_ptr`.
void check_memory_flags(cl_mem_flags flags, const void* host_ptr);
/// The flags of an object made from `parent`, with what it inherits.
cl_mem_flags inherit_flags(const Memory& parent, cl_mem_flags flags);
/// No property is defined, so the list must be empty.
std::vector<cl_mem_properties> checked_memory_properties(const cl_mem_properties* list);

/// These must belong to the context of the call's first object.
Memory& unwrap_buffer(Call& call, cl_mem handle);
Image& unwrap_image(Call& call, cl_mem handle);

/// Against the devices' limits.
void check_image_extent(cl_mem_object_type type, const Extent& extent, cl_int code);
void check_host_access(const Memory& memory, bool reads, bool writes);

/// Enqueues the mapping of `size` bytes, and returns their address.
void* map_range(Enqueue& enqueue, cl_command_type type, Memory& memory, uint64_t offset, uint64_t size,
                cl_map_flags flags, bool blocking);
void check_map_flags(cl_map_flags flags);
void check_migration_flags(cl_mem_migration_flags flags);

/// Arithmetic on sizes that sticks at the largest value, so that a bounds check cannot be passed by wrapping round.
inline uint64_t add_sizes(uint64_t a, uint64_t b) { return __builtin_add_overflow(a, b, &a) ? UINT64_MAX : a; }
inline uint64_t multiply_sizes(uint64_t a, uint64_t b) { return __builtin_mul_overflow(a, b, &a) ? UINT64_MAX : a; }

}  // namespace heddle::api
