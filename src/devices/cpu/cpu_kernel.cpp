#include "devices/cpu/cpu_kernel.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "devices/cpu/faults.h"
#include "runtime/base/error.h"
#include "runtime/programs/launch.h"
#include "support/file.h"
#include "support/per_thread.h"
#include "support/settings.h"

namespace heddle::cpu {
namespace {

constexpr uint64_t kTinyNanoseconds = 8'000;
/// Fitted to the benchmark kernels: what a compilation takes, from the size of its code.
constexpr uint64_t kLeastCompileMicroseconds = 10'000, kCompileMicrosecondsPerByte = 5;
/// How much larger than a draft the full code is likely to be.
constexpr uint64_t kScalarDraftGrowth = 8, kVectorDraftGrowth = 2;
constexpr int kOpenMode = RTLD_NOW | RTLD_LOCAL;

uint64_t full_size(const protocol::KernelCode& code) {
  return code.image.size() * (!code.is_draft() ? 1 : code.width > 1 ? kVectorDraftGrowth : kScalarDraftGrowth);
}

/// The dynamic loader returns an earlier library of the same name, and descriptor numbers come round again. So each
/// name spells a serial number in steps that lead nowhere.
std::string unique_path(int descriptor) {
  static std::atomic<uint64_t> loaded{0};
  // A debugger opens the same name, and to it "self" is another process.
  char link[64] = "";
  const ssize_t length = readlink("/proc/thread-self", link, sizeof link);
  const std::string_view thread = length > 0 ? std::string_view(link, length) : "self";
  // The process's own folder serves only while its main thread lives, and the thread's only while this one does.
  std::string path = format("/proc/{}/fd/", thread.substr(0, thread.find('/')));
  if (access(format("{}{}", path, descriptor).c_str(), F_OK) != 0) path = format("/proc/{}/fd/", thread);
  for (uint64_t serial = loaded++; serial > 0; serial >>= 1) path += serial & 1 ? "./" : "/";
  return format("{}{}", path, descriptor);
}

void* open_from_memory(const std::string& name, std::string_view image) {
  const File file(memfd_create(name.substr(0, 200).c_str(), MFD_CLOEXEC));
  require(file && write_all(file.get(), image), CL_OUT_OF_RESOURCES, "no room for the code of kernel '{}': {}", name,
          strerror(errno));
  void* library = dlopen(unique_path(file.get()).c_str(), kOpenMode);
  if (!library) throw Error(CL_OUT_OF_RESOURCES, "the code of kernel '{}' did not load: {}", name, dlerror());
  return library;
}

}  // namespace

CpuKernel::CpuKernel(const std::string& name, const protocol::KernelCode& code, const std::string& file)
    : sizes_(code), compile_microseconds_(kLeastCompileMicroseconds + kCompileMicrosecondsPerByte * full_size(code)) {
  sizes_.image = std::string();
  sizes_.image.shrink_to_fit();
  std::string().swap(sizes_.notes);
  catch_faults();
  // Debuggers and profilers can read a real file. The cache may be on a noexec mount, though.
  if (!file.empty()) library_ = dlopen(file.c_str(), kOpenMode);
  if (!library_) library_ = open_from_memory(name, code.image);
  if (link_map* loaded = nullptr; dlinfo(library_, RTLD_DI_LINKMAP, static_cast<void*>(&loaded)) == 0)
    base_ = loaded->l_addr;
  for (uint32_t plan = 0; plan < std::min(code.plans, protocol::kMostPlans); ++plan)
    if (void* entry = dlsym(library_, protocol::kPlanEntryPoints[plan]))
      entries_.push_back(reinterpret_cast<protocol::EntryPoint>(entry));
  if (const uint64_t chosen = settings::kPlan.number(); chosen != 0 && !entries_.empty())
    entries_ = {entries_[std::min<uint64_t>(chosen, entries_.size()) - 1]};
  race_.emplace(entries_.size());
  if (void* entry = dlsym(library_, protocol::kSoloEntryPoint); entry && settings::kPlan.number() == 0) {
    entries_.push_back(reinterpret_cast<protocol::EntryPoint>(entry));
    solo_race_.emplace(code.solo_gain);
  }
  if (!entries_.empty()) return;
  dlclose(library_);
  throw Error(CL_OUT_OF_RESOURCES, "the code of kernel '{}' has no entry point", name);
}

CpuKernel::~CpuKernel() { dlclose(library_); }

bool CpuKernel::is_tiny(const Range& range) const { return expected_nanoseconds(range.items()) < kTinyNanoseconds; }

uint64_t CpuKernel::expected_nanoseconds(uint64_t items) const {
  const uint64_t each = item_picoseconds_.load(std::memory_order_relaxed);
  uint64_t total = 0;
  return __builtin_mul_overflow(items, each, &total) ? UINT64_MAX / 1000 : total / 1000;
}

uint64_t CpuKernel::relative_cost(const Range& range) const {
  // Rounded up, so that tiny launches add up too.
  return expected_nanoseconds(range.items()) / compile_microseconds_ + 1;
}

bool CpuKernel::could_gain_from(const protocol::LaunchClass& facts) const {
  if (sizes_.width > 1 || is_draft()) return true;
  // Whole rows matter only to code that takes several work-items at a time.
  protocol::LaunchClass rest = facts;
  rest.row_multiple = launch_class.row_multiple;
  return rest != launch_class;
}

Ref<const LoadedKernel> CpuKernel::better_for(const KernelLaunch& launch) const {
  if (sizes_.worth_fixing.empty() || launch_class.checked) return nullptr;
  auto& values = per_thread<SteadyValues::Values>();
  values.clear();
  for (const auto& [index, largest] : sizes_.worth_fixing)
    if (const uint64_t value = launch.integer(index); value <= largest) values.push_back({index, value});
  steady_values_.keep_steady(values, expected_nanoseconds(launch.range.items()) / compile_microseconds_);
  if (values.empty()) return nullptr;
  auto& facts = per_thread<protocol::LaunchClass>();
  facts = launch_class;
  facts.fixed.insert(facts.fixed.end(), values.begin(), values.end());
  return launch.executable->variants(launch.kernel).find_or_tune(facts);
}

bool CpuKernel::wants_measuring(bool tiny) const {
  if (!tiny) return true;
  const uint32_t count = tiny_launches_.load(std::memory_order_relaxed);
  tiny_launches_.store(count + 1, std::memory_order_relaxed);
  return count % 16 == 0;
}

void CpuKernel::record(uint64_t items, uint64_t nanoseconds) const {
  if (items > 0) item_picoseconds_.store(nanoseconds * 1000 / items + 1, std::memory_order_relaxed);
}

}  // namespace heddle::cpu
