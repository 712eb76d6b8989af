#pragma once
#include <array>
#include <cstdint>
#include <vector>

#include "runtime/base/opencl.h"

namespace heddle {

/// Bytes per texel, or 0 if the order and the type do not make a format.
uint32_t texel_size(cl_image_format format);

/// Kernels can read and write every format that is supported.
bool is_supported(cl_image_format format, cl_mem_object_type type);
std::vector<cl_image_format> supported_formats(cl_mem_object_type type);

/// Converts the colour that clEnqueueFillImage is given to a texel of a supported format.
std::array<char, 16> pack_texel(cl_image_format format, const void* colour);

}  // namespace heddle
