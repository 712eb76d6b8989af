#include "devices/cuda/textures.h"

#include <algorithm>

#include "protocol/gpu_textures.h"
#include "runtime/base/error.h"

namespace heddle::cuda {
namespace {

// The limits of every card since Volta, for textures in ordinary memory.
constexpr uint64_t kAddressAlignment = 512, kPitchAlignment = 32;
constexpr uint64_t kMostRows = 65000, kLargestPitch = 1 << 20;
constexpr size_t kMostTables = 1024;

struct ChannelType {
  cl_channel_type type;
  int format;  ///< CUarray_format
  unsigned bytes;
  unsigned flags;
};

constexpr unsigned kIntegers = TextureSampling::kAsIntegers;
constexpr ChannelType kChannelTypes[] = {{CL_UNORM_INT8, 0x1, 1, 0},
                                         {CL_UNORM_INT16, 0x2, 2, 0},
                                         {CL_SNORM_INT8, 0x8, 1, 0},
                                         {CL_SNORM_INT16, 0x9, 2, 0},
                                         {CL_HALF_FLOAT, 0x10, 2, 0},
                                         {CL_FLOAT, 0x20, 4, 0},
                                         {CL_UNSIGNED_INT8, 0x1, 1, kIntegers},
                                         {CL_UNSIGNED_INT16, 0x2, 2, kIntegers},
                                         {CL_UNSIGNED_INT32, 0x3, 4, kIntegers},
                                         {CL_SIGNED_INT8, 0x8, 1, kIntegers},
                                         {CL_SIGNED_INT16, 0x9, 2, kIntegers},
                                         {CL_SIGNED_INT32, 0xA, 4, kIntegers}};

const ChannelType* channel_type_of(const ImageLayout& layout) {
  return std::ranges::find(kChannelTypes, layout.format.image_channel_data_type, &ChannelType::type);
}

}  // namespace

class TextureTable {
 public:
  TextureTable(Session& session, CardMemory& memory) : table(memory, sizeof objects_), session_(session) {}
  TextureTable(const TextureTable&) = delete;
  ~TextureTable() {
    session_.when_idle([objects = objects_] {
      for (const uint64_t object : objects)
        if (object != 0) driver().destroy_texture(object);
    });
  }

  void fill(CardMemory& memory, const ImageLayout& layout, uint64_t address) {
    const ChannelType& type = *channel_type_of(layout);
    const TextureMemory texels{.address = address,
                               .format = type.format,
                               .channels = layout.texel_size / type.bytes,
                               .width = layout.extent[0],
                               .height = layout.extent[1],
                               .pitch = layout.row_pitch};
    const Session::Scope scope(session_);
    for (uint32_t index = 0; index < objects_.size(); ++index) {
      const int mode = index & protocol::kTextureWithBorder ? TextureSampling::kToBorder : TextureSampling::kToEdge;
      const TextureSampling sampling{.addressing = {mode, mode, mode},
                                     .is_linear = (index & protocol::kTextureLinear) && type.flags != kIntegers,
                                     .flags = type.flags};
      Session::check(driver().create_texture(&objects_[index], &texels, &sampling, nullptr), "create a texture");
    }
    memory.upload(table.address(), reinterpret_cast<const char*>(objects_.data()), sizeof objects_);
  }

  const Allocation table;

 private:
  Session& session_;
  std::array<uint64_t, protocol::kTexturesPerImage> objects_{};
};

uint64_t address_of(const TextureTable& table) { return table.table.address(); }

bool can_be_texture(const Image& image) {
  const ImageLayout& layout = image.layout;
  const cl_channel_order order = layout.format.image_channel_order;
  return image.type() == CL_MEM_OBJECT_IMAGE2D && channel_type_of(layout) != std::end(kChannelTypes) &&
         order != CL_sRGBA && order != CL_sBGRA && !image.storage().is_only_on_host() && !image.storage().foreign() &&
         image.offset() % kAddressAlignment == 0 && layout.row_pitch % kPitchAlignment == 0 &&
         layout.row_pitch <= kLargestPitch && layout.extent[1] <= kMostRows;
}

std::shared_ptr<const TextureTable> Textures::table_for(const ImageLayout& layout, uint64_t address) {
  const std::array<uint64_t, 5> key = {address, layout.packed_format(), layout.extent[0], layout.extent[1],
                                       layout.row_pitch};
  const std::lock_guard lock(mutex_);
  if (const auto known = tables_.find(key); known != tables_.end()) return known->second;
  if (tables_.size() == kMostTables) tables_.clear();
  const auto table = std::make_shared<TextureTable>(session_, memory_);
  table->fill(memory_, layout, address);
  return tables_[key] = table;
}

}  // namespace heddle::cuda
