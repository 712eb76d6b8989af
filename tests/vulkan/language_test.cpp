// What OpenCL C has and a shader lacks. The CPU device gives the right answers.
#include <algorithm>
#include <random>

#include "support/opencl_test.h"

namespace heddle::test {
namespace {

struct Case {
  const char* name;
  const char* body;  ///< It has `in`, 64 random words for each work-item, of which `x` is the first, and sets `*out`.
  const char* before = "";

  friend std::ostream& operator<<(std::ostream& out, const Case& each) { return out << each.name; }
};

constexpr Case kCases[] = {
    {"PrivateUnion", R"(
      union { uint w[8]; uchar b[32]; ushort h[16]; ulong l[4]; float4 f[2]; } u;
      for (int i = 0; i < 8; i++) u.w[i] = in[i];
      u.b[x % 32] = x >> 8;
      u.h[in[1] % 16] += 77;
      *out = u.l[in[2] % 4] ^ as_uint4(u.f[x & 1]).z ^ u.b[in[3] % 32];)"},
    {"NeighboursWriteTheBytesOfOneLocalWord", R"(
      local ulong all[16];
      ((local uchar*)all)[t] = x;
      ((local ushort*)all)[32 + t / 2] = t / 2;
      barrier(CLK_LOCAL_MEM_FENCE);
      *out = all[x % 16] + ((local uint4*)all)[in[1] % 8].y + ((local char*)all)[in[2] % 128];)"},
    {"NeighboursWriteTheBytesOfOneGlobalWord", R"(
      global uchar* bytes = (global uchar*)(out - t);
      for (int i = 0; i < 4; i++) bytes[i * 64 + t] = in[i];
      for (int i = 0; i < 2; i++) ((global ushort*)bytes)[128 + i * 64 + t] = in[i];)"},
    {"PackedStruct", R"(
      global const Odd* odd = (global const Odd*)((global const char*)in + x % 100);
      Odd own[2] = {odd[0], odd[1]};
      *out = own[x & 1].l + own[in[1] & 1].s * odd[2].c;)",
     "typedef struct __attribute__((packed)) { char c; ulong l; short s; } Odd;"},
    {"GenericPointerChosenAtRunTime", R"(
      local uint shared[64];
      uint own[2] = {in[1], in[2]};
      shared[t] = in[3];
      *out = 5;
      uint* choices[] = {own + (x >> 8 & 1), shared + t, (global uint*)out, NULL};
      uint* p = choices[x % 4];
      if (p) *p += 9;
      *out += own[0] + 3 * own[1] + 5 * shared[t] + (p && to_local(p)) + 2 * (p && to_private(p)) + 4 * (p && to_global(p));)"},
    {"PointersAsIntegers", R"(
      local uint shared[64];
      uint own[4] = {in[0], in[1], in[2], in[3]};
      shared[t] = x;
      barrier(CLK_LOCAL_MEM_FENCE);
      *out = *(local uint*)((size_t)shared + 4 * (x % 64)) + *(private uint*)((size_t)own + (in[1] & 12)) +
             *(global const uint*)((size_t)in + (in[2] & 60));)"},
    {"ProgramScopeVariables", "*out = *table[x % 3] + names[x & 1][in[1] % 3];",
     R"(global int a = 7, b[2] = {8, 9};
        global int* global table[] = {&a, b, b + 1};
        constant char* constant names[] = {"warp", "weft"};)"},
    {"IrreducibleFlow", R"(
      uint sum = 0, n = in[1] % 9;
      if (x & 1) goto second;
      first: sum = sum * 3 + in[n];
      if (sum % 7 == 0) goto end;
      second: sum ^= n << 4;
      if (n-- > 0) goto first;
      end: *out = sum;)"},
    {"SwitchAndLeavingTwoLoops", R"(
      *out = 0;
      for (int i = 0; i < 6; i++)
        for (int j = 0; j < 6; j++)
          switch (in[i * 6 + j] % 23) {
            case 0: return;
            case 1: *out += 3;
            case 2: continue;
            case 3: j = 6; break;
            default: *out = *out * 5 + j;
          })"},
    {"ValuesFromEachWayOutOfALoop", R"(
      uint sum = x, way = 0, i = 0, j = 0;
      for (; i < 7; i++) {
        for (j = 0; j < 8; j++) {
          const uint word = in[8 * i + j];
          if (word & 1) {
            sum += word;
            if (sum % 29 == 0) { way = sum; goto end; }
            if (sum % 7 == 0) goto next;
          }
          if (word % 13 == 0) break;
          sum ^= word >> j;
        }
        if (sum % 5 == 0) { way = 1; break; }
        next: sum *= 3;
      }
      end: *out = upsample(sum ^ way, 8 * i + j);)"},
    {"PrivateArrayTooLargeForADriver", R"(
      uint large[6000];
      for (int i = 0; i < 60; i++) large[i * 100 + x % 100] = in[i];
      *out = large[in[1] % 60 * 100 + x % 100];)"},
    {"Collectives",
     "*out = work_group_scan_inclusive_add((ulong)x) ^ work_group_reduce_max(x) ^ work_group_any(x < 9);"},
    {"Atomics", R"(
      local uint counts[4];
      if (t < 4) counts[t] = 0;
      barrier(CLK_LOCAL_MEM_FENCE);
      atomic_add(counts + x % 4, in[1]);
      barrier(CLK_LOCAL_MEM_FENCE);
      atomic_xor((global uint*)(out - t), x);
      atomic_max((global uint*)(out - t + 1), counts[t % 4] >> t % 5);)"},
    {"WideAndSignedIntegers", R"(
      long a = upsample((int)x, in[1]), b = upsample((int)in[2] >> 20, in[3]);
      *out = mul_hi(a, b) + a % b + a / b + (int)x % (char)(in[4] | 1) + clz(b) + rotate(a, b) + mad_sat(a, b, a);)"},
    {"ConversionsThereAndBack", R"(
      *out = (int)(float)(int)x ^ as_uint(convert_float_rtz(in[1])) ^ (ulong)(float)upsample(in[2] / 2, in[3]);)"},
    {"ExactArithmetic", R"(
      float a = (int)x * 0x1p-20f, b = in[1] * 0x1p-9f;
      *out = upsample(as_uint(a / b), as_uint(sqrt(b))) ^ as_uint(fma(a, b, -(a * b)));)"},
    {"RemaindersOfTinyDivisors", R"(
      const float a = as_float(x & 0xfeffffff | 0x800000), b = as_float(in[1] & 0x83ffffff | 0x800000);
      int quotient;
      *out = upsample(flushed(fmod(a, b)), flushed(remquo(a, b, &quotient)));
      *out += quotient + 3 * flushed(remainder(a, b));)",
     "uint flushed(float x) { return as_uint(x) & 0x7f800000 ? as_uint(x) : 0; }"},
    {"StepsAmongSubnormals", R"(
      const float a = as_float(x & 0x80000003), b = as_float(in[1] & 0x80800003);
      *out = upsample(as_uint(nextafter(a, b)), as_uint(nextafter(b, a)));)"},
};

