// Seeded runs of what SYCL wraps around a lambda, which the compiler takes apart again.
#include <random>

#include "support/opencl_test.h"

namespace heddle::test {
namespace {

using LambdaKernels = OpenClTest;

TEST_F(LambdaKernels, AWrappingLoopVisitsEachElementOnceForAnyRange) {
  std::mt19937 random(1);
  for (const int dimensions : {2, 3}) {
    cl_kernel k = compile(R"(
      kernel void k(global int* visits, ulong4 sizes) {
        ulong first[3] = {get_global_id(0), get_global_id(1), get_global_id(2)}, at[3] = {first[0], first[1], first[2]};
        ulong step[3] = {get_global_size(0), get_global_size(1), get_global_size(2)}, end[3] = {sizes.x, sizes.y, sizes.z};
        for (bool more = at[0] < end[0] && at[1] < end[1] && at[2] < end[2]; more;) {
          visits[(at[2] * end[1] + at[1]) * end[0] + at[0]] += 1;
          more = false;
          for (int d = 0; d < DIMENSIONS; d++) {
            at[d] += step[d];
            if ((more = at[d] < end[d])) break;
            at[d] = first[d];
          }
        }
      })",
                          "-DDIMENSIONS=" + std::to_string(dimensions));
    for (int round = 0; round < 20; round++) {
      cl_ulong4 sizes{{1, 1, 1}};
      Range range;
      for (int d = 0; d < dimensions; d++) {
        sizes.s[d] = 1 + random() % 70;
        range.global.push_back(1 + random() % 70);
      }
      const size_t count = sizes.s[0] * sizes.s[1] * sizes.s[2];
      cl_mem visits = buffer(std::vector<cl_int>(count));
      run(k, range, visits, sizes);
      EXPECT_EQ(read<cl_int>(visits), std::vector<cl_int>(count, 1)) << dimensions << " dimensions, round " << round;
    }
  }
}

TEST_F(LambdaKernels, ACopiedArgumentKeepsItsValues) {
  std::mt19937 random(1);
  std::array<cl_int, 64> table{};
  for (cl_int& entry : table) entry = static_cast<cl_int>(random());
  for (int round = 0; round < 6; round++) {
    const size_t before = 1 + random() % 9, step = random() % 64, changed = round % 2 ? random() % 64 : table.size();
    cl_kernel k = compile(R"(
      typedef struct { int entries[64]; } Table;
      int look_up(Table table, int i) {
        struct { int unused[BEFORE]; Table table; } outer;
        outer.table = table;
        if (CHANGED < 64) outer.table.entries[CHANGED] = 0;
        return outer.table.entries[i * STEP % 64];
      }
      kernel void k(global int* out, Table table) { out[get_global_id(0)] = look_up(table, get_global_id(0)); })",
                          "-DBEFORE=" + std::to_string(before) + " -DSTEP=" + std::to_string(step) +
                              " -DCHANGED=" + std::to_string(changed));
    std::vector<cl_int> expected(100);
    cl_mem out = buffer(expected);
    for (size_t i = 0; i < expected.size(); i++) expected[i] = i * step % 64 == changed ? 0 : table[i * step % 64];
    run(k, {{expected.size()}}, out, table);
    EXPECT_EQ(read<cl_int>(out), expected) << "round " << round;
  }
}

}  // namespace
}  // namespace heddle::test
