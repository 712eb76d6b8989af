// Execution modes, decorations and constants that producers seldom emit.
#include <gmock/gmock.h>

#include <chrono>
#include <thread>

#include "spirv_test.h"

namespace heddle::test {
namespace {

TEST_F(SpirV, UniformGroupsCanBeDemanded) {
  const auto uneven_launch = [&](const char* options) {
    cl_kernel k = kernel(build(load(assemble("", "", "")), options));
    set_arguments(k, buffer(Ints(2)));
    return enqueue(k, {{10}, {4}});
  };
  EXPECT_EQ(uneven_launch(""), CL_SUCCESS);
  EXPECT_EQ(uneven_launch("-cl-uniform-work-group-size"), CL_INVALID_WORK_GROUP_SIZE);
}

TEST_F(SpirV, AKernelMayRequireANumberOfSubGroups) {
  for (const std::string mode :
       {"OpExecutionMode %k SubgroupsPerWorkgroup 2", "OpExecutionModeId %k SubgroupsPerWorkgroupId %two"}) {
    cl_kernel k = kernel(build(load(assemble(mode + " OpDecorate %count BuiltIn NumSubgroups",
                                             "%two = OpConstant %int 2  %input = OpTypePointer Input %int "
                                             "%count = OpVariable %input Input",
                                             "%n = OpLoad %int %count  OpStore %out %n"))));
    size_t count = 0;
    check(clGetKernelSubGroupInfo(k, device, CL_KERNEL_COMPILE_NUM_SUB_GROUPS, 0, nullptr, sizeof count, &count,
                                  nullptr));
    EXPECT_EQ(count, 2);
    cl_mem out = buffer(Ints(2));
    run(k, {{256}}, out);
    EXPECT_EQ(read<cl_int>(out)[0], 2);
    EXPECT_EQ(enqueue(k, {{1}, {1}}), CL_INVALID_WORK_GROUP_SIZE);
  }
}

TEST_F(SpirV, AModeThatWouldChangeResultsIsRefusedByName) {
  EXPECT_THAT(refusal_of(assemble("OpExecutionMode %k RoundingModeRTZ 32", "", "")),
              testing::HasSubstr("RoundingModeRTZ"));
}

TEST_F(SpirV, MaxByteOffsetLimitsABuffer) {
  for (const char* limit : {"OpDecorate %out MaxByteOffset 8", "OpDecorateId %out MaxByteOffsetId %eight"}) {
    cl_kernel k = kernel(build(load(assemble(limit, "%eight = OpConstant %int 8", ""))));
    cl_mem fitting = buffer(Ints(2)), large = buffer(Ints(3));
    EXPECT_EQ(clSetKernelArg(k, 0, sizeof(cl_mem), static_cast<void*>(&fitting)), CL_SUCCESS);
    EXPECT_EQ(clSetKernelArg(k, 0, sizeof(cl_mem), static_cast<void*>(&large)), CL_MAX_SIZE_RESTRICTION_EXCEEDED);
  }
}

// The difference of two addresses is a constant that only a function can work out.
TEST_F(SpirV, AnAlignmentMayBeAnIdAndAConstantMayDependOnAddresses) {
  const std::string module = assemble("OpDecorateId %a AlignmentId %bytes  OpDecorateId %b AlignmentId %bytes", R"(
    %local = OpTypePointer Workgroup %int  %a = OpVariable %local Workgroup  %b = OpVariable %local Workgroup
    %bytes = OpConstant %int 128
    %at_a = OpSpecConstantOp %int ConvertPtrToU %a  %at_b = OpSpecConstantOp %int ConvertPtrToU %b
    %both = OpSpecConstantOp %int BitwiseOr %at_a %at_b  %low = OpSpecConstantOp %int UMod %both %bytes
    %differ = OpSpecConstantOp %bool INotEqual %at_a %at_b  %flag = OpSpecConstantOp %int Select %differ %one %zero)",
                                      "OpStore %out %low  OpStore %out1 %flag");
  EXPECT_EQ(results_of(load(module)), (Ints{0, 1}));
}

TEST_F(SpirV, AConstantRemainderCanInitialiseAVariable) {
  const std::string module = assemble("", R"(
    %x = OpSpecConstant %float 7  %y = OpSpecConstant %float -4
    %rest = OpSpecConstantOp %float FRem %x %y  %modulus = OpSpecConstantOp %float FMod %x %y
    %a = OpSpecConstantOp %int ConvertFToS %rest  %b = OpSpecConstantOp %int ConvertFToS %modulus
    %v = OpVariable %pointer CrossWorkgroup %b)",
                                      "OpStore %out %a  %held = OpLoad %int %v  OpStore %out1 %held");
  EXPECT_EQ(results_of(load(module)), (Ints{3, -1}));
}

TEST_F(SpirV, APointerMadeFromAVolatileOneIsVolatile) {
  auto* flags = static_cast<volatile cl_int*>(
      clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS, 2 * sizeof(cl_int), 0));
  if (!flags) GTEST_SKIP() << "the device has no fine-grained SVM";
  cl_kernel k = kernel(build(load(assemble("OpDecorate %out Volatile", "", R"(
    OpStore %out %one  OpBranch %loop
    %loop = OpLabel  %seen = OpLoad %int %out1  %unset = OpIEqual %bool %seen %zero
    OpBranchConditional %unset %loop %done
    %done = OpLabel  OpStore %out %seen)"))));
  flags[0] = 0;
  flags[1] = 0;
  check(clSetKernelArgSVMPointer(k, 0, const_cast<cl_int*>(flags)));
  std::thread host([&] {
    while (flags[0] == 0) std::this_thread::yield();
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    flags[1] = 5;
  });
  run(k, {{1}});
  host.join();
  EXPECT_EQ(cl_int{flags[0]}, 5);
  clSVMFree(context, const_cast<cl_int*>(flags));
}

TEST_F(SpirV, AStructMayBePassedAsItself) {
  cl_kernel k = kernel(build(load(assemble(R"(
    OpCapability Addresses  OpCapability Kernel  OpCapability Int8
    OpMemoryModel )" + std::string(kAddressing) +
                                           R"( OpenCL  OpEntryPoint Kernel %k "k"
    %void = OpTypeVoid  %int = OpTypeInt 32 0  %char = OpTypeInt 8 0  %pointer = OpTypePointer CrossWorkgroup %int
    %struct = OpTypeStruct %char %int  %signature = OpTypeFunction %void %pointer %struct
    %k = OpFunction %void None %signature  %out = OpFunctionParameter %pointer  %value = OpFunctionParameter %struct
    %entry = OpLabel  %small = OpCompositeExtract %char %value 0  %large = OpCompositeExtract %int %value 1
    %wide = OpUConvert %int %small  %sum = OpIAdd %int %wide %large  OpStore %out %sum  OpReturn  OpFunctionEnd)"))));
  const struct {
    cl_char small = 1;
    cl_int large = 20;
  } value;
  cl_mem out = buffer(Ints(1));
  run(k, {{1}}, out, value);
  EXPECT_EQ(read<cl_int>(out), Ints{21});
}

}  // namespace
}  // namespace heddle::test
