#include <bit>

#include "api/memory.h"
#include "api/operations.h"
#include "runtime/commands/transfer.h"

using namespace heddle;
using namespace heddle::api;

namespace {

Location place_in(Memory& buffer, size_t offset, size_t size) {
  require(add_sizes(offset, size) <= buffer.size(), CL_INVALID_VALUE,
          "{} bytes at offset {} are outside the buffer, which has {}", size, offset, buffer.size());
  return {&buffer, offset};
}

Ref<const Operation> linear_copy(Location from, Location to, size_t size) {
  return size == 0 ? nullptr : make<Copy>(std::move(from), std::move(to), Extent{size, 1, 1});
}

Extent checked_region(const size_t* region) {
  require(region, CL_INVALID_VALUE, "region is NULL");
  require(region[0] && region[1] && region[2], CL_INVALID_VALUE, "region {} x {} x {} is empty", region[0], region[1],
          region[2]);
  return {region[0], region[1], region[2]};
}

/// In `buffer`, or at `host` if that is NULL.
Location place_rect(Memory* buffer, const void* host, const RectSide& side, const Extent& region) {
  require(side.origin, CL_INVALID_VALUE, "an origin is NULL");
  require(buffer || host, CL_INVALID_VALUE, "ptr is NULL");
  const uint64_t row = side.row_pitch ? side.row_pitch : region[0];
  require(row >= region[0], CL_INVALID_VALUE, "row pitch {} is less than the region's width, {}", row, region[0]);
  const uint64_t plane = multiply_sizes(row, region[1]);
  const uint64_t slice = side.slice_pitch ? side.slice_pitch : plane;
  require(slice >= plane, CL_INVALID_VALUE, "slice pitch {} is less than {} rows of {} bytes", slice, region[1], row);
  require(side.slice_pitch % row == 0, CL_INVALID_VALUE, "slice pitch {} is not a multiple of the row pitch, {}", slice,
          row);
  const auto offset_of = [&](uint64_t x, uint64_t y, uint64_t z) {
    return add_sizes(add_sizes(multiply_sizes(z, slice), multiply_sizes(y, row)), x);
  };
  const uint64_t offset = offset_of(side.origin[0], side.origin[1], side.origin[2]);
  const uint64_t end = add_sizes(offset, offset_of(region[0], region[1] - 1, region[2] - 1));
  require(buffer ? end <= buffer->size() : end <= PTRDIFF_MAX, CL_INVALID_VALUE,
          "the region ends at byte {}, outside {}", end, buffer ? "the buffer" : "the address space");
  return {buffer, offset + reinterpret_cast<uint64_t>(host), row, slice};
}

/// Whether two boxes in one storage share a byte. The rows of each lie in rising order, so one pass finds out.
bool overlap(const Location& a, const Location& b, const Extent& region) {
  if (&a.memory->storage() != &b.memory->storage()) return false;
  const auto row_start = [&](const Location& box, uint64_t row) {
    return box.memory->offset() + box.offset + row / region[1] * box.slice_pitch + row % region[1] * box.row_pitch;
  };
  if (row_start(a, 0) + a.span(region) <= row_start(b, 0) || row_start(b, 0) + b.span(region) <= row_start(a, 0))
    return false;
  const uint64_t rows = region[1] * region[2];
  for (uint64_t i = 0, j = 0; i < rows && j < rows;) {
    const uint64_t x = row_start(a, i);
    const uint64_t y = row_start(b, j);
    if (x < y + region[0] && y < x + region[0]) return true;
    ++(x < y ? i : j);
  }
  return false;
}

}  // namespace

Ref<const Operation> api::copy_buffer(Call& call, cl_mem source, cl_mem target, size_t source_offset,
                                      size_t target_offset, size_t size) {
  Memory& source_buffer = unwrap_buffer(call, source);
  Memory& target_buffer = unwrap_buffer(call, target);
  Location from = place_in(source_buffer, source_offset, size);
  Location to = place_in(target_buffer, target_offset, size);
  require(!overlap(from, to, {size, 1, 1}), CL_MEM_COPY_OVERLAP, "the source and the destination overlap");
  return linear_copy(std::move(from), std::move(to), size);
}

