// Kernels that get a special plan, or several that take turns. CTest also runs these with each plan alone.
#include <random>

#include "kernels/kernel_test.h"

namespace heddle::test {
namespace {

using Plans = KernelTest;

TEST_F(Plans, TakeTurnsWithinOneLaunch) {
  std::vector<int> factors(100'003);
  launch(R"(kernel void k(global int* factors) {
           int n = get_global_id(0), d = 2;
           while (d * d <= n && n % d != 0) d++;
           factors[n] += d;
         })",
         {{factors.size()}}, factors);
  for (int n = 0; n < std::ssize(factors); n++) {
    int d = 2;
    while (d * d <= n && n % d != 0) d++;
    ASSERT_EQ(factors[n], d) << n;
  }
}

TEST_F(Plans, ASharedDivisorIsExactAtTheEndsOfTheRange) {
  for (uint32_t divisor : {1U, 3U, 49U, 65535U, 0x7fffffffU, 0x80000000U, 0xfffffffdU}) {
    std::vector<uint32_t> values = samples<uint32_t>(512, 1), whole(values.size()), with_sign(values.size());
    for (size_t i = 0; i < 384; i++) values[i] = values[i] / divisor * divisor + i % 3 - 1;
    launch(R"(kernel void k(global const uint* values, global uint* whole, global int* with_sign, uint divisor) {
             size_t i = get_global_id(0);
             whole[i] = values[i] / divisor;
             with_sign[i] = (int)values[i] % (int)divisor;
           })",
           {{values.size()}}, values, whole, with_sign, divisor);
    for (size_t i = 0; i < values.size(); i++) {
      ASSERT_EQ(whole[i], values[i] / divisor) << values[i] << " / " << divisor;
      ASSERT_EQ(int32_t(with_sign[i]), int32_t(values[i]) % int32_t(divisor)) << values[i] << " % " << divisor;
    }
  }
}

TEST_F(Plans, LongDivisionIsExactAtEveryMagnitude) {
  std::mt19937_64 random(1);
  std::vector<uint64_t> a(size_t{64} * 64 * 8), b(a.size());
  for (size_t i = 0; i < a.size(); i++) {
    b[i] = std::max<uint64_t>((i & 8192 ? UINT64_MAX : random()) >> i % 64, 1);
    a[i] = (i & 16384 ? UINT64_MAX : random()) >> i / 64 % 64;
    if (i & 4096) a[i] = a[i] / b[i] * b[i] - random() % 2;
  }
  const auto quotients = evaluate<uint64_t>("a / b", 1, a, b),
             remainders = evaluate<uint64_t>("(long)a % (long)b", 1, a, b);
  for (size_t i = 0; i < a.size(); i++) {
    ASSERT_EQ(quotients[i], a[i] / b[i]) << a[i] << " / " << b[i];
    ASSERT_EQ(int64_t(remainders[i]), int64_t(b[i]) == -1 ? 0 : int64_t(a[i]) % int64_t(b[i])) << a[i] << " % " << b[i];
  }
}

TEST_F(Plans, IdsKeepTheirMeaningWhenLanesFollowDimensionOne) {
  for (const std::vector<size_t>& local : {std::vector<size_t>{}, {4, 8}, {3, 20}}) {
    const std::string more = local.empty() ? "0" : "get_local_id(0) + 32 * get_local_id(1) + 1024 * get_group_id(1)";
    std::vector<uint32_t> out(size_t{36} * 200);
    launch(R"(kernel void k(global uint* out) {
             size_t row = get_global_id(0) - get_global_offset(0), column = get_global_id(1) - get_global_offset(1);
             out[row * get_global_size(1) + column] += get_global_id(0) << 24 | ()" +
               more + ");}",
           {{36, 200}, local, {5, 9}}, out);
    for (uint32_t row = 0; row < 36; row++)
      for (uint32_t column = 0; column < 200; column++)
        ASSERT_EQ(out[row * 200 + column],
                  (row + 5) << 24 |
                      (local.empty() ? 0 : row % local[0] + 32 * (column % local[1]) + 1024 * (column / local[1])));
  }
}

