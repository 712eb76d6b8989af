// Valid kernels on which a plausible fact about addresses, memory or work-items is false.
#include "kernels/kernel_test.h"

namespace heddle::test {
namespace {

using Facts = KernelTest;
using Words = std::vector<uint32_t>;

Words words_of(size_t count, const std::function<uint32_t(uint32_t)>& value) {
  Words words(count);
  for (uint32_t i = 0; i < count; i++) words[i] = value(i);
  return words;
}

constexpr uint32_t kLeaves = 1 << 14;

/// `deep` is far too large to inline, and runs `leaf` kLeaves times.
std::string call_tree(const std::string& parameter, const std::string& leaf) {
  std::string text = "void f0(" + parameter + ") { " + leaf + " }\n";
  for (int level = 1; level <= 14; level++) {
    const std::string call = "f" + std::to_string(level - 1) + "(p); ";
    text += "void f" + std::to_string(level) + "(" + parameter + ") { ";
    text += call + call + "}\n";
  }
  return text + "#define deep f14\n";
}

TEST_F(Facts, LanesThatPassAGuardNeedNotBeAStrideApart) {
  for (uint32_t factor : {2654435761U, 0x20000001U, 0xc0000003U}) {
    Words in = words_of(50000, [](uint32_t i) { return i + 1; }), out(32768);
    launch("kernel void k(global uint* out, global const uint* in) { uint i = get_global_id(0), h = i * " +
               std::to_string(factor) + "u; if (h < 50000) out[i] = in[h]; }",
           {{out.size()}}, out, in);
    EXPECT_EQ(out, words_of(out.size(), [&](uint32_t i) { return i * factor < 50000 ? i * factor + 1 : 0; })) << factor;
  }
}

TEST_F(Facts, AStrideMayBeSmallOnlyInItsLowHalf) {
  Words out(512);
  uint64_t limit = uint64_t{77} << 32;
  launch(R"(kernel void k(global uint* out, ulong limit) {
           uint i = get_global_id(0);
           out[i] = ((ulong)(i + 3) << 32 | i) < limit ? 1 : 2;
         })",
         {{out.size()}}, out, limit);
  EXPECT_EQ(out, words_of(out.size(), [](uint32_t i) { return i < 74 ? 1 : 2; }));
}

TEST_F(Facts, WorkItemsMayReadOnePlaceAndSeeDifferentValues) {
  Words out(256);
  uint32_t first = 40;
  launch(R"(kernel void k(global uint* out, uint first) {
           local uint cell;
           uint t = get_local_id(0), i = get_global_id(0);
           if (t == 0) cell = first;
           barrier(CLK_LOCAL_MEM_FENCE);
           uint seen = t == 2 ? cell : 0;
           out[i] = 5;
           if (t == 2) cell = 2;
           barrier(CLK_LOCAL_MEM_FENCE);
           if (t == 2) out[i] = seen + cell;
         })",
         {{out.size()}, {128}}, out, first);
  EXPECT_EQ(out, words_of(out.size(), [](uint32_t i) { return i % 128 == 2 ? 42 : 5; }));
}

TEST_F(Facts, CollectivesKeepTheirOrderWhenDimension1IsInnermost) {
  Words out(size_t{16} * 16);
  uint32_t columns = 16;
  launch(R"(kernel void k(global uint* out, uint columns) {
           uint at = get_global_id(0) * columns + get_global_id(1);
           out[at] = work_group_scan_inclusive_add(out[at] + 1) + 100 * work_group_reduce_add(1u);
         })",
         {{16, 16}, {8, 4}}, out, columns);
  EXPECT_EQ(out, words_of(out.size(), [](uint32_t at) { return 3201 + at / 16 % 8 + at % 4 * 8; }));
}

TEST_F(Facts, AStoreToOneComponentLeavesTheOthers) {
  Words out(512);
  launch(R"(kernel void k(global uint4* out) {
           uint i = get_global_id(0);
           switch (i % 4) {
             case 0: out[i / 4].x = i; break;
             case 1: out[i / 4].s1 += i; break;
             case 2: out[i / 4].hi = (uint2)(i, i + 1);
           }
         })",
         {{out.size()}, {64}}, out);
  EXPECT_EQ(out, words_of(out.size(), std::identity()));
}

TEST_F(Facts, ACalleeMayWriteThroughAnInteger) {
  Words out(64), counts(64);
  launch(call_tree("uintptr_t p", "*(global uint*)p += 1;") + R"(
         kernel void k(global uint* out, global uint* counts) {
           uint i = get_global_id(0), before = counts[i];
           deep((uintptr_t)(counts + i));
           out[i] = counts[i] - before;
         })",
         {{out.size()}}, out, counts);
  EXPECT_EQ(out, Words(64, kLeaves));
}

