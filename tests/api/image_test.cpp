#include "api/api_test.h"

namespace heddle::test {
namespace {

using Images = ApiTest;

constexpr cl_image_format kIntegers{CL_R, CL_SIGNED_INT32};
constexpr size_t kZero[] = {0, 0, 0};

TEST_F(Images, FillConvertsTheColour) {
  const auto filled = [&](cl_image_format format, cl_float4 colour) {
    cl_mem picture = image_2d(format, 1, 1, nullptr);
    const size_t one[] = {1, 1, 1};
    cl_uint texel = 0;
    check(clEnqueueFillImage(queue, picture, &colour, kZero, one, 0, nullptr, nullptr));
    check(clEnqueueReadImage(queue, picture, CL_TRUE, kZero, one, 0, 0, &texel, 0, nullptr, nullptr));
    return texel;
  };
  EXPECT_EQ(filled({CL_BGRA, CL_UNORM_INT8}, {{2, 0.5F, -1, 0.2F}}), 0x33FF8000U);
  EXPECT_EQ(filled({CL_sRGBA, CL_UNORM_INT8}, {{0.5F, 0, 1, 0.5F}}), 0x80FF00BCU);
  EXPECT_EQ(filled({CL_RGB, CL_UNORM_SHORT_565}, {{1, 0.5F, 0}}), 0xFC00U);
  EXPECT_EQ(filled({CL_RG, CL_HALF_FLOAT}, {{1, -2}}), 0xC0003C00U);
  EXPECT_EQ(filled({CL_RG, CL_SNORM_INT16}, {{-3, 1}}), 0x7FFF8001U);
}

TEST_F(Images, KernelsReadEveryListedFormatAsItWasFilled) {
  cl_program program = build(R"(
    kernel void f(image2d_t i, global float* out) { *out = dot(read_imagef(i, (int2)0), (float4)(1, 0, 0, 1)); }
    kernel void i(image2d_t i, global float* out) { int4 v = read_imagei(i, (int2)0); *out = v.x + v.w; }
    kernel void u(image2d_t i, global float* out) { uint4 v = read_imageui(i, (int2)0); *out = v.x + v.w; })");
  std::vector<cl_image_format> formats(256);
  cl_uint count = 0;
  check(clGetSupportedImageFormats(context, 0, CL_MEM_OBJECT_IMAGE3D, formats.size(), formats.data(), &count));
  formats.resize(count);
  EXPECT_GT(count, 60U);
  cl_mem out = buffer(std::vector<float>(1));
  for (const cl_image_format format : formats) {
    const cl_channel_type type = format.image_channel_data_type;
    const bool integer = type >= CL_SIGNED_INT8 && type <= CL_UNSIGNED_INT32;
    const cl_int4 integers{{3, 0, 0, 1}};
    const cl_float4 reals{{0.25F, 0, 0, 1}};
    const size_t one[] = {1, 1, 1};
    cl_mem picture = image_2d(format, 1, 1, nullptr);
    check(clEnqueueFillImage(queue, picture, integer ? static_cast<const void*>(&integers) : &reals, kZero, one, 0,
                             nullptr, nullptr));
    const char* integer_kernel = type >= CL_UNSIGNED_INT8 ? "u" : "i";
    run(kernel(program, integer ? integer_kernel : "f"), {{1}}, picture, out);
    const float colour = integer ? 3 : 0.25F;
    const float red = format.image_channel_order == CL_A ? 0 : colour;
    const float alpha = format.image_channel_order == CL_INTENSITY ? red : 1;
    EXPECT_NEAR(read<float>(out)[0], red + alpha, 0.02) << std::hex << format.image_channel_order << " " << type;
  }
}

TEST_F(Images, LayersOfA1dArrayAreTheSecondAxis) {
  cl_mem array = image(kIntegers, {CL_MEM_OBJECT_IMAGE1D_ARRAY, 3, 0, 0, 4, 12, 24}, ramp(24).data());
  const size_t origin[] = {1, 2, 0}, region[] = {2, 2, 1};
  Ints texels(6);
  check(clEnqueueReadImage(queue, array, CL_TRUE, origin, region, 0, 12, texels.data(), 0, nullptr, nullptr));
  EXPECT_EQ(texels, (Ints{13, 14, 0, 19, 20, 0}));
}

TEST_F(Images, ImageFromBufferSharesItsBytes) {
  cl_mem memory = buffer(ramp(16));
  cl_mem picture = image(kIntegers, {CL_MEM_OBJECT_IMAGE2D, 3, 2, 0, 0, 32, 0, 0, 0, {memory}}, nullptr);
  run(compile("kernel void k(write_only image2d_t i) { write_imagei(i, (int2)(2, 1), -7); }"), {{1}}, picture);
  EXPECT_EQ(read<cl_int>(memory)[10], -7);
}

TEST_F(Images, EachFormatAndSamplerGetsItsOwnCode) {
  cl_kernel k = compile(
      "kernel void k(image2d_t i, sampler_t s, global float* out) { *out = read_imagef(i, s, (int2)(-1, 0)).x; }");
  cl_mem out = buffer(std::vector<float>(1));
  const float real = 3;
  const cl_uchar byte = 255;
  cl_sampler edge = sampler(false, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST);
  run(k, {{1}}, image_2d({CL_R, CL_FLOAT}, 1, 1, &real), edge, out);
  EXPECT_EQ(read<float>(out)[0], 3);
  cl_mem bytes = image_2d({CL_R, CL_UNORM_INT8}, 1, 1, &byte);
  run(k, {{1}}, bytes, edge, out);
  EXPECT_EQ(read<float>(out)[0], 1);
  run(k, {{1}}, bytes, sampler(false, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST), out);
  EXPECT_EQ(read<float>(out)[0], 0);
}

TEST_F(Images, BadFormatsAndRegionsAreRefused) {
  const auto create = [&](cl_image_format format) {
    cl_int status = CL_SUCCESS;
    keep(clCreateImage2D(context, 0, &format, 4, 4, 0, nullptr, &status), clReleaseMemObject);
    return status;
  };
  EXPECT_EQ(create({CL_BGRA, CL_FLOAT}), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
  EXPECT_EQ(create({CL_Rx, CL_FLOAT}), CL_IMAGE_FORMAT_NOT_SUPPORTED);
  cl_mem picture = image_2d(kIntegers, 4, 4, nullptr);
  const size_t origin[] = {1, 1, 0}, region[] = {2, 2, 1}, deep[] = {1, 1, 2};
  EXPECT_EQ(clEnqueueCopyImage(queue, picture, picture, kZero, origin, region, 0, nullptr, nullptr),
            CL_MEM_COPY_OVERLAP);
  EXPECT_EQ(clEnqueueCopyImage(queue, picture, picture, kZero, origin, deep, 0, nullptr, nullptr), CL_INVALID_VALUE);
}

}  // namespace
}  // namespace heddle::test