TEST_F(Plans, AShortPrivateTableIsSortedInPlace) {
  std::vector<int> values = samples<int>(size_t{6} * 500, 3), expected = values;
  for (auto row = expected.begin(); row != expected.end(); row += 6) std::sort(row, row + 6);
  launch(R"(kernel void k(global int* values) {
           global int* row = values + 6 * get_global_id(0);
           int table[6] = {0};
           for (int count = 0; count < 6; count++) {
             int at = count;
             for (; at > 0 && table[at - 1] > row[count]; at--) table[at] = table[at - 1];
             table[at] = row[count];
           }
           for (int i = 0; i < 6; i++) row[i] = table[i];
         })",
         {{500}}, values);
  EXPECT_EQ(values, expected);
}

TEST_F(Plans, ShortVectorsOfNeighboursShareARegister) {
  std::vector<int> in(size_t{4} * 1001), out(in.size());
  std::iota(in.begin(), in.end(), -2000);
  int rounds = 3;
  launch(R"(kernel void k(global const int4* in, global int4* out, int rounds) {
           float4 v = convert_float4(in[get_global_id(0)]);
           for (int i = 0; i < rounds; i++) v = v.yzwx + select(v, (float4)(1, 2, 3, 4), v < 0) + (float4)(v.x, 0, 0, 0);
           out[get_global_id(0)] = convert_int4(v);
         })",
         {{1001}}, in, out, rounds);
  for (size_t first = 0; first < in.size(); first += 4)
    for (int round = 0; round < rounds; round++) {
      const std::array v{in[first], in[first + 1], in[first + 2], in[first + 3]};
      for (int i = 0; i < 4; i++) in[first + i] = v[(i + 1) % 4] + (v[i] < 0 ? i + 1 : v[i]) + (i == 0 ? v[0] : 0);
    }
  EXPECT_EQ(out, in);
}

TEST_F(Plans, ALoadThatMovesUpNeverPassesAStoreThatMovesDown) {
  std::vector<int> words(size_t{8} * 64, 1), expected = words;
  for (size_t i = 0; i < 64; i++) expected[8 * i + 1] = 3, expected[8 * i + 2] = 50;
  // The two spellings of one address keep LLVM from forwarding the store.
  launch(R"(kernel void k(global int* words) {
           int id = get_global_id(0);
           words[8 * id + 2] = 40;
           global int* own = (global int*)((global char*)words + 32 * (long)id);
           words[8 * id + 1] += 2;
           own[2] += 10;
         })",
         {{64}}, words);
  EXPECT_EQ(words, expected);
}

TEST_F(Plans, CountsArriveAlsoWhenTheirPlacesCollide) {
  std::vector<uint32_t> keys = samples<uint32_t>(200'000, 2), counts(20'011, 7), expected = counts;
  for (const uint32_t key : keys) expected[key % counts.size()] += key >> 20;
  launch(R"(kernel void k(global const uint* keys, global uint* counts) {
           uint key = keys[get_global_id(0)];
           atomic_add(counts + key % 20011, key >> 20);
         })",
         {{keys.size()}}, keys, counts);
  EXPECT_EQ(counts, expected);
}

TEST_F(Plans, AWorkItemSeesItsOwnCount) {
  std::vector<int> counts(1000), seen(1000);
  launch(R"(kernel void k(global int* counts, global int* seen) {
           size_t i = get_global_id(0);
           atomic_add(counts + i, 5);
           seen[i] = counts[i];
         })",
         {{counts.size()}}, counts, seen);
  EXPECT_EQ(seen, std::vector<int>(1000, 5));
}

TEST_F(Plans, AGridStrideLoopEndsForEachWorkItemInItsOwnRound) {
  std::vector<int> values(50'021), sums(768), expected(sums.size());
  std::iota(values.begin(), values.end(), 0);
  for (int id = 0; id < 700; id++)
    for (int i = id; i < std::ssize(values) && i % 97 != 96; i += 768) expected[id] += i;
  int count = static_cast<int>(values.size());
  launch(R"(kernel void k(global const int* values, global int* sums, int count) {
           if (get_global_id(0) >= 700) return;
           int sum = 0;
           for (int i = get_global_id(0); i < count && values[i] % 97 != 96; i += get_global_size(0)) sum += values[i];
           sums[get_global_id(0)] = sum;
         })",
         {{sums.size()}, {48}}, values, sums, count);
  EXPECT_EQ(sums, expected);
}

}  // namespace
}  // namespace heddle::test
