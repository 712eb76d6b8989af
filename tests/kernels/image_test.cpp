// Image formats and samplers.
#include <map>

#include "kernels/kernel_test.h"

namespace heddle::test {
namespace {

using Color = std::array<float, 4>;
using Bytes = std::vector<uint8_t>;

struct Texel {
  cl_image_format format;
  Bytes bytes;
  Color color;
};

const Texel kTexels[] = {
    {{CL_RGBA, CL_UNORM_INT8}, {0, 51, 102, 255}, {0, 0.2F, 0.4F, 1}},
    {{CL_BGRA, CL_UNORM_INT8}, {0, 51, 102, 255}, {0.4F, 0.2F, 0, 1}},
    {{CL_ARGB, CL_SNORM_INT8}, {127, 0x81, 0, 127}, {-1, 0, 1, 1}},
    {{CL_A, CL_UNORM_INT16}, {0x33, 0x33}, {0, 0, 0, 0.2F}},
    {{CL_RG, CL_HALF_FLOAT}, {0, 0x3c, 0, 0xc0}, {1, -2, 0, 1}},
    {{CL_RGBA, CL_HALF_FLOAT}, {0, 0x3c, 0, 0xc0, 0, 0x38, 0, 0x44}, {1, -2, 0.5F, 4}},
    {{CL_RA, CL_FLOAT}, {0, 0, 0x80, 0x3f, 0, 0, 0, 0xc0}, {1, 0, 0, -2}},
    {{CL_LUMINANCE, CL_UNORM_INT8}, {51}, {0.2F, 0.2F, 0.2F, 1}},
    {{CL_INTENSITY, CL_UNORM_INT8}, {51}, {0.2F, 0.2F, 0.2F, 0.2F}},
    {{CL_RGB, CL_UNORM_SHORT_565}, {0xa0, 0xfa}, {1, 1 / 3.0F, 0, 1}},
    {{CL_RGBA, CL_UNORM_INT_101010_2}, {1, 0, 0xc0, 0xff}, {1, 0, 0, 1 / 3.0F}},
    {{CL_sRGBA, CL_UNORM_INT8}, {255, 188, 5, 51}, {1, 0.502886F, 0.0015176F, 0.2F}},
};

TEST_F(KernelTest, EachFormatReadsAndWrites) {
  for (Texel texel : kTexels) {
    SCOPED_TRACE(testing::Message() << std::hex << texel.format.image_channel_order << " "
                                    << texel.format.image_channel_data_type);
    cl_mem from = image(texel.format, {CL_MEM_OBJECT_IMAGE2D, 1, 1}, texel.bytes.data());
    Bytes copied(texel.bytes.size());
    cl_mem to = image(texel.format, {CL_MEM_OBJECT_IMAGE2D, 1, 1}, copied.data());
    std::vector<Color> color(1);
    launch(R"(kernel void k(read_only image2d_t from, write_only image2d_t to, global float4* color) {
             write_imagef(to, (int2)0, *color = read_imagef(from, (int2)0));
           })",
           {{1}}, from, to, color);
    for (size_t i = 0; i < 4; i++) EXPECT_NEAR(color[0][i], texel.color[i], 1e-6);
    const size_t origin[] = {0, 0, 0};
    const size_t region[] = {1, 1, 1};
    clEnqueueReadImage(queue, to, CL_TRUE, origin, region, 0, 0, copied.data(), 0, nullptr, nullptr);
    EXPECT_EQ(copied, texel.bytes);
  }
}

