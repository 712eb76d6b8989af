#pragma once
#include <vector>

#include "runtime/base/device.h"

/// What the SPIR-V reader takes for a device, as cl_khr_spirv_queries reports it. All are empty without a compiler.
namespace heddle::api {

std::vector<const char*> spirv_instruction_sets();
std::vector<const char*> spirv_extensions(const Device& device);
std::vector<cl_uint> spirv_capabilities(const Device& device);

}  // namespace heddle::api