Ref<const Operation> api::copy_buffer_rect(Call& call, cl_mem source, cl_mem target, RectSide from_side,
                                           RectSide to_side, const size_t* size) {
  Memory& source_buffer = unwrap_buffer(call, source);
  Memory& target_buffer = unwrap_buffer(call, target);
  const Extent region = checked_region(size);
  Location from = place_rect(&source_buffer, nullptr, from_side, region);
  Location to = place_rect(&target_buffer, nullptr, to_side, region);
  require(source != target || (from.row_pitch == to.row_pitch && from.slice_pitch == to.slice_pitch), CL_INVALID_VALUE,
          "within one buffer, the source and the destination must have the same pitches");
  require(!overlap(from, to, region), CL_MEM_COPY_OVERLAP, "the source and the destination overlap");
  return make<Copy>(std::move(from), std::move(to), region);
}

void api::check_pattern(const void* pattern, size_t pattern_size, size_t offset, size_t size) {
  require(pattern, CL_INVALID_VALUE, "pattern is NULL");
  require(std::has_single_bit(pattern_size) && pattern_size <= Fill::kLargestPattern, CL_INVALID_VALUE,
          "pattern_size is {}, not a power of two up to {}", pattern_size, Fill::kLargestPattern);
  require(offset % pattern_size == 0 && size % pattern_size == 0, CL_INVALID_VALUE,
          "the start {:#x} and the size {} must be multiples of pattern_size, {}", offset, size, pattern_size);
}

Ref<const Operation> api::fill_buffer(Call& call, cl_mem buffer, const void* pattern, size_t pattern_size,
                                      size_t offset, size_t size) {
  Location to = place_in(unwrap_buffer(call, buffer), offset, size);
  check_pattern(pattern, pattern_size, offset, size);
  return size == 0 ? nullptr : make<Fill>(std::move(to), Extent{size, 1, 1}, pattern, pattern_size);
}

cl_int CL_API_CALL clEnqueueReadBuffer(cl_command_queue queue, cl_mem handle, cl_bool blocking, size_t offset,
                                       size_t size, void* ptr, cl_uint num_events, const cl_event* wait_list,
                                       cl_event* event) {
  return api_enqueue(__func__, {queue, num_events, wait_list, event}, [&](Enqueue& enqueue) {
    Memory& buffer = unwrap_buffer(enqueue.call, handle);
    require(ptr, CL_INVALID_VALUE, "ptr is NULL");
    Location from = place_in(buffer, offset, size);
    check_host_access(buffer, true, false);
    enqueue.submit(CL_COMMAND_READ_BUFFER, linear_copy(std::move(from), Location::at(ptr), size), blocking);
  });
}

cl_int CL_API_CALL clEnqueueWriteBuffer(cl_command_queue queue, cl_mem handle, cl_bool blocking, size_t offset,
                                        size_t size, const void* ptr, cl_uint num_events, const cl_event* wait_list,
                                        cl_event* event) {
  return api_enqueue(__func__, {queue, num_events, wait_list, event}, [&](Enqueue& enqueue) {
    Memory& buffer = unwrap_buffer(enqueue.call, handle);
    require(ptr, CL_INVALID_VALUE, "ptr is NULL");
    Location to = place_in(buffer, offset, size);
    check_host_access(buffer, false, true);
    enqueue.submit(CL_COMMAND_WRITE_BUFFER, linear_copy(Location::at(ptr), std::move(to), size), blocking);
  });
}

cl_int CL_API_CALL clEnqueueReadBufferRect(cl_command_queue queue, cl_mem handle, cl_bool blocking,
                                           const size_t* buffer_origin, const size_t* host_origin, const size_t* size,
                                           size_t buffer_row_pitch, size_t buffer_slice_pitch, size_t host_row_pitch,
                                           size_t host_slice_pitch, void* ptr, cl_uint num_events,
                                           const cl_event* wait_list, cl_event* event) {
  return api_enqueue(__func__, {queue, num_events, wait_list, event}, [&](Enqueue& enqueue) {
    Memory& buffer = unwrap_buffer(enqueue.call, handle);
    const Extent region = checked_region(size);
    Location from = place_rect(&buffer, nullptr, {buffer_origin, buffer_row_pitch, buffer_slice_pitch}, region);
    Location to = place_rect(nullptr, ptr, {host_origin, host_row_pitch, host_slice_pitch}, region);
    check_host_access(buffer, true, false);
    enqueue.submit(CL_COMMAND_READ_BUFFER_RECT, make<Copy>(std::move(from), std::move(to), region), blocking);
  });
}

