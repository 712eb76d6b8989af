#include "runtime/gl/surface.h"

#include <algorithm>
#include <bit>

#include "runtime/memory/image_format.h"

namespace heddle::gl {
namespace {

constexpr Enum kWidth = 0x1000, kHeight = 0x1001, kDepth = 0x8071, kInternalFormat = 0x1003, kBorder = 0x1005;
constexpr Enum kRedSize = 0x805C, kDepthSize = 0x884A, kStencilSize = 0x88F1, kRedType = 0x8C10, kDepthType = 0x8C16;
constexpr Enum kDataStore = 0x8C2D, kBufferOffset = 0x919D;
constexpr Enum kMinFilter = 0x2801, kNearest = 0x2600, kLinear = 0x2601, kBaseLevel = 0x813C, kMaxLevel = 0x813D,
               kImmutableLevels = 0x82DF;
constexpr Enum kRenderbufferWidth = 0x8D42, kRenderbufferHeight = 0x8D43, kRenderbufferFormat = 0x8D44,
               kRenderbufferRedSize = 0x8D50, kRenderbufferDepthSize = 0x8D54, kRenderbufferStencilSize = 0x8D55,
               kRenderbufferSamples = 0x8CAB;

// These ask about the bound object. What this version of GL does not know is 0.

int texture_parameter(const Api& gl, Enum target, Enum name) {
  int value = 0;
  gl.get_texture_parameter(binding_of(target), name, &value);
  return gl.failed() ? 0 : value;
}

int level_parameter(const Api& gl, Enum target, int level, Enum name) {
  int value = 0;
  gl.get_level_parameter(target, level, name, &value);
  return gl.failed() ? 0 : value;
}

int renderbuffer_parameter(const Api& gl, Enum name) {
  int value = 0;
  gl.get_renderbuffer_parameter(kRenderbuffer, name, &value);
  return gl.failed() ? 0 : value;
}

/// Without the format.
Surface measure(const Api& gl, Enum target, Name name, int level) {
  const auto ask = [&](Enum of_level, Enum of_renderbuffer) -> uint32_t {
    return target == kRenderbuffer ? renderbuffer_parameter(gl, of_renderbuffer)
                                   : level_parameter(gl, target, level, of_level);
  };
  Surface surface{
      target, name, level, ask(kInternalFormat, kRenderbufferFormat), {ask(kWidth, kRenderbufferWidth), 1, 1}};
  if (target == kTexture1d || target == kTextureBuffer) return surface;
  surface.extent[target == kTexture1dArray ? 2 : 1] = ask(kHeight, kRenderbufferHeight);
  if (target == kTexture3d || target == kTexture2dArray) surface.extent[2] = ask(kDepth, 0);
  return surface;
}

bool is_empty(const Surface& surface) { return std::ranges::count(surface.extent, 0) > 0; }

Channels channels_of(const Api& gl, const Surface& surface) {
  const bool is_texture = surface.target != kRenderbuffer;
  const auto ask = [&](Enum of_level, Enum of_renderbuffer) {
    return is_texture ? level_parameter(gl, surface.target, surface.level, of_level)
                      : renderbuffer_parameter(gl, of_renderbuffer);
  };
  Channels channels{.bits = ask(kRedSize, kRenderbufferRedSize)};
  for (Enum channel = 0; channel < 4; ++channel) {
    const int bits = ask(kRedSize + channel, kRenderbufferRedSize + channel);
    if (bits != 0 && bits != channels.bits) return {};
    channels.count += bits != 0;
  }
  if (channels.count == 0) {
    channels.bits = ask(kDepthSize, kRenderbufferDepthSize);
    channels.has_stencil = ask(kStencilSize, kRenderbufferStencilSize) != 0;
  }
  if (is_texture) channels.type = ask(channels.count ? kRedType : kDepthType, 0);
  return channels;
}

Surface with_format(const Api& gl, Surface surface) {
  const Enum internal = surface.internal_format;
  surface.format = is_unsized(internal) ? find_format(channels_of(gl, surface)) : find_format(internal);
  const bool flat = surface.target != kTexture1d && surface.target != kTexture1dArray && surface.target != kTexture3d;
  const auto is_depth = [](cl_channel_order order) { return order == CL_DEPTH || order == CL_DEPTH_STENCIL; };
  require(surface.format && (flat || !is_depth(surface.format->image.image_channel_order)),
          CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "OpenCL has no image of this type for the internal format {:#x}",
          internal);
  return surface;
}

/// The axes that mipmaps halve.
size_t scaled_axes(Enum target) { return target == kTexture3d ? 3 : 2; }

/// OpenGL spec, "Texture Completeness". `base` is the first level and `last` is q.
void check_complete(const Api& gl, const Surface& base, int last) {
  const Enum filter = texture_parameter(gl, base.target, kMinFilter);
  if (filter == kNearest || filter == kLinear) last = base.level;
  const bool cube = is_cube_face(base.target);
  Extent expected = base.extent;
  for (int level = base.level; level <= last; ++level) {
    for (Enum face = 0; face < (cube ? kCubeFaces : 1); ++face) {
      const Surface found = measure(gl, cube ? kFirstCubeFace + face : base.target, base.name, level);
      require(found.extent == expected && found.internal_format == base.internal_format, CL_INVALID_GL_OBJECT,
              "OpenGL texture {} is incomplete: {}", base.name,
              level == base.level
                  ? "the faces of the cube map differ"
                  : format("its GL_TEXTURE_MIN_FILTER needs mipmaps, and level {} does not fit", level));
    }
    for (size_t axis = 0; axis < scaled_axes(base.target); ++axis)
      expected[axis] = std::max<uint64_t>(expected[axis] / 2, 1);
  }
}

Surface describe_buffer_texture(const Api& gl, Name texture, int level) {
  require(level == 0, CL_INVALID_MIP_LEVEL, "miplevel is {}, and a buffer texture has only level 0", level);
  Surface surface = measure(gl, kTextureBuffer, texture, 0);
  surface.buffer = level_parameter(gl, kTextureBuffer, 0, kDataStore);
  surface.buffer_offset = level_parameter(gl, kTextureBuffer, 0, kBufferOffset);
  require(gl.is_buffer(surface.buffer) && !is_empty(surface), CL_INVALID_GL_OBJECT,
          "OpenGL texture {} has no buffer, or one that is empty or deleted", texture);
  return with_format(gl, surface);
}

}  // namespace

ImageLayout Surface::layout() const {
  const uint32_t texel = texel_size(format->image);
  return {format->image, texel, extent, texel * extent[0], texel * extent[0] * extent[1]};
}

Surface describe_texture(const Api& gl, Enum target, Name texture, int level) {
  require(gl.is_texture(texture), CL_INVALID_GL_OBJECT, "{} is not the name of an OpenGL texture", texture);
  const Bound bound(gl.bind_texture, binding_of(target), texture);
  require(!gl.failed(), CL_INVALID_GL_OBJECT, "OpenGL texture {} is not of the type that texture_target {:#x} names",
          texture, target);
  if (target == kTextureBuffer) return describe_buffer_texture(gl, texture, level);

  int first = texture_parameter(gl, target, kBaseLevel);
  int last = target == kTextureRectangle ? 0 : texture_parameter(gl, target, kMaxLevel);
  if (const int levels = texture_parameter(gl, target, kImmutableLevels)) {
    first = std::min(first, levels - 1);
    last = std::clamp(last, first, levels - 1);
  }
  const int least = gl.is_es ? 0 : first;
  require(level >= least, CL_INVALID_MIP_LEVEL, "miplevel is {}, and the first level is {}", level, least);
  const Surface base = measure(gl, target, texture, first);
  require(!is_empty(base), CL_INVALID_GL_OBJECT, "OpenGL texture {} has no image at its base level", texture);
  const uint64_t longest = *std::max_element(base.extent.begin(), base.extent.begin() + scaled_axes(target));
  last = std::min(last, first + static_cast<int>(std::bit_width(longest)) - 1);
  require(level <= last, CL_INVALID_MIP_LEVEL, "miplevel is {}, and the last level is {}", level, last);
  check_complete(gl, base, last);

  const Surface surface = measure(gl, target, texture, level);
  require(!is_empty(surface), CL_INVALID_GL_OBJECT, "OpenGL texture {} has no image at level {}", texture, level);
  require(level_parameter(gl, target, level, kBorder) == 0, CL_INVALID_OPERATION, "OpenGL texture {} has a border",
          texture);
  return with_format(gl, surface);
}

Surface describe_renderbuffer(const Api& gl, Name renderbuffer) {
  require(gl.is_renderbuffer(renderbuffer), CL_INVALID_GL_OBJECT, "{} is not the name of an OpenGL renderbuffer",
          renderbuffer);
  const Bound bound(gl.bind_renderbuffer, kRenderbuffer, renderbuffer);
  const Surface surface = measure(gl, kRenderbuffer, renderbuffer, 0);
  require(!is_empty(surface), CL_INVALID_GL_OBJECT, "OpenGL renderbuffer {} has no storage", renderbuffer);
  require(renderbuffer_parameter(gl, kRenderbufferSamples) == 0, CL_INVALID_OPERATION,
          "OpenGL renderbuffer {} is multisampled", renderbuffer);
  return with_format(gl, surface);
}

Surface adopt_egl_image(const Api& gl, Name texture, void* image) {
  require(gl.has_extension("GL_OES_EGL_image"), CL_IMAGE_FORMAT_NOT_SUPPORTED,
          "the display's driver has no GL_OES_EGL_image");
  const Bound bound(gl.bind_texture, kTexture2d, texture);
  gl.tex_parameter(kTexture2d, kMinFilter, kNearest);
  gl.bind_egl_image(kTexture2d, image);
  require(!gl.failed(), CL_INVALID_EGL_OBJECT_KHR, "{} is not an EGLImage of the display that can be a 2D texture",
          image);
  Surface surface = measure(gl, kTexture2d, texture, 0);
  // Drivers make up an internal format for an EGL image, so only a sized one is believed.
  surface.format = find_format(surface.internal_format);
  if (!surface.format) surface.format = find_format(channels_of(gl, surface));
  require(surface.format && !is_empty(surface), CL_IMAGE_FORMAT_NOT_SUPPORTED,
          "OpenCL has no format for the EGLImage's channels");
  return surface;
}

bool exists(const Api& gl, const Surface& surface) {
  return (surface.target == kRenderbuffer ? gl.is_renderbuffer : gl.is_texture)(surface.name);
}

bool is_unchanged(const Api& gl, const Surface& surface) {
  const Bound bound(surface.target == kRenderbuffer ? gl.bind_renderbuffer : gl.bind_texture,
                    binding_of(surface.target), surface.name);
  if (gl.failed()) return false;
  const Surface found = measure(gl, surface.target, surface.name, surface.level);
  return found.extent == surface.extent && found.internal_format == surface.internal_format;
}

}  // namespace heddle::gl
