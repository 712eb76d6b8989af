#include "api/image_shape.h"
#include "api/memory.h"
#include "api/operations.h"
#include "runtime/commands/transfer.h"
#include "runtime/memory/image_format.h"

using namespace heddle;
using namespace heddle::api;

namespace {

/// A checked part of an image. Its axes are the API's, where the layers of a 1D array are rows.
struct Box {
  Location location;
  Extent bytes;
};

/// API spec, "Restrictions on Depth/Stencil Images".
void check_has_no_stencil(const Image& image) {
  require(image.layout.format.image_channel_order != CL_DEPTH_STENCIL, CL_INVALID_OPERATION,
          "only kernels can use a depth and stencil image");
}

Box box_in(Image& image, const size_t* origin, const size_t* region) {
  require(origin && region, CL_INVALID_VALUE, "origin or region is NULL");
  const ImageLayout& layout = image.layout;
  check_has_no_stencil(image);
  const bool layers_are_rows = image.type() == CL_MEM_OBJECT_IMAGE1D_ARRAY;
  const Extent extent = layers_are_rows ? Extent{layout.extent[0], layout.extent[2], 1} : layout.extent;
  for (size_t axis = 0; axis < 3; ++axis)
    require(region[axis] > 0 && add_sizes(origin[axis], region[axis]) <= extent[axis], CL_INVALID_VALUE,
            "origin[{}] is {} and region[{}] is {}, but the image's extent there is {}", axis, origin[axis], axis,
            region[axis], extent[axis]);
  const uint64_t row_pitch = layers_are_rows ? layout.slice_pitch : layout.row_pitch;
  const uint64_t offset = origin[0] * layout.texel_size + origin[1] * row_pitch + origin[2] * layout.slice_pitch;
  return {{&image, offset, row_pitch, layout.slice_pitch}, {region[0] * layout.texel_size, region[1], region[2]}};
}

Location on_host(const Image& image, const Extent& bytes, const void* ptr, uint64_t row_pitch, uint64_t slice_pitch) {
  require(ptr, CL_INVALID_VALUE, "ptr is NULL");
  if (row_pitch == 0) row_pitch = bytes[0];
  require(row_pitch >= bytes[0], CL_INVALID_VALUE, "row pitch {} is less than a row of {} bytes", row_pitch, bytes[0]);
  const bool layers_are_rows = image.type() == CL_MEM_OBJECT_IMAGE1D_ARRAY;
  const uint64_t plane = layers_are_rows ? row_pitch : multiply_sizes(row_pitch, bytes[1]);
  require(slice_pitch == 0 || has_slices(image.type()), CL_INVALID_VALUE,
          "a slice pitch is given for an image without slices");
  if (slice_pitch == 0) slice_pitch = plane;
  require(slice_pitch >= plane, CL_INVALID_VALUE, "slice pitch {} is less than a slice of {} bytes", slice_pitch,
          plane);
  require(multiply_sizes(slice_pitch, bytes[layers_are_rows ? 1 : 2]) <= PTRDIFF_MAX, CL_INVALID_VALUE,
          "the pitches are too large");
  return {nullptr, reinterpret_cast<uint64_t>(ptr), layers_are_rows ? slice_pitch : row_pitch, slice_pitch};
}

Location in_buffer(Memory& buffer, const Image& image, size_t offset, const Extent& bytes) {
  require(image.type() != CL_MEM_OBJECT_IMAGE1D_BUFFER || image.parent() != &buffer, CL_INVALID_MEM_OBJECT,
          "the image was made from this buffer");
  const uint64_t size = bytes[0] * bytes[1] * bytes[2];
  require(add_sizes(offset, size) <= buffer.size(), CL_INVALID_VALUE,
          "{} bytes at offset {} are outside the buffer, which has {}", size, offset, buffer.size());
  return {&buffer, offset, bytes[0], bytes[0] * bytes[1]};
}

}  // namespace

Ref<const Operation> api::copy_image(Call& call, cl_mem source, cl_mem target, const size_t* source_origin,
                                     const size_t* target_origin, const size_t* region) {
  Image& source_image = unwrap_image(call, source);
  Image& target_image = unwrap_image(call, target);
  for (const Image* image : {&source_image, &target_image}) check_has_no_stencil(*image);
  require(source_image.layout.packed_format() == target_image.layout.packed_format(), CL_IMAGE_FORMAT_MISMATCH,
          "the two images have different formats");
  const Box from = box_in(source_image, source_origin, region);
  const Box to = box_in(target_image, target_origin, region);
  bool overlap = source == target;
  for (size_t axis = 0; axis < 3; ++axis)
    overlap &= source_origin[axis] < target_origin[axis] + region[axis] &&
               target_origin[axis] < source_origin[axis] + region[axis];
  require(!overlap, CL_MEM_COPY_OVERLAP, "the source and the destination overlap");
  return make<Copy>(from.location, to.location, from.bytes);
}

Ref<const Operation> api::copy_image_to_buffer(Call& call, cl_mem image_handle, cl_mem buffer_handle,
                                               const size_t* origin, const size_t* region, size_t offset) {
  Image& image = unwrap_image(call, image_handle);
  Memory& buffer = unwrap_buffer(call, buffer_handle);
  const Box from = box_in(image, origin, region);
  return make<Copy>(from.location, in_buffer(buffer, image, offset, from.bytes), from.bytes);
}

Ref<const Operation> api::copy_buffer_to_image(Call& call, cl_mem buffer_handle, cl_mem image_handle, size_t offset,
                                               const size_t* origin, const size_t* region) {
  Memory& buffer = unwrap_buffer(call, buffer_handle);
  Image& image = unwrap_image(call, image_handle);
  const Box to = box_in(image, origin, region);
  return make<Copy>(in_buffer(buffer, image, offset, to.bytes), to.location, to.bytes);
}

