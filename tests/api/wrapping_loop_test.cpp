// Grid-stride loops over several dimensions, whose first round the compiler peels.
#include <random>

#include "support/opencl_test.h"

namespace heddle::test {
namespace {

using WrappingLoops = OpenClTest;

TEST_F(WrappingLoops, VisitEachElementOnceForAnyRange) {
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

}  // namespace
}  // namespace heddle::test