cl_int CL_API_CALL clEnqueueWriteBufferRect(cl_command_queue queue, cl_mem handle, cl_bool blocking,
                                            const size_t* buffer_origin, const size_t* host_origin, const size_t* size,
                                            size_t buffer_row_pitch, size_t buffer_slice_pitch, size_t host_row_pitch,
                                            size_t host_slice_pitch, const void* ptr, cl_uint num_events,
                                            const cl_event* wait_list, cl_event* event) {
  return api_enqueue(__func__, {queue, num_events, wait_list, event}, [&](Enqueue& enqueue) {
    Memory& buffer = unwrap_buffer(enqueue.call, handle);
    const Extent region = checked_region(size);
    Location to = place_rect(&buffer, nullptr, {buffer_origin, buffer_row_pitch, buffer_slice_pitch}, region);
    Location from = place_rect(nullptr, ptr, {host_origin, host_row_pitch, host_slice_pitch}, region);
    check_host_access(buffer, false, true);
    enqueue.submit(CL_COMMAND_WRITE_BUFFER_RECT, make<Copy>(std::move(from), std::move(to), region), blocking);
  });
}

cl_int CL_API_CALL clEnqueueCopyBuffer(cl_command_queue queue, cl_mem source, cl_mem target, size_t source_offset,
                                       size_t target_offset, size_t size, cl_uint num_events, const cl_event* wait_list,
                                       cl_event* event) {
  return api_enqueue(__func__, {queue, num_events, wait_list, event}, [&](Enqueue& enqueue) {
    enqueue.submit(CL_COMMAND_COPY_BUFFER,
                   copy_buffer(enqueue.call, source, target, source_offset, target_offset, size));
  });
}

cl_int CL_API_CALL clEnqueueCopyBufferRect(cl_command_queue queue, cl_mem source, cl_mem target,
                                           const size_t* source_origin, const size_t* target_origin,
                                           const size_t* region, size_t source_row_pitch, size_t source_slice_pitch,
                                           size_t target_row_pitch, size_t target_slice_pitch, cl_uint num_events,
                                           const cl_event* wait_list, cl_event* event) {
  return api_enqueue(__func__, {queue, num_events, wait_list, event}, [&](Enqueue& enqueue) {
    enqueue.submit(CL_COMMAND_COPY_BUFFER_RECT,
                   copy_buffer_rect(enqueue.call, source, target, {source_origin, source_row_pitch, source_slice_pitch},
                                    {target_origin, target_row_pitch, target_slice_pitch}, region));
  });
}

cl_int CL_API_CALL clEnqueueFillBuffer(cl_command_queue queue, cl_mem buffer, const void* pattern, size_t pattern_size,
                                       size_t offset, size_t size, cl_uint num_events, const cl_event* wait_list,
                                       cl_event* event) {
  return api_enqueue(__func__, {queue, num_events, wait_list, event}, [&](Enqueue& enqueue) {
    enqueue.submit(CL_COMMAND_FILL_BUFFER, fill_buffer(enqueue.call, buffer, pattern, pattern_size, offset, size));
  });
}

void* CL_API_CALL clEnqueueMapBuffer(cl_command_queue queue, cl_mem handle, cl_bool blocking, cl_map_flags flags,
                                     size_t offset, size_t size, cl_uint num_events, const cl_event* wait_list,
                                     cl_event* event, cl_int* errcode_ret) {
  return api_create(__func__, errcode_ret, [&](Call& call) {
    Enqueue enqueue(call, {queue, num_events, wait_list, event});
    Memory& buffer = unwrap_buffer(call, handle);
    require(size > 0, CL_INVALID_VALUE, "size is 0");
    place_in(buffer, offset, size);
    return map_range(enqueue, CL_COMMAND_MAP_BUFFER, buffer, offset, size, flags, blocking);
  });
}
