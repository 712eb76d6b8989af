// printf, from the kernel's call to the host's standard output.
#include "kernels/kernel_test.h"
#include "protocol/printf_format.h"

namespace heddle::test {
namespace {

class Printf : public KernelTest {
 protected:
  std::string printed(const std::string& statements, size_t items = 1) {
    return captured_output([&] { launch("kernel void k() { " + statements + "; }", {{items}}); });
  }
};

TEST_F(Printf, FormatsScalars) {
  EXPECT_EQ(
      printed(
          R"cl(printf("%5d|%-4x|%hhd|%lu|%c|%%|%+.2f|%g|%zu", -42, 255, 200, -1L, 'a', 1.5f, 1e100, sizeof(int)))cl"),
      "  -42|ff  |-56|18446744073709551615|a|%|+1.50|1e+100|4");
}

TEST_F(Printf, SeparatesLanesWithCommas) {
  EXPECT_EQ(printed(R"cl(printf("%v3hhd %#v2lx %4.1v2hlf %v2hg", (char3)(-1, 2, 3), (ulong2)(1, 255), (float2)(1, 2),
                                (half2)(0.5f, -3)))cl"),
            "-1,2,3 0x1,0xff  1.0, 2.0 0.5,-3");
}

TEST_F(Printf, CopiesStringsButDoesNotFollowPointers) {
  EXPECT_EQ(printed(R"cl(printf("%.3s %s%p", "abcdef", "%d", (constant char*)16))cl"), "abc %d0x0000000000000010");
}

TEST_F(Printf, ShowsAConversionThatHasNoSuitableArgument) {
  EXPECT_EQ(printed(R"cl(printf("%s %n %d", 5))cl"), "%s %n %d");
}

TEST_F(Printf, KeepsEachItemsTextTogether) {
  std::string expected;
  for (int i = 0; i < 50; i++) expected += "odd 1\n";
  EXPECT_EQ(
      printed(R"cl(int odd = get_global_id(0) & 1; if (odd) printf("%s %d\n", odd ? "odd" : "even", odd))cl", 100),
      expected);
}

// A kernel's stray store can put anything in the buffer.
TEST(PrintfRecords, DamageEndsTheTextWithoutACrash) {
  using protocol::PrintfItem;
  std::string records;
  auto add = [&](PrintfItem::Kind kind, std::string value, uint8_t lanes) {
    value.resize((value.size() + 8) & ~size_t{7});
    const PrintfItem header{static_cast<uint32_t>(sizeof header + value.size()), kind, 4, lanes};
    records.append(reinterpret_cast<const char*>(&header), sizeof header).append(value);
  };
  add(PrintfItem::kFormat, "%*v2hld %.1f %s", 1);
  add(PrintfItem::kInteger, "\3", 1);
  add(PrintfItem::kInteger, std::string("\1\0\0\0\2", 5), 2);
  add(PrintfItem::kFloat, std::string("\0\0\x80\x3f", 4), 1);
  add(PrintfItem::kString, "end", 1);
  ASSERT_EQ(protocol::format_printf_records(records), "  1,  2 1.0 end");

  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): failures must repeat.
  for (int round = 0; round < 20000; round++) {
    std::string damaged = records.substr(0, records.size() - (round % 4 == 0 ? random() % records.size() : 0));
    for (int i = 0; i < 3; i++) damaged[random() % damaged.size()] = static_cast<char>(random());
    ASSERT_LT(protocol::format_printf_records(damaged).size(), 1U << 20);
  }
}

}  // namespace
}  // namespace heddle::test
