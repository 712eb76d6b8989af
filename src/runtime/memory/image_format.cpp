#include "runtime/memory/image_format.h"

#include <CL/cl_half.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <string_view>

namespace heddle {
namespace {

enum class Encoding : uint8_t { Unorm, Snorm, Unsigned, Signed, Float };

struct ChannelType {
  cl_channel_type name;
  uint32_t bytes;
  Encoding encoding;
};

constexpr ChannelType kTypes[] = {
    {CL_UNORM_INT8, 1, Encoding::Unorm},        {CL_UNORM_INT16, 2, Encoding::Unorm},
    {CL_SNORM_INT8, 1, Encoding::Snorm},        {CL_SNORM_INT16, 2, Encoding::Snorm},
    {CL_SIGNED_INT8, 1, Encoding::Signed},      {CL_SIGNED_INT16, 2, Encoding::Signed},
    {CL_SIGNED_INT32, 4, Encoding::Signed},     {CL_UNSIGNED_INT8, 1, Encoding::Unsigned},
    {CL_UNSIGNED_INT16, 2, Encoding::Unsigned}, {CL_UNSIGNED_INT32, 4, Encoding::Unsigned},
    {CL_HALF_FLOAT, 2, Encoding::Float},        {CL_FLOAT, 4, Encoding::Float}};

/// The channel types that an order takes (API spec, "Image Format Descriptor").
enum class Takes : uint8_t { All, Bytes, Fractions, Depths, Srgb };

struct ChannelOrder {
  cl_channel_order name;
  std::string_view channels;  ///< Which of red, green, blue and alpha each holds, in memory order.
  Takes takes;
  bool supported;
};

constexpr ChannelOrder kOrders[] = {{CL_R, "0", Takes::All, true},
                                    {CL_A, "3", Takes::All, true},
                                    {CL_RG, "01", Takes::All, true},
                                    {CL_RGBA, "0123", Takes::All, true},
                                    {CL_BGRA, "2103", Takes::Bytes, true},
                                    {CL_ARGB, "3012", Takes::Bytes, true},
                                    {CL_ABGR, "3210", Takes::Bytes, true},
                                    {CL_INTENSITY, "0", Takes::Fractions, true},
                                    {CL_LUMINANCE, "0", Takes::Fractions, true},
                                    {CL_DEPTH, "0", Takes::Depths, true},
                                    {CL_sRGBA, "0123", Takes::Srgb, true},
                                    {CL_sBGRA, "2103", Takes::Srgb, true},
                                    {CL_RA, "03", Takes::All, true},
                                    {CL_Rx, "0", Takes::All, false},
                                    {CL_RGx, "01", Takes::All, false},
                                    {CL_sRGB, "012", Takes::Srgb, false},
                                    {CL_sRGBx, "0123", Takes::Srgb, false}};

bool takes(const ChannelOrder& order, const ChannelType& type) {
  switch (order.takes) {
  case Takes::All: return true;
  case Takes::Bytes: return type.bytes == 1;
  case Takes::Fractions: return type.encoding != Encoding::Signed && type.encoding != Encoding::Unsigned;
  case Takes::Depths: return type.name == CL_UNORM_INT16 || type.name == CL_FLOAT;
  case Takes::Srgb: return type.name == CL_UNORM_INT8;
  }
  return false;
}

template <class Row, size_t N>
const Row* find_row(const Row (&table)[N], cl_uint name) {
  const Row* row = std::ranges::find(table, name, &Row::name);
  return row == std::end(table) ? nullptr : row;
}

/// A format whose channels share one word.
struct PackedType {
  cl_channel_type name;
  cl_channel_order order;
  uint32_t bytes;
  std::array<uint8_t, 4> bits;  ///< Of red, green, blue and alpha, from the high end.
};

constexpr PackedType kPackedTypes[] = {{CL_UNORM_SHORT_565, CL_RGB, 2, {5, 6, 5, 0}},
                                       {CL_UNORM_SHORT_555, CL_RGB, 2, {5, 5, 5, 0}},
                                       {CL_UNORM_INT_101010, CL_RGB, 4, {10, 10, 10, 0}},
                                       {CL_UNORM_INT_101010_2, CL_RGBA, 4, {10, 10, 10, 2}}};

/// To nearest even, whatever the host's rounding mode.
int64_t normalise(float value, double least, int64_t most) {
  if (std::isnan(value)) return 0;
  const double scaled = std::clamp<double>(value, least, 1) * static_cast<double>(most);
  return static_cast<int64_t>(scaled - std::remainder(scaled, 1.0));
}

int64_t encode(const ChannelType& type, const char* component, bool srgb) {
  float real = 0;
  int32_t integer = 0;
  std::memcpy(&real, component, sizeof real);
  std::memcpy(&integer, component, sizeof integer);
  if (srgb) real = real < 0.0031308F ? 12.92F * real : 1.055F * std::pow(real, 1 / 2.4F) - 0.055F;
  const int64_t most = (int64_t{1} << 8 * type.bytes) - 1;
  switch (type.encoding) {
  case Encoding::Unorm: return normalise(real, 0, most);
  case Encoding::Snorm: return normalise(real, -1, most / 2);
  case Encoding::Unsigned: return std::min<int64_t>(static_cast<uint32_t>(integer), most);
  case Encoding::Signed: return std::clamp<int64_t>(integer, -most / 2 - 1, most / 2);
  case Encoding::Float: return type.bytes == 2 ? cl_half_from_float(real, CL_HALF_RTE) : integer;
  }
  return 0;
}

uint32_t encode(const PackedType& type, const void* colour) {
  float components[4];
  std::memcpy(components, colour, sizeof components);
  uint32_t word = 0;
  for (size_t i = 0; i < 4; ++i) word = word << type.bits[i] | normalise(components[i], 0, (1 << type.bits[i]) - 1);
  return word;
}

}  // namespace

uint32_t texel_size(cl_image_format format) {
  if (format.image_channel_order == CL_DEPTH_STENCIL)
    return format.image_channel_data_type == CL_FLOAT ? 8 : format.image_channel_data_type == CL_UNORM_INT24 ? 4 : 0;
  if (const PackedType* packed = find_row(kPackedTypes, format.image_channel_data_type)) {
    const cl_channel_order order = format.image_channel_order == CL_RGBx ? CL_RGB : format.image_channel_order;
    return order == packed->order ? packed->bytes : 0;
  }
  const ChannelOrder* order = find_row(kOrders, format.image_channel_order);
  const ChannelType* type = find_row(kTypes, format.image_channel_data_type);
  return order && type && takes(*order, *type) ? order->channels.size() * type->bytes : 0;
}

bool is_supported(cl_image_format format, cl_mem_object_type type) {
  if (const PackedType* packed = find_row(kPackedTypes, format.image_channel_data_type))
    return format.image_channel_order == packed->order;
  const ChannelOrder* order = find_row(kOrders, format.image_channel_order);
  if (!order || !order->supported || texel_size(format) == 0) return false;
  return order->takes != Takes::Depths || type == CL_MEM_OBJECT_IMAGE2D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
}

std::vector<cl_image_format> supported_formats(cl_mem_object_type type) {
  std::vector<cl_image_format> formats;
  for (const ChannelOrder& order : kOrders)
    for (const ChannelType& channel : kTypes)
      if (is_supported({order.name, channel.name}, type)) formats.push_back({order.name, channel.name});
  for (const PackedType& packed : kPackedTypes) formats.push_back({packed.order, packed.name});
  return formats;
}

std::array<char, 16> pack_texel(cl_image_format format, const void* colour) {
  std::array<char, 16> texel{};
  if (const PackedType* packed = find_row(kPackedTypes, format.image_channel_data_type)) {
    const uint32_t word = encode(*packed, colour);
    std::memcpy(texel.data(), &word, packed->bytes);
    return texel;
  }
  const ChannelOrder& order = *find_row(kOrders, format.image_channel_order);
  const ChannelType& type = *find_row(kTypes, format.image_channel_data_type);
  for (size_t i = 0; i < order.channels.size(); ++i) {
    const size_t component = order.channels[i] - '0';
    const int64_t bits =
        encode(type, static_cast<const char*>(colour) + 4 * component, order.takes == Takes::Srgb && component < 3);
    std::memcpy(&texel[i * type.bytes], &bits, type.bytes);
  }
  return texel;
}

}  // namespace heddle