TEST_F(Facts, ACalleeMayAskForItsIds) {
  Words out(96);
  launch(call_tree("uint* p", "*p += get_local_id(0) + get_group_id(0);") +
             "kernel void k(global uint* out) { uint sum = 0; deep(&sum); out[get_global_id(0)] = sum; }",
         {{out.size()}, {24}}, out);
  EXPECT_EQ(out, words_of(out.size(), [](uint32_t i) { return kLeaves * (i % 24 + i / 24); }));
}

TEST_F(Facts, ACalleeMayWriteAnyFieldOfAStruct) {
  for (const auto& [leaf, added] : {std::pair("p[1] += 1;", kLeaves * 100), std::pair("p[-1] += 1;", kLeaves),
                                    std::pair("p[p[0] - 9] += 1;", kLeaves * 100), std::pair("", 0U)}) {
    Words out(64);
    launch(call_tree("int* p", leaf) + R"(
           kernel void k(global uint* out) {
             int i = get_global_id(0), fields[4] = {i, 10, 0, i};
             out[i] = fields[3] + fields[1];
             deep(fields + 1);
             out[i] += fields[0] + 100 * fields[2] + fields[3];
           })",
           {{out.size()}}, out);
    EXPECT_EQ(out, words_of(out.size(), [&](uint32_t i) { return 3 * i + 10 + added; })) << leaf;
  }
}

TEST_F(Facts, LentMemoryMayBeLessAlignedThanItsType) {
  alignas(128) std::array<uint32_t, 1028> block{};
  std::iota(block.begin(), block.end(), 0);
  cl_mem lent = keep(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 4096, &block[4], nullptr), clReleaseMemObject);
  run(compile("kernel void k(global uint16* data) { data[get_global_id(0)] *= 2; }"), {{64}}, lent);
  EXPECT_EQ(read<uint32_t>(lent), words_of(1024, [](uint32_t i) { return 2 * (i + 4); }));
}

TEST_F(Facts, VolatilePrivateVariablesStopReassociation) {
  options = "-cl-fast-relaxed-math";
  std::vector<float> lost(64, 1e-9F);
  launch(R"(kernel void k(global float* lost) {
           size_t i = get_global_id(0);
           volatile float sum = 1 + lost[i];
           volatile float kept = sum - 1;
           lost[i] -= kept;
         })",
         {{lost.size()}}, lost);
  EXPECT_EQ(lost, std::vector(64, 1e-9F));
}

TEST_F(Facts, PointersIntoOneArrayMayBeCompared) {
  Words out(64);
  uint32_t skip = 3;
  launch(R"(kernel void k(global uint* out, uint skip) {
           uint i = get_global_id(0);
           global uint *base = out + skip, *p = base + i % 7, *q = base + i % 5;
           out[i] = (p < q) + 2 * (uint)(p - out);
         })",
         {{out.size()}}, out, skip);
  EXPECT_EQ(out, words_of(out.size(), [](uint32_t i) { return (i % 7 < i % 5) + 2 * (3 + i % 7); }));
}

TEST_F(Facts, APaddedWindowIsRightAtEveryWidth) {
  for (uint32_t width : {1U, 5U, 24U, 56U}) {
    Words in = words_of(size_t{3} * 9 * width, [](uint32_t i) { return i * i; }), out(size_t{2} * 9 * width);
    launch(R"(kernel void k(global uint* out, global const uint* in, int width) {
             int n = get_global_id(0), p = n % (9 * width), y = p / width, x = p % width;
             uint sum = 0;
             in += y * width + x;
             #pragma nounroll
             for (int plane = 0; plane < 3; plane++, in += 9 * width) {
               if (x > 0) sum = sum * 3 + in[-1];
               if (y < 8) sum = sum * 3 + in[width];
             }
             out[n] = sum;
           })",
           {{out.size()}}, out, in, width);
    const auto window = [&](uint32_t n) {
      uint32_t sum = 0;
      for (uint32_t p = n % (9 * width), at = p; at < in.size(); at += 9 * width) {
        if (p % width > 0) sum = sum * 3 + in[at - 1];
        if (p / width < 8) sum = sum * 3 + in[at + width];
      }
      return sum;
    };
    EXPECT_EQ(out, words_of(out.size(), window)) << width;
  }
}

TEST_F(Facts, AStridingLoopMayBeInsideACycleWithTwoWaysIn) {
  Words in(1024, 1), out(64);
  uint32_t n = 1024;
  launch(R"(kernel void k(global uint* out, global const uint* in, uint n) {
           uint g = get_global_id(0), pass = 0, sum = 0;
           if (g < n / 32) goto inside;
           for (; pass < n / 300; pass++) {
             sum += 100;
           inside:
             for (uint i = g; i < n; i += get_global_size(0)) sum += in[i];
           }
           out[g] = sum;
         })",
         {{out.size()}, {64}}, out, in, n);
  EXPECT_EQ(out, words_of(out.size(), [](uint32_t g) { return g < 32 ? 248 : 348; }));
}

