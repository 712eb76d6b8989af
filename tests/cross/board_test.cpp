// What a board's processor may do in a way of its own: the operations that it lacks, subnormals and narrow addresses.
// CTest also runs these at width 1 and as the reference.
#include "kernels/kernel_test.h"

namespace heddle::test {
namespace {

constexpr size_t kCount = 2050;  // Some work-items are left over from any vector.

class Board : public KernelTest {
 protected:
  template <class T>
  std::vector<T> normal_samples(unsigned seed) {
    std::vector<T> values = samples<T>(kCount, seed);
    if (flushes<T>()) std::ranges::replace_if(values, [](T x) { return is_subnormal<T>(widen(x)); }, T{0});
    return values;
  }

  template <class T>
  void expect_exact_rounding() {
    const std::vector<T> a = normal_samples<T>(1), b = normal_samples<T>(2);
    const std::pair<const char*, Real (*)(Real, Real)> functions[] = {
        {"floor(a)", [](Real x, Real) { return std::floor(x); }},
        {"ceil(a)", [](Real x, Real) { return std::ceil(x); }},
        {"trunc(a)", [](Real x, Real) { return std::trunc(x); }},
        {"rint(a)", [](Real x, Real) { return std::rint(x); }},
        // The sum gives a zero one sign.
        {"fmin(a, b) + 0", [](Real x, Real y) { return std::fmin(x, y) + 0; }},
        {"fmax(a, b) + 0", [](Real x, Real y) { return std::fmax(x, y) + 0; }}};
    for (const auto& [call, exact] : functions) {
      const std::vector<T> results = evaluate<T>(call, 1, a, b);
      for (size_t i = 0; i < kCount; i++)
        ASSERT_EQ(ulp_error(results[i], exact(widen(a[i]), widen(b[i]))), 0)
            << type_name<T>() << " " << call << " of " << widen(a[i]) << " and " << widen(b[i]);
    }
  }

  template <class Integer, class Float>
  void expect_exact_conversions() {
    std::vector<Integer> integers = samples<Integer>(kCount, 1);
    // Just past a tie, by less than a double can tell.
    integers[0] = (Integer{1} << 62) + (Integer{1} << 38) + 1;
    integers[1] = 0 - integers[0];
    std::vector<Float> reals(integers.begin(), integers.end());
    EXPECT_EQ(evaluate<Float>("a", 1, integers), reals);
    for (Float& x : reals) x *= static_cast<Float>(0.7);
    EXPECT_EQ(evaluate<Integer>("a", 1, reals), std::vector<Integer>(reals.begin(), reals.end()));
  }