Ref<const Operation> api::fill_image(Call& call, cl_mem handle, const void* colour, const size_t* origin,
                                     const size_t* region) {
  Image& image = unwrap_image(call, handle);
  require(colour, CL_INVALID_VALUE, "fill_color is NULL");
  const Box to = box_in(image, origin, region);
  return make<Fill>(to.location, to.bytes, pack_texel(image.layout.format, colour).data(), image.layout.texel_size);
}

cl_int CL_API_CALL clEnqueueReadImage(cl_command_queue queue, cl_mem handle, cl_bool blocking, const size_t* origin,
                                      const size_t* region, size_t row_pitch, size_t slice_pitch, void* ptr,
                                      cl_uint num_events, const cl_event* wait_list, cl_event* event) {
  return api_enqueue(__func__, {queue, num_events, wait_list, event}, [&](Enqueue& enqueue) {
    Image& image = unwrap_image(enqueue.call, handle);
    const Box from = box_in(image, origin, region);
    const Location to = on_host(image, from.bytes, ptr, row_pitch, slice_pitch);
    check_host_access(image, true, false);
    enqueue.submit(CL_COMMAND_READ_IMAGE, make<Copy>(from.location, to, from.bytes), blocking);
  });
}

cl_int CL_API_CALL clEnqueueWriteImage(cl_command_queue queue, cl_mem handle, cl_bool blocking, const size_t* origin,
                                       const size_t* region, size_t row_pitch, size_t slice_pitch, const void* ptr,
                                       cl_uint num_events, const cl_event* wait_list, cl_event* event) {
  return api_enqueue(__func__, {queue, num_events, wait_list, event}, [&](Enqueue& enqueue) {
    Image& image = unwrap_image(enqueue.call, handle);
    const Box to = box_in(image, origin, region);
    const Location from = on_host(image, to.bytes, ptr, row_pitch, slice_pitch);
    check_host_access(image, false, true);
    enqueue.submit(CL_COMMAND_WRITE_IMAGE, make<Copy>(from, to.location, to.bytes), blocking);
  });
}

cl_int CL_API_CALL clEnqueueCopyImage(cl_command_queue queue, cl_mem source, cl_mem target, const size_t* source_origin,
                                      const size_t* target_origin, const size_t* region, cl_uint num_events,
                                      const cl_event* wait_list, cl_event* event) {
  return api_enqueue(__func__, {queue, num_events, wait_list, event}, [&](Enqueue& enqueue) {
    enqueue.submit(CL_COMMAND_COPY_IMAGE,
                   copy_image(enqueue.call, source, target, source_origin, target_origin, region));
  });
}

cl_int CL_API_CALL clEnqueueCopyImageToBuffer(cl_command_queue queue, cl_mem image, cl_mem buffer, const size_t* origin,
                                              const size_t* region, size_t offset, cl_uint num_events,
                                              const cl_event* wait_list, cl_event* event) {
  return api_enqueue(__func__, {queue, num_events, wait_list, event}, [&](Enqueue& enqueue) {
    enqueue.submit(CL_COMMAND_COPY_IMAGE_TO_BUFFER,
                   copy_image_to_buffer(enqueue.call, image, buffer, origin, region, offset));
  });
}

cl_int CL_API_CALL clEnqueueCopyBufferToImage(cl_command_queue queue, cl_mem buffer, cl_mem image, size_t offset,
                                              const size_t* origin, const size_t* region, cl_uint num_events,
                                              const cl_event* wait_list, cl_event* event) {
  return api_enqueue(__func__, {queue, num_events, wait_list, event}, [&](Enqueue& enqueue) {
    enqueue.submit(CL_COMMAND_COPY_BUFFER_TO_IMAGE,
                   copy_buffer_to_image(enqueue.call, buffer, image, offset, origin, region));
  });
}

cl_int CL_API_CALL clEnqueueFillImage(cl_command_queue queue, cl_mem image, const void* colour, const size_t* origin,
                                      const size_t* region, cl_uint num_events, const cl_event* wait_list,
                                      cl_event* event) {
  return api_enqueue(__func__, {queue, num_events, wait_list, event}, [&](Enqueue& enqueue) {
    enqueue.submit(CL_COMMAND_FILL_IMAGE, fill_image(enqueue.call, image, colour, origin, region));
  });
}

void* CL_API_CALL clEnqueueMapImage(cl_command_queue queue, cl_mem handle, cl_bool blocking, cl_map_flags flags,
                                    const size_t* origin, const size_t* region, size_t* row_pitch, size_t* slice_pitch,
                                    cl_uint num_events, const cl_event* wait_list, cl_event* event,
                                    cl_int* errcode_ret) {
  return api_create(__func__, errcode_ret, [&](Call& call) {
    Enqueue enqueue(call, {queue, num_events, wait_list, event});
    Image& image = unwrap_image(call, handle);
    const Box box = box_in(image, origin, region);
    require(row_pitch, CL_INVALID_VALUE, "image_row_pitch is NULL");
    require(slice_pitch || !has_slices(image.type()), CL_INVALID_VALUE, "image_slice_pitch is NULL");
    *row_pitch = image.layout.row_pitch;
    if (slice_pitch) *slice_pitch = has_slices(image.type()) ? image.layout.slice_pitch : 0;
    return map_range(enqueue, CL_COMMAND_MAP_IMAGE, image, box.location.offset, box.location.span(box.bytes), flags,
                     blocking);
  });
}
