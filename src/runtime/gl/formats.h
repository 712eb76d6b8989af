#pragma once
#include "runtime/base/opencl.h"
#include "runtime/gl/api.h"

namespace heddle::gl {

inline constexpr Enum kUnsignedNormalized = 0x8C17, kSignedNormalized = 0x8F9C;

/// A row of the API spec's table "OpenGL Internal Formats and Corresponding OpenCL Internal Formats".
struct Format {
  Enum internal;
  cl_image_format image;
  /// For pixel transfers. They give the layout of `image`.
  Enum layout;
  Enum type;
};

/// What the driver chose for an internal format that leaves it the choice.
struct Channels {
  int count = 0;  ///< Of colour. 0 for depth.
  int bits = 0;
  Enum type = kUnsignedNormalized;
  bool has_stencil = false;
};

/// These return NULL if OpenCL has no such format.
const Format* find_format(Enum internal);
const Format* find_format(const Channels& channels);
/// Whether an internal format names its channels but not their size.
bool is_unsized(Enum internal);

}  // namespace heddle::gl