// The driver's list and the library's tables must agree.
TEST_F(KernelTest, EveryOfferedFormatKeepsWhatItIsGiven) {
  std::vector<cl_image_format> formats(256);
  cl_uint count = 0;
  check(clGetSupportedImageFormats(context, CL_MEM_KERNEL_READ_AND_WRITE, CL_MEM_OBJECT_IMAGE2D, formats.size(),
                                   formats.data(), &count));
  ASSERT_GT(count, 0U);
  formats.resize(count);
  cl_program program = build(R"(
      #define ROUND_TRIP(name, type, x) kernel void name(read_write image2d_t image, global float* sum) { \
        write_image##x(image, (int2)(1, 0), (type)1); \
        atomic_work_item_fence(CLK_IMAGE_MEM_FENCE, memory_order_acq_rel, memory_scope_work_item); \
        *sum = dot(convert_float4(read_image##x(image, (int2)(1, 0)) - read_image##x(image, (int2)0)), (float4)1); }
      ROUND_TRIP(real, float4, f)
      ROUND_TRIP(whole, uint4, ui))",
                             "-cl-std=CL3.0");
  const Bytes zeros(32);
  for (const cl_image_format format : formats) {
    const cl_channel_type type = format.image_channel_data_type;
    const bool whole = type >= CL_SIGNED_INT8 && type <= CL_UNSIGNED_INT32;
    cl_mem sum = buffer(std::vector<float>(1));
    run(kernel(program, whole ? "whole" : "real"), {{1}}, image_2d(format, 2, 1, zeros.data()), sum);
    const std::map<cl_channel_order, float> partial = {{CL_R, 1},   {CL_A, 1},         {CL_RG, 2},   {CL_RA, 2},
                                                       {CL_RGB, 3}, {CL_LUMINANCE, 3}, {CL_DEPTH, 1}};
    const auto found = partial.find(format.image_channel_order);
    EXPECT_EQ(read<float>(sum).front(), found == partial.end() ? 4 : found->second)
        << std::hex << format.image_channel_order << " " << type;
  }
}

TEST_F(KernelTest, SamplersAddressAndFilter) {
  std::vector<float> row = {10, 20, 30, 40};
  cl_mem memory = image({CL_R, CL_FLOAT}, {CL_MEM_OBJECT_IMAGE1D, 4}, row.data());
  std::vector<float> at = {-0.375, 0, 0.5, 1, 1.375};
  const std::pair<std::string, std::vector<float>> cases[] = {
      {"CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST", {10, 10, 30, 40, 40}},
      {"CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR", {10, 10, 25, 40, 40}},
      {"CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST", {0, 10, 30, 0, 0}},
      {"CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR", {0, 5, 25, 20, 0}},
      {"CLK_ADDRESS_REPEAT | CLK_FILTER_NEAREST", {30, 10, 30, 10, 20}},
      {"CLK_ADDRESS_REPEAT | CLK_FILTER_LINEAR", {30, 25, 25, 25, 20}},
      {"CLK_ADDRESS_MIRRORED_REPEAT | CLK_FILTER_NEAREST", {20, 10, 30, 40, 30}},
      {"CLK_ADDRESS_MIRRORED_REPEAT | CLK_FILTER_LINEAR", {20, 10, 25, 40, 30}},
  };
  for (const auto& [mode, expected] : cases) {
    std::vector<float> seen(at.size());
    launch("constant sampler_t sampler = CLK_NORMALIZED_COORDS_TRUE | " + mode + R"(;
         kernel void k(read_only image1d_t image, global const float* at, global float* read) {
           read[get_global_id(0)] = read_imagef(image, sampler, at[get_global_id(0)]).x;
         })",
           {{at.size()}}, memory, at, seen);
    EXPECT_EQ(seen, expected) << mode;
  }
}

