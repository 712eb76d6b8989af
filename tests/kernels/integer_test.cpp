// Integer and relational functions against 128-bit arithmetic.
#include "kernels/kernel_test.h"

namespace heddle::test {
namespace {

using Wide = _BitInt(128);
using UnsignedWide = unsigned _BitInt(128);

template <class T>
class Integer : public KernelTest {
 protected:
  using Unsigned = std::make_unsigned_t<T>;
  static constexpr int kBits = 8 * sizeof(T);

  static Wide saturate(Wide x) {
    return std::clamp<Wide>(x, std::numeric_limits<T>::min(), std::numeric_limits<T>::max());
  }

  void expect(const std::string& call, Wide (*exact)(T, T, T)) {
    const size_t count = 3 * 512;
    const std::vector<T> a = samples<T>(count, 1);
    const std::vector<T> b = samples<T>(count, 2);
    const std::vector<T> c = samples<T>(count, 3);
    const std::vector<T> results = evaluate<T>("as_" + type_name<T>() + "3(" + call + ")", 3, a, b, c);
    for (size_t i = 0; i < count; i++)
      ASSERT_EQ(+results[i], +static_cast<T>(exact(a[i], b[i], c[i])))
          << call << " of " << +a[i] << ", " << +b[i] << " and " << +c[i];
  }
};

using IntegerTypes = testing::Types<int8_t, uint16_t, int32_t, int64_t, uint64_t>;
TYPED_TEST_SUITE(Integer, IntegerTypes);

TYPED_TEST(Integer, ArithmeticDoesNotOverflow) {
  using T = TypeParam;
  this->expect("abs_diff(a, b)", [](T a, T b, T) { return a > b ? Wide{a} - b : Wide{b} - a; });
  this->expect("add_sat(a, b)", [](T a, T b, T) { return TestFixture::saturate(Wide{a} + b); });
  this->expect("hadd(a, b)", [](T a, T b, T) { return (Wide{a} + b) >> 1; });
  this->expect("rhadd(a, b)", [](T a, T b, T) { return (Wide{a} + b + 1) >> 1; });
  this->expect("mul_hi(a, b)",
               [](T a, T b, T) { return Wide(UnsignedWide(a) * UnsignedWide(b)) >> TestFixture::kBits; });
  this->expect("mad_sat(a, b, c)", [](T a, T b, T c) {
    Wide product = 0;
    if (__builtin_mul_overflow(a, b, &product)) return Wide{std::numeric_limits<T>::max()};
    return TestFixture::saturate(product + c);
  });
}

TYPED_TEST(Integer, BitOperationsTakeEveryCount) {
  using T = TypeParam;
  using Unsigned = typename TestFixture::Unsigned;
  this->expect("rotate(a, b)", [](T a, T b, T) { return Wide{std::rotl(Unsigned(a), int(b & 63))}; });
  this->expect("clz(a)", [](T a, T, T) { return Wide{std::countl_zero(Unsigned(a))}; });
  this->expect("ctz(a)", [](T a, T, T) { return Wide{std::countr_zero(Unsigned(a))}; });
  this->expect("bitfield_insert(a, b, 2, 3)", [](T a, T b, T) { return (Wide{a} & ~28) | (b & 7) << 2; });
  this->expect("bitfield_insert(a, b, 0, 8 * sizeof a.x)", [](T, T b, T) { return Wide{b}; });
  this->expect("bitfield_extract_signed(a, 1, 3)", [](T a, T, T) { return Wide{(a >> 1 & 7) ^ 4} - 4; });
  this->expect("bitfield_extract_unsigned(a, 8 * sizeof a.x, 0)", [](T, T, T) { return Wide{0}; });
  this->expect("select(a, b, c)", [](T a, T b, T c) { return Wide{c >> (TestFixture::kBits - 1) ? b : a}; });
  this->expect("bitselect(a, b, c)", [](T a, T b, T c) { return Wide{(a & ~c) | (b & c)}; });
}

TEST_F(KernelTest, TrueIsOneInAScalarAndMinusOneInAVector) {
  const std::vector<float> x = {NAN, 1};
  EXPECT_EQ(evaluate<int>("isnan(a)", 1, x), (std::vector{1, 0}));
  EXPECT_EQ(evaluate<int>("isnan(a)", 2, x), (std::vector{-1, 0}));
}

TEST_F(KernelTest, ShuffleIgnoresTheMasksHighBits) {
  EXPECT_EQ(evaluate<int>("shuffle2(a, -a, b)", 4, std::vector{1, 2, 3, 4}, std::vector{7U, 8U, 2U, 0xfffffffcU}),
            (std::vector{-4, 1, 3, -1}));
}

TEST_F(KernelTest, DotProductsMixSignsAndSaturate) {
  const std::vector<uint32_t> packed = {0xff020304};
  EXPECT_EQ(evaluate<int>("dot_4x8packed_su_int(a, a)", 1, packed).front(), -255 + 4 + 9 + 16);
  EXPECT_EQ(evaluate<int>("dot(as_char4(a), as_char4(a))", 1, packed).front(), 1 + 4 + 9 + 16);
  EXPECT_EQ(evaluate<int>("dot_acc_sat(as_uchar4(a), as_char4(a), INT_MIN)", 1, packed).front(), INT32_MIN);
}

TEST_F(KernelTest, AShortMaximumMayBeTestedForZero) {
  const std::vector<int16_t> values = samples<int16_t>(256, 1), others = samples<int16_t>(256, 2);
  const auto chosen = evaluate<int16_t>("max((short)(a | 1), (short)0) ? b : ~b", 1, values, others);
  for (size_t i = 0; i < chosen.size(); i++) ASSERT_EQ(chosen[i], values[i] < 0 ? ~others[i] : others[i]) << values[i];
}

}  // namespace
}  // namespace heddle::test
