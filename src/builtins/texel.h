#pragma once
#include "builtins/math/polynomials.h"

/// Converts between colours and the bits of a texel (OpenCL C spec, "Conversion Rules"). Everything about a format
/// comes from two tables, so that a constant format folds to a few shifts.
namespace heddle::builtins {

using Float4 = Vector<float, 4>;
using Int4 = Vector<int32_t, 4>;
using Uint4 = Vector<uint32_t, 4>;

enum class Encoding : uint8_t { Unorm, Snorm, Unsigned, Signed, Half, Float };

constexpr uint32_t pack_bytes(uint32_t a, uint32_t b, uint32_t c, uint32_t d) { return a | b << 8 | c << 16 | d << 24; }

struct DataType {
  uint32_t offsets;  ///< In bits; a byte for each stored channel.
  uint32_t widths;
  Encoding encoding;
  uint8_t log_bytes;  ///< Of a channel or, if it is packed, of the texel.
  bool packed;
};

constexpr DataType plain(Encoding encoding, uint8_t log_bytes) {
  const uint32_t width = 8U << log_bytes;
  return {pack_bytes(0, 1, 2, 3) * width, pack_bytes(1, 1, 1, 1) * width, encoding, log_bytes, false};
}

constexpr uint32_t kFirstDataType = 0x10D0;
constexpr DataType CONSTANT kDataTypes[] = {
    plain(Encoding::Snorm, 0),
    plain(Encoding::Snorm, 1),
    plain(Encoding::Unorm, 0),
    plain(Encoding::Unorm, 1),
    {pack_bytes(11, 5, 0, 16), pack_bytes(5, 6, 5, 1), Encoding::Unorm, 1, true},      // CL_UNORM_SHORT_565
    {pack_bytes(10, 5, 0, 15), pack_bytes(5, 5, 5, 1), Encoding::Unorm, 1, true},      // CL_UNORM_SHORT_555
    {pack_bytes(20, 10, 0, 30), pack_bytes(10, 10, 10, 2), Encoding::Unorm, 2, true},  // CL_UNORM_INT_101010
    plain(Encoding::Signed, 0),
    plain(Encoding::Signed, 1),
    plain(Encoding::Signed, 2),
    plain(Encoding::Unsigned, 0),
    plain(Encoding::Unsigned, 1),
    plain(Encoding::Unsigned, 2),
    plain(Encoding::Half, 1),
    plain(Encoding::Float, 2),
    {pack_bytes(8, 0, 0, 0), pack_bytes(24, 1, 1, 1), Encoding::Unorm, 2, true},      // CL_UNORM_INT24, as GL has it
    {pack_bytes(22, 12, 2, 0), pack_bytes(10, 10, 10, 2), Encoding::Unorm, 2, true},  // CL_UNORM_INT_101010_2
};

/// Selectors beyond the four lanes.
constexpr uint32_t kZero = 4;
constexpr uint32_t kOne = 5;

struct ChannelOrder {
  uint32_t to_color;    ///< For red, green, blue and alpha, the stored channel.
  uint32_t to_channel;  ///< For each stored channel, the colour's component.
  uint8_t log_channels;
  bool srgb;
};

constexpr ChannelOrder red() {
  return {pack_bytes(0, kZero, kZero, kOne), pack_bytes(0, kZero, kZero, kZero), 0, false};
}
constexpr ChannelOrder red_green() { return {pack_bytes(0, 1, kZero, kOne), pack_bytes(0, 1, kZero, kZero), 1, false}; }
constexpr ChannelOrder rgb() { return {pack_bytes(0, 1, 2, kOne), pack_bytes(0, 1, 2, kZero), 2, false}; }

constexpr uint32_t kFirstChannelOrder = 0x10B0;
constexpr ChannelOrder CONSTANT kChannelOrders[] = {
    red(),                                                                               // CL_R
    {pack_bytes(kZero, kZero, kZero, 0), pack_bytes(3, kZero, kZero, kZero), 0, false},  // CL_A
    red_green(),                                                                         // CL_RG
    {pack_bytes(0, kZero, kZero, 1), pack_bytes(0, 3, kZero, kZero), 1, false},          // CL_RA
    rgb(),                                                                               // CL_RGB, only packed
    {pack_bytes(0, 1, 2, 3), pack_bytes(0, 1, 2, 3), 2, false},                          // CL_RGBA
    {pack_bytes(2, 1, 0, 3), pack_bytes(2, 1, 0, 3), 2, false},                          // CL_BGRA
    {pack_bytes(1, 2, 3, 0), pack_bytes(3, 0, 1, 2), 2, false},                          // CL_ARGB
    {pack_bytes(0, 0, 0, 0), red().to_channel, 0, false},                                // CL_INTENSITY
    {pack_bytes(0, 0, 0, kOne), red().to_channel, 0, false},                             // CL_LUMINANCE
    {},                                                                                  // CL_Rx
    {},                                                                                  // CL_RGx
    {},                                                                                  // CL_RGBx
    red(),                                                                               // CL_DEPTH
    {red().to_color, red().to_channel, 1, false},                                        // CL_DEPTH_STENCIL
    {},                                                                                  // CL_sRGB
    {},                                                                                  // CL_sRGBx
    {pack_bytes(0, 1, 2, 3), pack_bytes(0, 1, 2, 3), 2, true},                           // CL_sRGBA
    {pack_bytes(2, 1, 0, 3), pack_bytes(2, 1, 0, 3), 2, true},                           // CL_sBGRA
    {pack_bytes(3, 2, 1, 0), pack_bytes(3, 2, 1, 0), 2, false},                          // CL_ABGR
};

inline const DataType CONSTANT& data_type(uint32_t format) { return kDataTypes[(format & 0xffff) - kFirstDataType]; }

inline const ChannelOrder CONSTANT& channel_order(uint32_t format) {
  return kChannelOrders[(format >> 16) - kFirstChannelOrder];
}

inline uint32_t log_texel_bytes(uint32_t format) {
  return data_type(format).log_bytes +
         select<uint32_t>(data_type(format).packed, 0, channel_order(format).log_channels);
}

inline Uint4 unpack_bytes(uint32_t word) { return Uint4(word) >> Uint4{0, 8, 16, 24} & 0xff; }
inline Uint4 largest_unsigned(uint32_t format) { return Uint4(~0U) >> (32 - unpack_bytes(data_type(format).widths)); }

/// The integer that stands for 1.0 in a normalised format.
inline Float4 unit(uint32_t format) {
  const uint32_t sign_bits = data_type(format).encoding == Encoding::Snorm ? 1 : 0;
  return __builtin_convertvector(bit_cast<Int4>(largest_unsigned(format) >> sign_bits), Float4);
}

inline bool is_normalized(uint32_t format) { return data_type(format).encoding <= Encoding::Snorm; }

STAGE static uint32_t pick(Uint4 from, uint32_t selector, uint32_t one) {
  switch (selector) {
  case 0: return from.x;
  case 1: return from.y;
  case 2: return from.z;
  case 3: return from.w;
  case kOne: return one;
  default: return 0;
  }
}

inline Uint4 permute(Uint4 from, uint32_t selectors, uint32_t one) {
  return {pick(from, selectors & 0xff, one), pick(from, selectors >> 8 & 0xff, one),
          pick(from, selectors >> 16 & 0xff, one), pick(from, selectors >> 24, one)};
}

inline Float4 permute(Float4 from, uint32_t selectors) {
  return bit_cast<Float4>(permute(bit_cast<Uint4>(from), selectors, bits(1.0F)));
}

/// The stored channels of a texel's words, each extended to 32 bits.
STAGE static Uint4 extract_channels(uint32_t format, Uint4 words) {
  const DataType CONSTANT& type = data_type(format);
  if (type.widths == pack_bytes(32, 32, 32, 32)) return words;
  const Uint4 holders = select<Uint4>(type.widths == pack_bytes(16, 16, 16, 16), words.xxyy, words.xxxx);
  const Uint4 offsets = unpack_bytes(type.offsets) & 31;
  if ((type.encoding != Encoding::Snorm) & (type.encoding != Encoding::Signed))
    return holders >> offsets & largest_unsigned(format);
  const Uint4 spare = 32 - unpack_bytes(type.widths);
  return bit_cast<Uint4>(bit_cast<Int4>(holders << (spare - offsets)) >> bit_cast<Int4>(spare));
}

STAGE static Uint4 insert_channels(uint32_t format, Uint4 channels) {
  const DataType CONSTANT& type = data_type(format);
  if (type.widths == pack_bytes(32, 32, 32, 32)) return channels;
  const Uint4 placed = (channels & largest_unsigned(format)) << (unpack_bytes(type.offsets) & 31);
  if (type.widths == pack_bytes(16, 16, 16, 16)) return {placed.x | placed.y, placed.z | placed.w, 0, 0};
  return {placed.x | placed.y | placed.z | placed.w, 0, 0, 0};
}

/// Both sides run from 0 to 255. The curve is t^2.4, as t^2 times a function of the fourth root of t.
STAGE static float srgb_to_linear(float c) {
  const float t = mad(c - 255, 1 / (255 * 1.055F), 1.0F);
  const float curved = 255 * t * t * mad(sqrt(sqrt(t)) - 1, srgb_decode_polynomial(sqrt(sqrt(t))), 1.0F);
  return select(c <= 0.04045F * 255, c * (1 / 12.92F), curved);
}

/// Both sides run from 0 to 1.
STAGE static float linear_to_srgb(float c) {
  c = clamp(c, 0.0F, 1.0F);
  return select(c < 0.0031308F, c * 12.92F, mad(srgb_encode_polynomial(sqrt(sqrt(c))), 1.055F, -0.055F));
}

/// The stored channels, in multiples of unit() if the format is normalised: a filter scales only its result.
STAGE static Float4 decode_unscaled(uint32_t format, Uint4 words) {
  const Uint4 channels = extract_channels(format, words);
  const Encoding encoding = data_type(format).encoding;
  if (encoding == Encoding::Float) return bit_cast<Float4>(channels);
  if (encoding == Encoding::Half)
    return __builtin_convertvector(
        bit_cast<Vector<_Float16, 4>>(__builtin_convertvector(channels, Vector<uint16_t, 4>)), Float4);
  const Float4 value = __builtin_convertvector(bit_cast<Int4>(channels), Float4);
  if (encoding == Encoding::Snorm) return max(value, -unit(format));
  if (channel_order(format).srgb)
    return {srgb_to_linear(value.x), srgb_to_linear(value.y), srgb_to_linear(value.z), value.w};
  return value;
}

/// `factor` is a power of two that normalised values still lack.
STAGE static Float4 to_color(uint32_t format, Float4 unscaled, float factor = 1) {
  return permute(is_normalized(format) ? unscaled * (factor / unit(format)) : unscaled, channel_order(format).to_color);
}

STAGE static Uint4 encode(uint32_t format, Float4 color) {
  Float4 value = permute(color, channel_order(format).to_channel);
  const Encoding encoding = data_type(format).encoding;
  if (encoding == Encoding::Float) return bit_cast<Uint4>(value);
  if (encoding == Encoding::Half) {
    const auto halves = bit_cast<Vector<uint16_t, 4>>(__builtin_convertvector(value, Vector<_Float16, 4>));
    return insert_channels(format, __builtin_convertvector(halves, Uint4));
  }
  if (channel_order(format).srgb)
    value = {linear_to_srgb(value.x), linear_to_srgb(value.y), linear_to_srgb(value.z), value.w};
  const Float4 high = unit(format);
  Float4 low = 0;
  if (encoding == Encoding::Snorm) {
    low = -high - 1;
    value = value == value ? value : 0;  // NOLINT(misc-redundant-expression): a NaN becomes zero.
  }
  return insert_channels(format, bit_cast<Uint4>(__builtin_convertvector(rint(clamp(value * high, low, high)), Int4)));
}

STAGE static Uint4 encode(uint32_t format, Uint4 color) {
  const Uint4 value = permute(color, channel_order(format).to_channel, 1);
  const Uint4 largest = largest_unsigned(format);
  if (data_type(format).encoding != Encoding::Signed) return insert_channels(format, min(value, largest));
  const auto high = bit_cast<Int4>(largest >> 1);
  return insert_channels(format, bit_cast<Uint4>(clamp(bit_cast<Int4>(value), ~high, high)));
}

}  // namespace heddle::builtins
