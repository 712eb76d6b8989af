#pragma once
#include "protocol/launch_abi.h"
#include "runtime/memory/memory.h"

namespace heddle {

/// An image's geometry, in the form of protocol::ImageDescriptor: an array's layer is z, also for a 1D array.
struct ImageLayout {
  cl_image_format format{};
  uint32_t texel_size = 0;
  Extent extent{1, 1, 1};
  uint64_t row_pitch = 0;
  uint64_t slice_pitch = 0;

  uint64_t bytes() const { return slice_pitch * extent[2]; }
  uint32_t packed_format() const { return format.image_channel_order << 16 | format.image_channel_data_type; }
};

class Image final : public Memory {
 public:
  Image(Context& context, cl_mem_object_type type, cl_mem_flags flags, const ImageLayout& layout, void* host)
      : Memory(context, type, flags, layout.bytes(), host), layout(layout) {}
  Image(Context& context, cl_mem_object_type type, cl_mem_flags flags, const ImageLayout& layout,
        const Ref<Storage>& storage)
      : Memory(context, type, flags, storage), layout(layout) {}
  Image(Memory& parent, cl_mem_object_type type, cl_mem_flags flags, const ImageLayout& layout)
      : Memory(parent, type, flags, 0, layout.bytes()), layout(layout) {}

  protocol::ImageDescriptor descriptor(uint64_t address) const {
    const auto extent = [&](size_t axis) { return static_cast<uint32_t>(layout.extent[axis]); };
    return {address, layout.row_pitch, layout.slice_pitch, extent(0), extent(1), extent(2), layout.packed_format()};
  }

  const ImageLayout layout;
};

class Sampler final : public Object {
 public:
  using ApiHandle = cl_sampler;
  static constexpr Kind kKind = Kind::Sampler;

  Sampler(Context& context, bool normalized, cl_addressing_mode addressing, cl_filter_mode filter)
      : Object(kKind), normalized(normalized), addressing(addressing), filter(filter), context_(&context) {}

  Context& context() const { return *context_; }
  /// As a kernel receives it.
  uint32_t bits() const {
    return (normalized ? protocol::kSamplerNormalized : 0) | (addressing - CL_ADDRESS_NONE) * 2 |
           (filter == CL_FILTER_LINEAR ? protocol::kSamplerLinear : protocol::kSamplerNearest);
  }

  const bool normalized;
  const cl_addressing_mode addressing;
  const cl_filter_mode filter;
  /// As given at creation, with the closing zero.
  std::vector<cl_sampler_properties> properties;

 private:
  const Ref<Context> context_;
};

}  // namespace heddle
