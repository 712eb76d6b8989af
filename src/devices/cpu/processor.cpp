#include "devices/cpu/processor.h"

#include <sys/auxv.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "support/file.h"
#include "support/format.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace heddle::cpu {
namespace {

uint64_t last_level_cache() {
  for (const int level : {_SC_LEVEL3_CACHE_SIZE, _SC_LEVEL2_CACHE_SIZE})
    if (const long bytes = sysconf(level); bytes > 0) return bytes;
  return 1 << 20;
}

}  // namespace

#ifdef __x86_64__

namespace {

struct Leaf {
  uint32_t a = 0, b = 0, c = 0, d = 0;
  explicit Leaf(uint32_t leaf, uint32_t part = 0) { __cpuid_count(leaf, part, a, b, c, d); }
};

/// By LLVM's names, which these happen to share. The run-time library also asks whether the system saves the registers.
std::vector<std::string> x86_features() {
  std::vector<std::string> names = {"64bit", "cmov", "cx8", "fxsr", "mmx", "sse", "sse2"};
  const auto add = [&](const char* name, bool present) {
    if (present) names.emplace_back(name);
  };
#define HEDDLE_FEATURE(name) add(name, __builtin_cpu_supports(name))
  HEDDLE_FEATURE("sse3");
  HEDDLE_FEATURE("ssse3");
  HEDDLE_FEATURE("sse4.1");
  HEDDLE_FEATURE("sse4.2");
  HEDDLE_FEATURE("sse4a");
  HEDDLE_FEATURE("popcnt");
  HEDDLE_FEATURE("bmi");
  HEDDLE_FEATURE("bmi2");
  HEDDLE_FEATURE("avx");
  HEDDLE_FEATURE("avx2");
  HEDDLE_FEATURE("fma");
  HEDDLE_FEATURE("gfni");
  HEDDLE_FEATURE("avx512f");
  HEDDLE_FEATURE("avx512cd");
  HEDDLE_FEATURE("avx512bw");
  HEDDLE_FEATURE("avx512dq");
  HEDDLE_FEATURE("avx512vl");
  HEDDLE_FEATURE("avx512vbmi");
  HEDDLE_FEATURE("avx512vbmi2");
  HEDDLE_FEATURE("avx512ifma");
  HEDDLE_FEATURE("avx512vnni");
  HEDDLE_FEATURE("avx512bitalg");
  HEDDLE_FEATURE("avx512vpopcntdq");
#undef HEDDLE_FEATURE
  const Leaf basic(1);
  const bool has_avx2 = __builtin_cpu_supports("avx2");
  add("movbe", basic.c & bit_MOVBE);
  add("f16c", __builtin_cpu_supports("avx") && basic.c & bit_F16C);
  add("lzcnt", Leaf(0x80000001).c & bit_LZCNT);
  add("avxvnni", has_avx2 && Leaf(7).a >= 1 && Leaf(7, 1).a & bit_AVXVNNI);
  add("avx512fp16", __builtin_cpu_supports("avx512bw") && Leaf(7).d & bit_AVX512FP16);
  return names;
}

int x86_level() {
  if (!__builtin_cpu_supports("sse4.2") || !__builtin_cpu_supports("popcnt")) return 1;
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") || !__builtin_cpu_supports("bmi2")) return 2;
  return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl")
             ? 4
             : 3;
}

}  // namespace

Processor identify_processor() {
  Processor processor;
  const Leaf brand[] = {Leaf(0x80000002), Leaf(0x80000003), Leaf(0x80000004)};
  std::string_view name(reinterpret_cast<const char*>(brand), sizeof brand);
  name = name.substr(0, name.find('\0'));
  name.remove_prefix(std::min(name.find_first_not_of(' '), name.size()));
  name = name.substr(0, name.find_last_not_of(' ') + 1);
  processor.name = name.empty() ? "x86-64 CPU" : name;
  processor.vendor_id = __builtin_cpu_is("amd") ? 0x1022 : 0x8086;
  processor.target = "host";
  const int level = x86_level();
  const Leaf basic(1);
  const Leaf extended(level >= 3 ? 7 : 0);
  processor.features = x86_features();
  processor.fingerprint =
      format("{} {} {} {} {} {} {}", level, basic.a, basic.c, basic.d, extended.b, extended.c, extended.d);
  processor.vector_bytes = level == 4 ? 64 : level == 3 ? 32 : 16;
  processor.cache_bytes = last_level_cache();
  return processor;
}

bool can_run(std::string_view target) {
  if (target == "host" || target == "x86-64") return true;
  return target.size() == 9 && target.starts_with("x86-64-v") && target.back() - '0' <= x86_level();
}

#elif defined(__arm__)

Processor identify_processor() {
  Processor processor;
  processor.name = "ARMv7 CPU";
  processor.vendor_id = 0x13B5;
  processor.target = "armv7";
  processor.flushes_floats = true;
  if (!(getauxval(AT_HWCAP) & HWCAP_ARM_NEON)) processor.why_unusable = "the processor has no NEON";
  processor.cache_bytes = last_level_cache();
  return processor;
}

bool can_run(std::string_view target) { return target == "host" || target == "armv7"; }

#elif defined(__riscv)

namespace {

/// Each runs the code of those before it.
constexpr std::string_view kRiscvTargets[] = {"rv64gc", "rv64gcv", "rv64gcv_zvl256b", "rv64gcv_zvl512b"};

size_t riscv_level() {
  if (!(getauxval(AT_HWCAP) >> ('V' - 'A') & 1)) return 0;
  size_t register_bytes = 0;
  __asm__ volatile("csrr %0, vlenb" : "=r"(register_bytes));
  return register_bytes >= 64 ? 3 : register_bytes / 16;
}

}  // namespace

Processor identify_processor() {
  const size_t level = riscv_level();
  Processor processor;
  processor.target = kRiscvTargets[level];
  processor.name = format("RISC-V CPU ({})", processor.target);
  processor.vector_bytes = level == 0 ? 0 : 8 << level;
  processor.cache_bytes = last_level_cache();
  return processor;
}

bool can_run(std::string_view target) {
  return target == "host" || std::count(kRiscvTargets, kRiscvTargets + riscv_level() + 1, target) > 0;
}

#else

Processor identify_processor() {
  Processor processor;
  processor.name = "AArch64 CPU";
  processor.vendor_id = 0x13B5;
  processor.target = "aarch64";
  processor.fingerprint = format("{} {}", getauxval(AT_HWCAP), getauxval(AT_HWCAP2));
  processor.cache_bytes = last_level_cache();
  return processor;
}

bool can_run(std::string_view target) { return target == "host" || target == "aarch64"; }

#endif

uint32_t clock_megahertz() {
  static const uint32_t megahertz = []() -> uint32_t {
    if (const auto kilohertz = read_file("/sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq"))
      return std::strtoul(kilohertz->c_str(), nullptr, 10) / 1000;
    const std::string text = read_file("/proc/cpuinfo").value_or("");
    const size_t colon = text.find(':', text.find("cpu MHz"));
    return colon == std::string::npos ? 0 : std::strtoul(&text[colon + 1], nullptr, 10);
  }();
  return megahertz;
}

}  // namespace heddle::cpu
