// Atomic functions, with every lane of every group contending for the same words.
#include "kernels/kernel_test.h"

namespace heddle::test {
namespace {

constexpr int kItems = 4096;

TEST_F(KernelTest, AtomicIncrementHandsOutEachValueOnce) {
  std::vector<int> counter(1);
  std::vector<int> seen(kItems);
  launch("kernel void k(global int* counter, global int* seen) { seen[atomic_inc(counter)]++; }", {{kItems}}, counter,
         seen);
  EXPECT_EQ(seen, std::vector(kItems, 1));
}

TEST_F(KernelTest, AtomicMinimumFollowsSignedness) {
  std::vector<int64_t> least(2, 5);
  launch(R"(kernel void k(global long* least) {
           long x = 3 - (long)get_global_id(0);
           atom_min(least, x);
           atom_min((global ulong*)least + 1, (ulong)x);
         })",
         {{kItems}}, least);
  EXPECT_EQ(least, (std::vector<int64_t>{4 - kItems, 0}));
}

TEST_F(KernelTest, CompareExchangeReportsWhatItFound) {
  std::vector<int> total(1);
  launch(R"(kernel void k(global atomic_int* total) {
           int expected = 0;
           while (!atomic_compare_exchange_weak(total, &expected, expected + 2)) {}
         })",
         {{kItems}}, total);
  EXPECT_EQ(total.front(), 2 * kItems);
}

TEST_F(KernelTest, FloatAtomicsWorkInLocalAndGlobalMemory) {
  std::vector<float> totals(2);
  launch(R"(kernel void k(global atomic_float* totals) {
           local atomic_float partial;
           if (get_local_id(0) == 0) atomic_init(&partial, 0);
           barrier(CLK_LOCAL_MEM_FENCE);
           atomic_fetch_add_explicit(&partial, 0.5f, memory_order_relaxed, memory_scope_work_group);
           barrier(CLK_LOCAL_MEM_FENCE);
           if (get_local_id(0) == 0) atomic_fetch_sub(totals, atomic_load(&partial));
           atomic_fetch_max(totals + 1, (float)get_global_id(0));
         })",
         {{kItems}, {64}}, totals);
  EXPECT_EQ(totals, (std::vector<float>{-kItems / 2.0F, kItems - 1}));
}

TEST_F(KernelTest, GenericPointersKnowTheirSpace) {
  std::vector<int> spaces(3);
  launch(R"(kernel void k(global int* spaces) {
           local int shared;
           int own;
           int* choices[] = {spaces, &shared, &own};
           int* p = choices[get_global_id(0)];
           spaces[get_global_id(0)] = (to_global(p) != NULL) + 2 * (to_local(p) != NULL) + 4 * (to_private(p) != NULL);
         })",
         {{3}}, spaces);
  EXPECT_EQ(spaces, (std::vector{1, 2, 4}));
}

}  // namespace
}  // namespace heddle::test
