#include "spirv_test.h"

#include <random>

#include "support/file.h"

namespace heddle::test {
namespace {

TEST_F(SpirV, ClangsModulesAgreeWithTheirSource) {
  Ints input(128);
  std::mt19937 random(1);
  for (cl_int& value : input) value = static_cast<cl_int>(random());
  const auto results = [&](cl_program program, const char* name) {
    cl_mem out = buffer(Ints(128));
    run(kernel(program, name), {{128}, {64}}, buffer(input), out);
    return read<cl_int>(out);
  };
  cl_program source = build(read_file(SOURCE_FOLDER "/kernels.cl").value(), "-cl-std=CL3.0");
  for (const char* path : {BINARY_FOLDER "/O0.spv", BINARY_FOLDER "/O2.spv"}) {
    cl_program module = load(read_file(path).value());
    ASSERT_TRUE(module) << last_reason();
    build(module);
    for (const char* name : {"control_flow", "structs", "vectors", "integers", "reals", "groups"})
      EXPECT_EQ(results(module, name), results(source, name)) << name << " in " << path;
  }
}

TEST_F(SpirV, SpecialisationConstantsReachDerivedOnes) {
  const std::string module = assemble("OpDecorate %n SpecId 4  OpDecorate %flag SpecId 5",
                                      "%n = OpSpecConstant %int 3  %flag = OpSpecConstantFalse %bool "
                                      "%square = OpSpecConstantOp %int IMul %n %n "
                                      "%chosen = OpSpecConstantOp %int Select %flag %n %one",
                                      "OpStore %out %square  OpStore %out1 %chosen");
  EXPECT_EQ(results_of(load(module)), (Ints{9, 1}));
  cl_program program = load(module);
  const cl_int n = 7;
  const cl_uchar flag = 2;
  check(clSetProgramSpecializationConstant(program, 4, sizeof n, &n));
  check(clSetProgramSpecializationConstant(program, 5, sizeof flag, &flag));
  EXPECT_EQ(clSetProgramSpecializationConstant(program, 6, sizeof n, &n), CL_INVALID_SPEC_ID);
  EXPECT_EQ(results_of(program), (Ints{49, 7}));
}

TEST_F(SpirV, AModulusHasTheSignOfItsDivisor) {
  const std::string module = assemble("",
                                      "%a = OpConstant %int 0xFFFFFFF9  %b = OpConstant %int 3 "
                                      "%x = OpConstant %float 7  %y = OpConstant %float -3",
                                      "%m = OpSMod %int %a %b  %f = OpFMod %float %x %y  %g = OpConvertFToS %int %f "
                                      "OpStore %out %m  OpStore %out1 %g");
  EXPECT_EQ(results_of(load(module)), (Ints{2, -2}));
}

TEST_F(SpirV, APhiMayListItsParentOnceForEachCase) {
  const std::string module = assemble("", "%two = OpConstant %int 2", R"(
    OpSwitch %one %other 1 %join 2 %join
    %other = OpLabel  OpBranch %join
    %join = OpLabel  %chosen = OpPhi %int %two %entry %two %entry %one %other  OpStore %out %chosen)");
  EXPECT_EQ(results_of(load(module)), (Ints{2, 0}));
}

TEST_F(SpirV, AKernelEnqueuesABlockThatIsAlsoListedAsAnEntryPoint) {
  if (info<cl_device_type>(clGetDeviceInfo, device, CL_DEVICE_TYPE) != CL_DEVICE_TYPE_CPU) GTEST_SKIP();
  const cl_queue_properties properties[] = {
      CL_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT, 0};
  keep(clCreateCommandQueueWithProperties(context, device, properties, nullptr), clReleaseCommandQueue);
  std::string text = read_file(SOURCE_FOLDER "/enqueue.spvasm").value();
  for (const std::string_view wide : {"Physical64", "OpTypeInt 64"})
    text.replace(text.find(wide) + wide.find("64"), 2, std::to_string(8 * sizeof(void*)));
  EXPECT_EQ(results_of(load(assemble(text))), (Ints{5, 0}));
}

TEST_F(SpirV, EitherByteOrderLoads) {
  std::string module = assemble("", "", "OpStore %out1 %one");
  for (auto word = module.begin(); word != module.end(); word += 4) std::reverse(word, word + 4);
  EXPECT_EQ(results_of(load(module)), (Ints{0, 1}));
}

TEST_F(SpirV, ARefusalNamesItsCause) {
  EXPECT_FALSE(load(assemble("", "", "", sizeof(void*) == 8 ? "Physical32" : "Physical64")));
  EXPECT_NE(last_reason().find(kAddressing), std::string::npos) << last_reason();
  EXPECT_FALSE(load(assemble("", "", "OpStore %one %one")));
  EXPECT_NE(last_reason().find("invalid SPIR-V"), std::string::npos) << last_reason();
}

TEST_F(SpirV, AMutatedModuleNeverCrashesTheCompiler) {
  const std::string whole = read_file(BINARY_FOLDER "/O2.spv").value();
  const char* wanted = std::getenv("HEDDLE_TEST_MUTATIONS");
  std::mt19937 random(1);
  int built = 0, refused = 0;
  for (int round = 0; round < (wanted ? std::atoi(wanted) : 300); ++round) {
    std::string module = whole;
    auto* words = reinterpret_cast<uint32_t*>(module.data());
    uint32_t& word = words[random() % (module.size() / 4)];
    const uint32_t changes[] = {word + 1, word - 1, word ^ 1U << random() % 32,
                                static_cast<uint32_t>(random() % words[3])};
    word = changes[round % 4];
    if (round % 50 == 0) module.resize(random() % module.size());
    cl_program program = load(module);
    const bool builds = program && clBuildProgram(program, 1, &device, "", nullptr, nullptr) == CL_SUCCESS;
    ++(builds ? built : refused);
    const std::string reason = builds ? "" : program ? build_log(program) : last_reason();
    EXPECT_TRUE(reason.find("crash") == std::string::npos && reason.find("internal") == std::string::npos)
        << round << ": " << reason;
  }
  EXPECT_GT(built, 0);
  EXPECT_GT(refused, 0);
}

}  // namespace
}  // namespace heddle::test
