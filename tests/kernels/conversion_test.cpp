// Conversions in each rounding mode. Real holds every value exactly.
#include "kernels/kernel_test.h"

namespace heddle::test {
namespace {

struct Rounding {
  const char* suffix;
  Real (*round)(Real);
};

const Rounding kRoundings[] = {{"_rte", nearbyintl}, {"_rtz", truncl}, {"_rtp", ceill}, {"_rtn", floorl}};

template <class To>
Real converted(Real x, const Rounding& rounding) {
  if constexpr (kIsReal<To>)
    return round_to<To>(x, rounding.round);
  else
    return std::isnan(x) ? 0
                         : std::clamp(rounding.round(x), widen(std::numeric_limits<To>::min()),
                                      widen(std::numeric_limits<To>::max()));
}

template <class Pair>
class Conversion : public KernelTest {};

template <class From, class To>
using Pair = std::pair<From, To>;

using Pairs = testing::Types<Pair<float, uint8_t>, Pair<float, int16_t>, Pair<float, int32_t>, Pair<float, uint32_t>,
                             Pair<float, int64_t>, Pair<double, int32_t>, Pair<double, uint64_t>, Pair<Half, int8_t>,
                             Pair<int32_t, float>, Pair<uint32_t, float>, Pair<int64_t, float>, Pair<uint64_t, double>,
                             Pair<int64_t, Half>, Pair<double, float>, Pair<double, Half>, Pair<float, Half>,
                             Pair<int32_t, uint8_t>, Pair<uint64_t, int32_t>, Pair<int8_t, uint64_t>>;
TYPED_TEST_SUITE(Conversion, Pairs);

TYPED_TEST(Conversion, RoundsAndSaturates) {
  using To = typename TypeParam::second_type;
  using From = typename TypeParam::first_type;
  auto inputs = samples<From>(4096, 1);
  if (this->template flushes<From>()) std::erase_if(inputs, [](From x) { return is_subnormal<From>(widen(x)); });
  if (this->template flushes<To>()) std::erase_if(inputs, [](From x) { return is_subnormal<To>(widen(x)); });
  if constexpr (!kRealIsWide && !kIsReal<From> && sizeof(From) == 8)
    for (From& x : inputs)
      x = static_cast<double>(x) < 0x1p53 && static_cast<double>(x) > -0x1p53 ? x : x & ~From{0x7ff};
  inputs.resize(inputs.size() / 2 * 2);
  for (const Rounding& rounding : kRoundings) {
    const std::string call = "convert_" + type_name<To>() + "2" + (kIsReal<To> ? "" : "_sat") + rounding.suffix + "(a)";
    const std::vector<To> results = this->template evaluate<To>(call, 2, inputs);
    for (size_t i = 0; i < inputs.size(); i++) {
      const Real expected = converted<To>(widen(inputs[i]), rounding);
      if (std::isnan(expected) && std::isnan(widen(results[i]))) continue;
      ASSERT_EQ(widen(results[i]), expected) << call << " of " << std::hexfloat << widen(inputs[i]);
    }
  }
}

TEST_F(KernelTest, DoubleIsRoundedToHalfOnlyOnce) {
  // Just above a tie, by less than float can tell.
  const std::vector<double> x = {1 + 0x1p-11 + 0x1p-40};
  EXPECT_EQ(widen(evaluate<Half>("(half)a", 1, x).front()), 1 + 0x1p-10);
}

TEST_F(KernelTest, OnlyAlignedHalfVectorsOfThreeArePadded) {
  std::vector<uint16_t> packed(8, 7);
  std::vector<uint16_t> padded(8, 7);
  launch(R"(kernel void k(global half* packed, global half* padded) {
           vstore_half3((float3)(1, 2, -2), 1, packed);
           vstorea_half3(vload_half3(1, packed), 1, padded);
         })",
         {{1}}, packed, padded);
  EXPECT_EQ(packed, (std::vector<uint16_t>{7, 7, 7, 0x3c00, 0x4000, 0xc000, 7, 7}));
  EXPECT_EQ(padded, (std::vector<uint16_t>{7, 7, 7, 7, 0x3c00, 0x4000, 0xc000, 7}));
}

TEST_F(KernelTest, ANarrowStoreTakesTheLowBitsOfARealResult) {
  std::vector<double> reals{1.1, 6.2};
  std::vector<uint32_t> words(3);
  launch(R"(kernel void k(global const double* reals, global uint* words) {
           words[0] = (uint)as_ulong(reals[0] + reals[1]);
           *(global ushort*)(words + 1) = (ushort)as_uint((float)reals[0] + (float)reals[1]);
           *(global uchar*)(words + 2) = (uchar)as_uint((float)reals[0] * (float)reals[1]);
         })",
         {{1}}, reals, words);
  EXPECT_EQ(words,
            (std::vector{static_cast<uint32_t>(std::bit_cast<uint64_t>(1.1 + 6.2)),
                         std::bit_cast<uint32_t>(1.1F + 6.2F) & 0xffff, std::bit_cast<uint32_t>(1.1F * 6.2F) & 0xff}));
}

}  // namespace
}  // namespace heddle::test
