#pragma once
#include <stdint.h>  // NOLINT(modernize-deprecated-headers): the built-ins compile this with no C++ library.

/// How a kernel reads a 2D image through the texture units.
namespace heddle::protocol {

/// In the format that a launch class fixes. ImageDescriptor::slice_pitch is then the address of kTexturesPerImage
/// texture objects, which take coordinates in texels.
inline constexpr uint32_t kFormatHasTextures = 1U << 31;

/// The bits of an index into those.
inline constexpr uint32_t kTextureWithBorder = 1, kTextureLinear = 2;
inline constexpr uint32_t kTexturesPerImage = 4;

/// A sampler bit: the build options allow weights of 8 bits in a linear filter.
inline constexpr uint32_t kSamplerMayApproximate = 0x100;

}  // namespace heddle::protocol