  template <class T>
  void expect_exact_division() {
    std::vector<T> a = samples<T>(kCount, 1), b = samples<T>(kCount, 2), results(5 * kCount);
    std::ranges::replace_if(b, [](T x) { return x == 0 || x == T(-1); }, T{3});
    for (T shared : {b[0], b[1], b[2], T{1}, std::numeric_limits<T>::max()}) {
      launch("#define T " + type_name<T>() + R"(
             kernel void k(global T* out, global T* a, global T* b, T shared) {
               size_t i = get_global_id(0);
               out += 5 * i;
               out[0] = a[i] / b[i], out[1] = a[i] % b[i], out[2] = a[i] / shared, out[3] = a[i] % shared;
               out[4] = a[i] / 7;
             })",
             {{kCount}}, results, a, b, shared);
      for (size_t i = 0; i < kCount; i++)
        ASSERT_EQ(std::vector<T>(&results[5 * i], &results[5 * i] + 5),
                  (std::vector<T>{T(a[i] / b[i]), T(a[i] % b[i]), T(a[i] / shared), T(a[i] % shared), T(a[i] / 7)}))
            << type_name<T>() << " " << +a[i] << " by " << +b[i] << " and " << +shared;
    }
  }
};

TEST_F(Board, RoundingAndMinimaAreExact) {
  expect_exact_rounding<Half>();
  expect_exact_rounding<float>();
  expect_exact_rounding<double>();
}

TEST_F(Board, LongsConvertExactly) {
  expect_exact_conversions<int64_t, float>();
  expect_exact_conversions<int64_t, double>();
  expect_exact_conversions<uint64_t, float>();
  expect_exact_conversions<uint64_t, double>();
}

TEST_F(Board, DivisionIsExact) {
  expect_exact_division<int16_t>();
  expect_exact_division<int32_t>();
  expect_exact_division<uint32_t>();
  expect_exact_division<int64_t>();
  expect_exact_division<uint64_t>();
}

TEST_F(Board, TheHardestAngleIsReduced) {
  EXPECT_LE(ulp_error(evaluate<double>("cos(a)", 1, std::vector{0x1.6ac5b262ca1ffp+849})[0], -4.6871659242546276e-19L),
            4);
}

TEST_F(Board, SubnormalFloatsAreTreatedAsTheDeviceSays) {
  const std::vector<float> tiny(kCount, 0x1p-140F), small(kCount, 0x1p-100F);
  const auto each = [&](float exact) { return std::vector<float>(kCount, flushes<float>() ? 0 : exact); };
  EXPECT_EQ(evaluate<float>("a * 0x1p-40f", 1, small), each(0x1p-140F));
  EXPECT_EQ(evaluate<float>("a / 0x3p-40f", 1, tiny), each(0x1p-100F / 3));
  EXPECT_EQ(evaluate<float>("sqrt(a)", 1, tiny), each(0x1p-70F));
  EXPECT_EQ(evaluate<float>("a > 0", 1, tiny), each(1));
  // The optimiser works these out, or sees that they change nothing.
  EXPECT_EQ(evaluate<float>("(a = 0x1p-100f, b = 0x1p-40f, a * b)", 1, small, small), each(0x1p-140F));
  EXPECT_EQ(evaluate<float>("(b = 1, a * b)", 1, tiny, small), each(0x1p-140F));
  EXPECT_EQ(evaluate<float>("a / (b > 0 ? 1 : b)", 1, tiny, small), each(0x1p-140F));
  EXPECT_EQ(evaluate<float>("a", 1, tiny), tiny);
}

TEST_F(Board, SubnormalDoublesAreKeptBesideFloats) {
  EXPECT_EQ(evaluate<double>("a * (b * b)", 1, std::vector(kCount, 0x1p-1000), std::vector(kCount, 0x1p-25F)),
            std::vector(kCount, 0x1p-1050));
}

TEST_F(Board, TheHostKeepsItsSubnormals) {
  evaluate<float>("a * a", 1, std::vector{2.0F});
  const volatile float small = 0x1p-100F;
  EXPECT_EQ(std::bit_cast<uint32_t>(small * 0x1p-49F), 1U);
}

TEST_F(Board, AddressesAreAsWideAsTheHosts) {
  EXPECT_EQ(info<cl_uint>(clGetDeviceInfo, device, CL_DEVICE_ADDRESS_BITS), 8 * sizeof(void*));
  std::vector<uint32_t> sizes(3);
  launch(R"(kernel void k(global uint* out) {
           out[0] = sizeof(size_t), out[1] = sizeof out, out[2] = get_global_id(0) - 1 > UINT_MAX;
         })",
         {{1}}, sizes);
  EXPECT_EQ(sizes, (std::vector<uint32_t>{sizeof(size_t), sizeof(void*), sizeof(size_t) > 4}));
}

TEST_F(Board, IdsReachTheEndOfTheirType) {
  std::vector<uint64_t> ids(70);
  launch("kernel void k(global ulong* out) { out[get_global_id(0) - get_global_offset(0)] = get_global_id(0); }",
         {{ids.size()}, {}, {SIZE_MAX - ids.size()}}, ids);
  for (size_t i = 0; i < ids.size(); i++) ASSERT_EQ(ids[i], SIZE_MAX - ids.size() + i);
}

TEST_F(Board, AVectorInAStructIsAlignedToItsSize) {
  struct Record {
    cl_char tag;
    alignas(16) float values[4];
  };
  Record given{1, {2, 3, 4, 5}};
  std::vector<Record> records(9);
  launch(R"(typedef struct { char tag; float4 values; } Record;
         kernel void k(global Record* out, Record given) {
           out[get_global_id(0)].values = given.values + given.tag;
         })",
         {{records.size()}}, records, given);
  for (const Record& record : records) EXPECT_EQ(std::to_array(record.values), (std::array<float, 4>{3, 4, 5, 6}));
}

TEST_F(Board, AReservationThatItsIdCannotHoldFails) {
  cl_mem pipe = keep(clCreatePipe(context, 0, 1, 1 << 20, nullptr, nullptr), clReleaseMemObject);
  std::vector<int> results(4);
  launch(R"(kernel void k(write_only pipe char p, global int* out) {
           char packet = 1;
           reserve_id_t id = reserve_write_pipe(p, 2047);
           out[0] = write_pipe(p, id, 2046, &packet), out[1] = write_pipe(p, id, 2047, &packet);
           commit_write_pipe(p, id);
           out[2] = get_pipe_num_packets(p), out[3] = is_valid_reserve_id(reserve_write_pipe(p, 2048));
         })",
         {{1}}, pipe, results);
  EXPECT_EQ(results, (std::vector{0, -1, 2047, sizeof(void*) == 8 ? 1 : 0}));
}

}  // namespace
}  // namespace heddle::test
