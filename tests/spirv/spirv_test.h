#pragma once
#include <spirv-tools/libspirv.hpp>

#include "support/opencl_test.h"

namespace heddle::test {

using Ints = std::vector<cl_int>;

inline constexpr const char* kAddressing = sizeof(void*) == 8 ? "Physical64" : "Physical32";

inline std::string assemble(const std::string& text) {
  std::vector<uint32_t> words;
  EXPECT_TRUE(spvtools::SpirvTools(SPV_ENV_UNIVERSAL_1_4).Assemble(text, &words)) << text;
  return {reinterpret_cast<const char*>(words.data()), 4 * words.size()};
}

/// A kernel `k` whose `body` has %out, a pointer to ints. `decorations` and `constants` go in their sections.
inline std::string assemble(const std::string& decorations, const std::string& constants, const std::string& body,
                            const std::string& addressing = kAddressing, const std::string& functions = "") {
  const std::string text = R"(
    OpCapability Addresses  OpCapability Kernel  OpCapability Int64  OpCapability Linkage
    OpMemoryModel )" + addressing +
                           R"( OpenCL
    OpEntryPoint Kernel %k "k"
    )" + decorations + R"(
    %void = OpTypeVoid  %bool = OpTypeBool  %int = OpTypeInt 32 0  %float = OpTypeFloat 32
    %pointer = OpTypePointer CrossWorkgroup %int  %signature = OpTypeFunction %void %pointer
    %long = OpTypeInt 64 0  %zero = OpConstant %int 0  %one = OpConstant %int 1
    )" + constants + R"(
    %k = OpFunction %void None %signature  %out = OpFunctionParameter %pointer  %entry = OpLabel
    %out1 = OpPtrAccessChain %pointer %out %one
    )" + body + " OpReturn OpFunctionEnd " +
                           functions;
  return assemble(text);
}

class SpirV : public OpenClTest {
 protected:
  cl_program load(const std::string& module) {
    return keep(clCreateProgramWithIL(context, module.data(), module.size(), nullptr), clReleaseProgram);
  }

  /// Why a module that loads does not build.
  std::string refusal_of(const std::string& module) {
    cl_program program = load(module);
    if (!program) return "not loaded";
    return clBuildProgram(program, 1, &device, "", nullptr, nullptr) == CL_SUCCESS ? "built" : build_log(program);
  }

  Ints results_of(cl_program program) {
    cl_mem out = buffer(Ints(2));
    run(kernel(build(program)), {{1}}, out);
    return read<cl_int>(out);
  }
};

}  // namespace heddle::test
