// Source as people write it: what other drivers accept, and what has no clear meaning.
#include <gmock/gmock.h>

#include "support/opencl_test.h"

namespace heddle::test {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;

class Source : public OpenClTest {
 protected:
  template <class T = cl_int>
  T result_of(cl_program program, size_t items = 1) {
    cl_mem out = buffer(std::vector<T>(1));
    run(kernel(build(program)), {{items}}, out);
    return read<T>(out)[0];
  }

  cl_program program_of_parts(const std::vector<std::string>& parts) {
    std::vector<const char*> strings;
    std::vector<size_t> lengths;
    for (const std::string& part : parts) {
      strings.push_back(part.data());
      lengths.push_back(part.size());
    }
    return keep(clCreateProgramWithSource(context, parts.size(), strings.data(), lengths.data(), nullptr),
                clReleaseProgram);
  }

  std::string errors_of(const std::string& source, const char* options = "") {
    cl_program program = program_from(source);
    EXPECT_EQ(clBuildProgram(program, 1, &device, options, nullptr, nullptr), CL_BUILD_PROGRAM_FAILURE);
    return build_log(program);
  }
};

constexpr const char* kFloatAtomics = R"(
  void keep(private int* x) {}
  kernel void k(global float* sum) {
    int version = __OPENCL_C_VERSION__, *address = &version;
    keep(address);
    atomic_fetch_add_explicit((volatile global atomic_float*)sum, version, memory_order_relaxed, memory_scope_device);
  })";

TEST_F(Source, AnExtensionsFunctionsNeedNoStandard) {
  cl_program program = program_from(kFloatAtomics);
  EXPECT_EQ(result_of<float>(program, 10), 1200);
  EXPECT_EQ(build_log(program), "");
  cl_kernel k = kernel(program);
  set_arguments(k, buffer(std::vector<float>(1)));
  EXPECT_EQ(enqueue(k, {{10}, {4}}), CL_INVALID_WORK_GROUP_SIZE);
  EXPECT_THAT(errors_of(kFloatAtomics, "-cl-std=CL1.2"), HasSubstr("atomic_float"));
}

TEST_F(Source, APointerWithNoAddressSpaceTakesAGlobalOne) {
  EXPECT_EQ(result_of(program_from("void set(int* p) { *p = 4; } kernel void k(global int* out) { set(out); }")), 4);
}

TEST_F(Source, TheLogBlamesOnlyWhatHasNoMeaning) {
  const std::string log = errors_of(kFloatAtomics + "float f(float x) { return x % 2; }"s);
  EXPECT_THAT(log, HasSubstr("invalid operands"));
  EXPECT_THAT(log, testing::Not(HasSubstr("atomic_float")));
}

TEST_F(Source, HalfArithmeticNeedsNoPragma) {
  EXPECT_EQ(result_of(program_from("kernel void k(global int* out) { half x = 2048 + *out; *out = x + 1.0h; }")), 2048);
}

TEST_F(Source, ALengthMayReachPastTheNul) {
  const std::string kernel = "kernel void k(global int* out) { *out = N; }";
  EXPECT_EQ(result_of(program_of_parts({"#define N 3\n\0}}\""s, kernel + "\0}}/*"s})), 3);
  EXPECT_EQ(result_of(program_of_parts({"#define N 5\n\0"s + kernel})), 5);
}

TEST_F(Source, IntelsBlockFunctionsTakeAnImagesRowsAsBytes) {
  if (!has_extension("cl_intel_subgroups")) GTEST_SKIP() << "the device lacks cl_intel_subgroups";
  cl_kernel k = compile(R"(
    __attribute__((intel_reqd_sub_group_size(4)))
    kernel void k(read_only image2d_t from, write_only image2d_t to, global uint* out) {
      uint2 block = intel_sub_group_block_read2(from, (int2)(4, 1));
      intel_sub_group_block_write2(out, intel_sub_group_shuffle_xor(block, 1));
      intel_sub_group_block_write(to, (int2)(8, 0), block.x);
    })");
  const std::vector<cl_uint> texels{1, 2, 3, 4, 5, 6, 7, 8}, zeros(8);
  std::vector<cl_uint> written(8);
  cl_mem out = buffer(zeros), to = image_2d({CL_RGBA, CL_UNORM_INT8}, 4, 2, zeros.data());
  run(k, {{4}, {4}}, image_2d({CL_R, CL_UNSIGNED_INT32}, 4, 2, texels.data()), to, out);
  EXPECT_EQ(read<cl_uint>(out), (std::vector<cl_uint>{7, 6, 8, 8, 7, 6, 8, 8}));
  const size_t origin[3] = {}, region[3] = {4, 2, 1};
  check(clEnqueueReadImage(queue, to, CL_TRUE, origin, region, 0, 0, written.data(), 0, nullptr, nullptr));
  EXPECT_EQ(written, (std::vector<cl_uint>{0, 0, 6, 7, 0, 0, 0, 0}));
}

TEST_F(Source, IntelsFunctionsAreKnownWhereOnlyAMacroNamesThem) {
  if (!has_extension("cl_intel_subgroups")) GTEST_SKIP() << "the device lacks cl_intel_subgroups";
  cl_kernel k = compile(R"(
    #define JOINED(a, b) a##b
    __attribute__((intel_reqd_sub_group_size(4)))
    kernel void k(global int* out) { out[get_local_id(0)] = JOINED(intel_sub_, group_shuffle)((int)get_local_id(0), 2); })");
  cl_mem out = buffer(std::vector<cl_int>(4));
  run(k, {{4}, {4}}, out);
  EXPECT_EQ(read<cl_int>(out), std::vector<cl_int>(4, 2));
}

}  // namespace
}  // namespace heddle::test