// Small texels are filtered from one load of two, which must cope with the edges and with rows of one texel.
TEST_F(KernelTest, FiltersReachTheEdgesOfNarrowImages) {
  const std::vector<uint8_t> texels = {40, 80, 120};
  std::vector<float> at = {-2, 0.25, 0.75, 1.25, 2.75, 3.25, 9};
  for (const bool border : {false, true})
    for (const int width : {1, 2, 3}) {
      cl_mem memory = image_2d({CL_R, CL_UNORM_INT8}, width, 1, texels.data());
      cl_sampler linear = sampler(false, border ? CL_ADDRESS_CLAMP : CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_LINEAR);
      std::vector<float> seen(at.size());
      launch(R"(kernel void k(read_only image2d_t image, sampler_t linear, global const float* at, global float* seen) {
           seen[get_global_id(0)] = 255 * read_imagef(image, linear, (float2)(at[get_global_id(0)], 0.5f)).x;
         })",
             {{at.size()}}, memory, linear, at, seen);
      auto texel = [&](int x) { return border && (x < 0 || x >= width) ? 0 : texels[std::clamp(x, 0, width - 1)]; };
      for (size_t i = 0; i < at.size(); i++) {
        const int left = static_cast<int>(std::floor(at[i] - 0.5));
        EXPECT_NEAR(seen[i], std::lerp(texel(left), texel(left + 1), at[i] - 0.5 - left), 1e-4)
            << "at " << at[i] << " of " << width << (border ? " with a border" : "");
      }
    }
}

TEST_F(KernelTest, VolumesFilterAcrossSlicesAndArraysDoNot) {
  std::vector<uint8_t> texels = {0, 10, 20, 30, 40, 50, 60, 70};
  cl_mem volume = image({CL_R, CL_UNORM_INT8}, {CL_MEM_OBJECT_IMAGE3D, 2, 2, 2}, texels.data());
  cl_mem array = image({CL_R, CL_UNORM_INT8}, {CL_MEM_OBJECT_IMAGE2D_ARRAY, 2, 2, 0, 2}, texels.data());
  std::vector<float> seen(2);
  launch(R"(constant sampler_t linear = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
         kernel void k(read_only image3d_t volume, read_only image2d_array_t array, global float* read) {
           read[0] = 255 * read_imagef(volume, linear, (float4)(0.75f, 1, 1, 0)).x;
           read[1] = 255 * read_imagef(array, linear, (float4)(0.75f, 1, 7, 0)).x;
         })",
         {{1}}, volume, array, seen);
  EXPECT_NEAR(seen[0], 32.5, 1e-4);
  EXPECT_NEAR(seen[1], 52.5, 1e-4);
}

TEST_F(KernelTest, WildCoordinatesStayInsideTheImage) {
  std::vector<int16_t> texels(4, -3);
  cl_mem memory = image({CL_R, CL_SIGNED_INT16}, {CL_MEM_OBJECT_IMAGE2D, 2, 2}, texels.data());
  std::vector<float> at = samples<float>(256, 1);
  std::vector<int> seen(at.size());
  launch(R"(constant sampler_t unchecked = CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
         kernel void k(read_only image2d_t image, global const float* at, global int* read) {
           float2 p = at[get_global_id(0)];
           read[get_global_id(0)] = read_imagei(image, unchecked, p).x + read_imagei(image, as_int2(p)).x;
         })",
         {{at.size()}}, memory, at, seen);
  EXPECT_EQ(seen, std::vector(at.size(), -6));
}

TEST_F(KernelTest, IntegerWritesSaturate) {
  std::vector<int8_t> texel(4);
  cl_mem memory = image({CL_RGBA, CL_SIGNED_INT8}, {CL_MEM_OBJECT_IMAGE2D, 1, 1}, texel.data());
  std::vector<int> seen(4);
  launch(R"(kernel void k(read_write image2d_t image, global int4* read) {
           write_imagei(image, (int2)0, (int4)(-1000, -5, 5, 1000));
           write_imagei(image, (int2)(0, 1 << 30), (int4)0);
           atomic_work_item_fence(CLK_IMAGE_MEM_FENCE, memory_order_acq_rel, memory_scope_work_item);
           *read = read_imagei(image, (int2)0);
         })",
         {{1}}, memory, seen);
  EXPECT_EQ(seen, (std::vector{-128, -5, 5, 127}));
}

}  // namespace
}  // namespace heddle::test