class VulkanLanguage : public OpenClTest, public testing::WithParamInterface<Case> {
 protected:
  std::vector<cl_ulong> results() {
    constexpr size_t kItems = 256;
    std::vector<cl_uint> in(64 * kItems);
    std::ranges::generate(in, std::mt19937(1));
    cl_mem out = buffer(std::vector<cl_ulong>(kItems));
    const std::string source = std::string(GetParam().before) + R"(
        kernel void k(global const uint* in, global ulong* out) {
          in += 64 * get_global_id(0);
          out += get_global_id(0);
          const uint x = *in, t = get_local_id(0);)" +
                               GetParam().body + "}";
    run(compile(source, "-cl-std=CL3.0 -cl-fp32-correctly-rounded-divide-sqrt"), {{kItems}, {64}}, buffer(in), out);
    return read<cl_ulong>(out);
  }
};

TEST_P(VulkanLanguage, AgreesWithTheCpu) {
  const std::vector<cl_ulong> got = results();
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, nullptr));
  check(open_context(nullptr));
  EXPECT_EQ(got, results());
}

INSTANTIATE_TEST_SUITE_P(, VulkanLanguage, testing::ValuesIn(kCases), [](const auto& test) { return test.param.name; });

}  // namespace
}  // namespace heddle::test
