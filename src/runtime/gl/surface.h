#pragma once
#include "runtime/gl/formats.h"
#include "runtime/memory/image.h"

/// What GL says about its images. These functions are for jobs of the hidden context, and throw Error.
namespace heddle::gl {

/// One level of a texture or of a cube map's face, or a renderbuffer.
struct Surface {
  Enum target = 0;
  Name name = 0;
  int level = 0;
  Enum internal_format = 0;
  Extent extent{};  ///< As in ImageLayout: the layer is z, also for a 1D array.
  const Format* format = nullptr;

  /// For a buffer texture, where the texels are.
  Name buffer = 0;
  uint64_t buffer_offset = 0;

  /// With no gaps.
  ImageLayout layout() const;
};

/// These give the errors of clCreateFromGLTexture and clCreateFromGLRenderbuffer.
Surface describe_texture(const Api& gl, Enum target, Name texture, int level);
Surface describe_renderbuffer(const Api& gl, Name renderbuffer);
/// Makes a new `texture` a sibling of the image, with the errors of clCreateFromEGLImageKHR.
Surface adopt_egl_image(const Api& gl, Name texture, void* image);

bool exists(const Api& gl, const Surface& surface);
/// Whether a surface that exists still has its size and format.
bool is_unchanged(const Api& gl, const Surface& surface);

}  // namespace heddle::gl