TEST_F(Facts, ACallMayPassMoreVectorsThanRegistersHold) {
  // One of the two has its vectors 8 bytes further up the stack. They are too large to be inlined everywhere.
  const std::string source = R"(
    #define EIGHT(x) x x x x x x x x
    #define VECTORS uint4 a, uint4 b, uint4 c, uint4 d, uint4 e, uint4 f
    #define BODY { EIGHT(EIGHT(EIGHT(a = (a ^ a >> 3) * b + f;))) return a + c + d + e + i; }
    #define GIVEN sum, one, one, one, one * 2, one * n
    uint4 near(uint i, VECTORS) BODY
    uint4 far(ulong p, ulong q, uint i, VECTORS) BODY
    kernel void k(global uint* out, uint n) {
      uint4 sum = get_global_id(0), one = n / 7;
      EIGHT(sum = near(n, GIVEN); sum = far(n, n, n, GIVEN); sum = near(n, GIVEN); sum = far(n, n, n, GIVEN);)
      out[get_global_id(0)] = sum.x + sum.w;
    })";
  Words out(8);
  uint32_t n = 7;
  launch(source, {{out.size()}}, out, n);
  EXPECT_EQ(out, words_of(out.size(), [](uint32_t sum) {
              for (int call = 0; call < 32; ++call, sum += 11)
                for (int step = 0; step < 512; ++step) sum = (sum ^ sum >> 3) + 7;
              return 2 * sum;
            }));
}

TEST_F(Facts, AGuardedAddressMayComeFromADivision) {
  Words in(260, 1), out(260);
  uint32_t n = 33, width = 65;
  launch(R"(kernel void k(global uint* out, global const uint* in, uint n, uint width) {
           uint g = get_global_id(0), sum = 0;
           for (uint i = 0; i < n; i++) {
             int u = g % width + i - 3;
             if (u >= 0 && u < width) sum += in[g / width * width + u] * in[i];
           }
           for (uint i = 0; i < in[g]; i += in[i]) sum += 100;
           out[g] = sum;
         })",
         {{out.size()}}, out, in, n, width);
  EXPECT_EQ(out, words_of(out.size(),
                          [](uint32_t g) { return 100 + std::min(g % 65 + 30, 65U) - (std::max(g % 65, 3U) - 3); }));
}

TEST_F(Facts, BytesMayTakeTicketsUnderAGuard) {
  std::vector<uint8_t> in(1024);
  for (size_t i = 0; i < in.size(); i += 3) in[i] = 200;
  Words out(1025);
  launch(R"(kernel void k(global uint* out, global const uchar* in) {
           if (in[get_global_id(0)] > 128) out[1 + atomic_inc(out)] = 1;
         })",
         {{in.size()}}, out, in);
  EXPECT_EQ(out, words_of(out.size(), [](uint32_t i) { return i == 0 ? 342 : i <= 342; }));
}

TEST_F(Facts, WideVectorsMayBranchAlikeOnlyInPairs) {
  std::vector<float> out(size_t{4} * 128, 1);
  int n = 3;
  launch(R"(kernel void k(global float4* out, int n) {
           float4 sum = 0;
           for (int round = 0; round < n; round++) {
             if (get_local_id(0) & 2) out[get_global_id(0)] *= 2;
             else sum += out[get_global_id(0)];
           }
           out[get_global_id(0)] += sum;
         })",
         {{128}, {32}}, out, n);
  for (size_t i = 0; i < out.size(); i++) ASSERT_EQ(out[i], i / 4 & 2 ? 8 : 4) << i;
}

TEST_F(Facts, ASumIsWholeAfterABarrier) {
  Words sums(8), seen(8);
  launch(R"(kernel void k(global uint* sums, global uint* seen) {
           atomic_add(sums + get_group_id(0), 2);
           work_group_barrier(CLK_GLOBAL_MEM_FENCE, memory_scope_device);
           if (get_local_id(0) == 0) seen[get_group_id(0)] = atomic_or(sums + get_group_id(0), 0);
         })",
         {{512}, {64}}, sums, seen);
  EXPECT_EQ(seen, Words(8, 128));
}

TEST_F(Facts, FastMathGivesTheSameBitsForEveryLaunch) {
  options = "-cl-fast-relaxed-math";
  const auto results = [&](const Range& range) {
    std::vector<float> values(480);
    std::iota(values.begin(), values.end(), 1.7F);
    launch(R"(kernel void k(global float* values) {
             float x = values[get_global_id(0)], sum = 0;
             for (uint i = 0; i < get_global_size(0) / 96; i++) sum += x / (i + 3) + 0.1f * x;
             values[get_global_id(0)] = sum * get_num_groups(1) + x * 0.3f;
           })",
           range, values);
    return values;
  };
  EXPECT_EQ(results({{480}}), results({{480}, {3}}));
  EXPECT_EQ(results({{480}}), results({{480, 1}, {32, 1}}));
}

}  // namespace
}  // namespace heddle::test
