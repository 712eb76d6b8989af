#include "runtime/gl/formats.h"

#include <algorithm>

namespace heddle::gl {
namespace {

constexpr Enum kByte = 0x1400, kUnsignedByte = 0x1401, kShort = 0x1402, kUnsignedShort = 0x1403, kInt = 0x1404,
               kUnsignedInt = 0x1405, kFloat = 0x1406, kHalfFloat = 0x140B, kDepth24Stencil8 = 0x84FA,
               kDepth32Stencil8 = 0x8DAD;
constexpr Enum kRed = 0x1903, kRg = 0x8227, kRgba = 0x1908, kBgra = 0x80E1, kRedInteger = 0x8D94, kRgInteger = 0x8228,
               kRgbaInteger = 0x8D99, kDepth = 0x1902, kDepthStencil = 0x84F9;

constexpr Format kFormats[] = {
    {0x8229, {CL_R, CL_UNORM_INT8}, kRed, kUnsignedByte},                           // GL_R8
    {0x822A, {CL_R, CL_UNORM_INT16}, kRed, kUnsignedShort},                         // GL_R16
    {0x8F94, {CL_R, CL_SNORM_INT8}, kRed, kByte},                                   // GL_R8_SNORM
    {0x8F98, {CL_R, CL_SNORM_INT16}, kRed, kShort},                                 // GL_R16_SNORM
    {0x822D, {CL_R, CL_HALF_FLOAT}, kRed, kHalfFloat},                              // GL_R16F
    {0x822E, {CL_R, CL_FLOAT}, kRed, kFloat},                                       // GL_R32F
    {0x8231, {CL_R, CL_SIGNED_INT8}, kRedInteger, kByte},                           // GL_R8I
    {0x8233, {CL_R, CL_SIGNED_INT16}, kRedInteger, kShort},                         // GL_R16I
    {0x8235, {CL_R, CL_SIGNED_INT32}, kRedInteger, kInt},                           // GL_R32I
    {0x8232, {CL_R, CL_UNSIGNED_INT8}, kRedInteger, kUnsignedByte},                 // GL_R8UI
    {0x8234, {CL_R, CL_UNSIGNED_INT16}, kRedInteger, kUnsignedShort},               // GL_R16UI
    {0x8236, {CL_R, CL_UNSIGNED_INT32}, kRedInteger, kUnsignedInt},                 // GL_R32UI
    {0x822B, {CL_RG, CL_UNORM_INT8}, kRg, kUnsignedByte},                           // GL_RG8
    {0x822C, {CL_RG, CL_UNORM_INT16}, kRg, kUnsignedShort},                         // GL_RG16
    {0x8F95, {CL_RG, CL_SNORM_INT8}, kRg, kByte},                                   // GL_RG8_SNORM
    {0x8F99, {CL_RG, CL_SNORM_INT16}, kRg, kShort},                                 // GL_RG16_SNORM
    {0x822F, {CL_RG, CL_HALF_FLOAT}, kRg, kHalfFloat},                              // GL_RG16F
    {0x8230, {CL_RG, CL_FLOAT}, kRg, kFloat},                                       // GL_RG32F
    {0x8237, {CL_RG, CL_SIGNED_INT8}, kRgInteger, kByte},                           // GL_RG8I
    {0x8239, {CL_RG, CL_SIGNED_INT16}, kRgInteger, kShort},                         // GL_RG16I
    {0x823B, {CL_RG, CL_SIGNED_INT32}, kRgInteger, kInt},                           // GL_RG32I
    {0x8238, {CL_RG, CL_UNSIGNED_INT8}, kRgInteger, kUnsignedByte},                 // GL_RG8UI
    {0x823A, {CL_RG, CL_UNSIGNED_INT16}, kRgInteger, kUnsignedShort},               // GL_RG16UI
    {0x823C, {CL_RG, CL_UNSIGNED_INT32}, kRgInteger, kUnsignedInt},                 // GL_RG32UI
    {0x8058, {CL_RGBA, CL_UNORM_INT8}, kRgba, kUnsignedByte},                       // GL_RGBA8
    {0x805B, {CL_RGBA, CL_UNORM_INT16}, kRgba, kUnsignedShort},                     // GL_RGBA16
    {0x8F97, {CL_RGBA, CL_SNORM_INT8}, kRgba, kByte},                               // GL_RGBA8_SNORM
    {0x8F9B, {CL_RGBA, CL_SNORM_INT16}, kRgba, kShort},                             // GL_RGBA16_SNORM
    {0x881A, {CL_RGBA, CL_HALF_FLOAT}, kRgba, kHalfFloat},                          // GL_RGBA16F
    {0x8814, {CL_RGBA, CL_FLOAT}, kRgba, kFloat},                                   // GL_RGBA32F
    {0x8D8E, {CL_RGBA, CL_SIGNED_INT8}, kRgbaInteger, kByte},                       // GL_RGBA8I
    {0x8D88, {CL_RGBA, CL_SIGNED_INT16}, kRgbaInteger, kShort},                     // GL_RGBA16I
    {0x8D82, {CL_RGBA, CL_SIGNED_INT32}, kRgbaInteger, kInt},                       // GL_RGBA32I
    {0x8D7C, {CL_RGBA, CL_UNSIGNED_INT8}, kRgbaInteger, kUnsignedByte},             // GL_RGBA8UI
    {0x8D76, {CL_RGBA, CL_UNSIGNED_INT16}, kRgbaInteger, kUnsignedShort},           // GL_RGBA16UI
    {0x8D70, {CL_RGBA, CL_UNSIGNED_INT32}, kRgbaInteger, kUnsignedInt},             // GL_RGBA32UI
    {0x8C43, {CL_sRGBA, CL_UNORM_INT8}, kRgba, kUnsignedByte},                      // GL_SRGB8_ALPHA8
    {0x8C42, {CL_sRGBA, CL_UNORM_INT8}, kRgba, kUnsignedByte},                      // GL_SRGB_ALPHA
    {0x93A1, {CL_BGRA, CL_UNORM_INT8}, kBgra, kUnsignedByte},                       // GL_BGRA8_EXT
    {kBgra, {CL_BGRA, CL_UNORM_INT8}, kBgra, kUnsignedByte},                        // GL_BGRA_EXT
    {0x81A5, {CL_DEPTH, CL_UNORM_INT16}, kDepth, kUnsignedShort},                   // GL_DEPTH_COMPONENT16
    {0x8CAC, {CL_DEPTH, CL_FLOAT}, kDepth, kFloat},                                 // GL_DEPTH_COMPONENT32F
    {0x88F0, {CL_DEPTH_STENCIL, CL_UNORM_INT24}, kDepthStencil, kDepth24Stencil8},  // GL_DEPTH24_STENCIL8
    {0x8CAD, {CL_DEPTH_STENCIL, CL_FLOAT}, kDepthStencil, kDepth32Stencil8},        // GL_DEPTH32F_STENCIL8
};

struct ChannelType {
  Enum type;
  int bits;
  cl_channel_type name;
};

constexpr ChannelType kChannelTypes[] = {{kUnsignedNormalized, 8, CL_UNORM_INT8},
                                         {kUnsignedNormalized, 16, CL_UNORM_INT16},
                                         {kUnsignedNormalized, 24, CL_UNORM_INT24},
                                         {kSignedNormalized, 8, CL_SNORM_INT8},
                                         {kSignedNormalized, 16, CL_SNORM_INT16},
                                         {kInt, 8, CL_SIGNED_INT8},
                                         {kInt, 16, CL_SIGNED_INT16},
                                         {kInt, 32, CL_SIGNED_INT32},
                                         {kUnsignedInt, 8, CL_UNSIGNED_INT8},
                                         {kUnsignedInt, 16, CL_UNSIGNED_INT16},
                                         {kUnsignedInt, 32, CL_UNSIGNED_INT32},
                                         {kFloat, 16, CL_HALF_FLOAT},
                                         {kFloat, 32, CL_FLOAT}};

template <class Matches>
const Format* find_row(Matches matches) {
  const Format* row = std::ranges::find_if(kFormats, matches);
  return row == std::end(kFormats) ? nullptr : row;
}

}  // namespace

const Format* find_format(Enum internal) {
  return find_row([&](const Format& row) { return row.internal == internal; });
}

const Format* find_format(const Channels& channels) {
  const cl_channel_order depth = channels.has_stencil ? CL_DEPTH_STENCIL : CL_DEPTH;
  const cl_channel_order orders[] = {depth, CL_R, CL_RG, CL_RGB, CL_RGBA};
  for (const ChannelType& type : kChannelTypes)
    if (type.type == channels.type && type.bits == channels.bits)
      return find_row([&](const Format& row) {
        return row.image.image_channel_order == orders[channels.count] &&
               row.image.image_channel_data_type == type.name;
      });
  return nullptr;
}

bool is_unsized(Enum internal) {
  constexpr Enum kFourComponents = 4;  // As OpenGL 1.0 said GL_RGBA.
  constexpr Enum kUnsized[] = {kRed, kRg, kRgba, kFourComponents, kDepth, kDepthStencil};
  return std::ranges::count(kUnsized, internal) > 0;
}

}  // namespace heddle::gl
