#include "devices/cpu/launch_checker.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "devices/cpu/check_reports.h"
#include "runtime/host/host_memory.h"
#include "runtime/host/thread_pool.h"

namespace heddle::cpu {
namespace {

using protocol::CheckedArgument;

/// What a pointer into memory of unknown extent is allowed, either way.
constexpr uint64_t kUnbounded = uint64_t{1} << 62;
/// Local memory, its undefined bytes, and two words for each byte.
constexpr uint64_t kLocalCopies = 10;

}  // namespace

void LaunchChecker::Unmap::operator()(void* memory) const { munmap(memory, size); }

LaunchChecker::LaunchChecker(const KernelLaunch& launch, const protocol::CheckTables& tables, const char* block,
                             protocol::Launch& description)
    : launch_(launch),
      tables_(tables),
      block_(block),
      state_((sizeof(protocol::CheckState) + launch.kernel.arguments.size() * sizeof(CheckedArgument)) /
             sizeof(uint64_t)),
      findings_(tables.sites.size()) {
  new (state_.data()) protocol::CheckState{report, reinterpret_cast<uint64_t>(this)};
  for (const KernelLaunch::Binding& binding : launch.bindings) describe_buffer(binding);
  for (const KernelLaunch::Binding& binding : launch.bindings) add_shadows(binding);

  const uint64_t total = launch.local_argument_bytes;
  size_t next = 0;
  for (size_t index = 0; index < launch.kernel.arguments.size(); ++index) {
    const protocol::ArgumentInfo& argument = launch.kernel.arguments[index];
    if (argument.kind != protocol::ArgumentKind::Local) continue;
    uint64_t offset = 0;
    std::memcpy(&offset, block + argument.offset, sizeof offset);
    // A launch from the device does not keep the exact sizes.
    const uint64_t size = next < launch.local_sizes.size() ? launch.local_sizes[next++] : total - offset;
    arguments()[index] = {0, size, size, 2 * total + 3 * offset, 6 * total + 3 * offset, total};
  }
  description.local_bytes = kLocalCopies * total;
  description.check_state = state_.data();
}

uint32_t LaunchChecker::threads() const {
  constexpr uint64_t kSmallLaunch = 4096;
  return launch_.range.items() <= kSmallLaunch ? 1 : launch_.executable->device().properties().compute_units;
}

void LaunchChecker::describe_buffer(const KernelLaunch::Binding& binding) {
  uint64_t address = 0;
  std::memcpy(&address, block_ + launch_.kernel.arguments[binding.index].offset, sizeof address);
  CheckedArgument& argument = arguments()[binding.index];
  if (address == 0) return;
  if (binding.end == 0) {
    argument = {kUnbounded + address % protocol::kAlignment, 2 * kUnbounded, 2 * kUnbounded};
    return;
  }
  const uint64_t size = binding.end - binding.begin;
  const bool read_only = (binding.memory && (binding.memory->flags() & CL_MEM_READ_ONLY)) ||
                         launch_.kernel.arguments[binding.index].address_qualifier == CL_KERNEL_ARG_ADDRESS_CONSTANT;
  argument = {address - binding.begin, size, read_only ? 0 : size};
}

void LaunchChecker::add_shadows(const KernelLaunch::Binding& binding) {
  const uint64_t granule = tables_.objects[binding.index].granule;
  if (granule == 0 || binding.end == 0 || arguments()[binding.index].who != 0) return;
  // Arguments that overlap share their cells.
  const auto& sets = launch_.variant->launch_class.alias_sets;
  const auto overlaps = [&](const KernelLaunch::Binding& other) {
    return &other == &binding || (!sets.empty() && sets[other.index] == sets[binding.index]);
  };
  uint64_t begin = binding.begin, end = binding.end;
  for (const KernelLaunch::Binding& other : launch_.bindings)
    if (overlaps(other)) std::tie(begin, end) = std::pair(std::min(begin, other.begin), std::max(end, other.end));
  // The odd size keeps the two arrays out of each other's cache sets.
  const size_t bytes = ((end - begin) / granule * sizeof(uint32_t) + 4096) / 4096 * 4096 + 1024;
  void* memory = mmap(nullptr, 2 * bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  require(memory != MAP_FAILED, CL_OUT_OF_HOST_MEMORY, "no room for {} bytes of shadow memory", 2 * bytes);
  shadows_.emplace_back(memory, Unmap{2 * bytes});
  // A launch that is small for its buffer touches few pages. Otherwise fault them in now: a thread that stalls between
  // reading a cell and writing it can miss a race.
  if (launch_.range.items() * 1024 >= bytes) {
    advise_huge_pages(memory, 2 * bytes);
    ThreadPool::get().parallel_for(2 * bytes / 4096, threads(), [&](uint64_t first, uint64_t end) {
      for (uint64_t page = first; page < end; ++page) static_cast<volatile char*>(memory)[page * 4096] = 0;
    });
  }
  for (const KernelLaunch::Binding& other : launch_.bindings) {
    if (!overlaps(other)) continue;
    CheckedArgument& argument = arguments()[other.index];
    argument.who = reinterpret_cast<uint64_t>(memory) + (other.begin - begin) / granule * sizeof(uint32_t);
    argument.when = argument.who + bytes;
  }
}

void LaunchChecker::report(uint64_t owner, uint32_t site, uint32_t object, uint64_t first, uint64_t second,
                           uint64_t item) {
  Finding& finding = reinterpret_cast<LaunchChecker*>(owner)->findings_[site];
  if (finding.count.fetch_add(1, std::memory_order_relaxed) == 0)
    std::tie(finding.object, finding.first, finding.second, finding.item) = std::tuple(object, first, second, item);
}

LaunchChecker::~LaunchChecker() {
  try {
    for (size_t site = 0; site < findings_.size(); ++site)
      if (findings_[site].count > 0)
        print_finding({launch_, tables_, arguments(), block_}, tables_.sites[site], findings_[site]);
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): with no memory, nothing can be said.
  }
}

}  // namespace heddle::cpu
