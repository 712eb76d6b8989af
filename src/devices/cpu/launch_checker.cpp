#include "devices/cpu/launch_checker.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "devices/cpu/check_reports.h"
#include "runtime/base/diagnostics.h"
#include "runtime/host/host_memory.h"
#include "runtime/host/thread_pool.h"

namespace heddle::cpu {
namespace {

using protocol::CheckedArgument;
using protocol::CheckKind;

/// What a pointer into memory of unknown extent is allowed, either way.
constexpr uint64_t kUnbounded = uint64_t{1} << (8 * sizeof(void*) - 2);
/// Local memory, its undefined bytes, and two words for each byte.
constexpr uint64_t kLocalCopies = 10;

WrittenBytes* record_of(const KernelLaunch::Binding& binding) {
  return binding.memory ? binding.memory->storage().written.get() : nullptr;
}

/// For writes that the code does not track.
void assume_written(const KernelLaunch& launch, const KernelLaunch::Binding& binding) {
  if (WrittenBytes* written = record_of(binding); written && launch.kernel.arguments[binding.index].may_write)
    written->mark(binding.memory->offset(), binding.memory->size());
}

void note(const KernelLaunch& launch, std::string_view text) {
  report_check_note(format("heddle: note: in kernel '{}', {}\n", launch.kernel.name, text),
                    launch.executable->serial());
}

}  // namespace

void LaunchChecker::pass_over(const KernelLaunch& launch) {
  if (launch.rehearsal) return;
  note(launch, "nothing is checked, since it runs as the reference");
  for (const KernelLaunch::Binding& binding : launch.bindings) assume_written(launch, binding);
}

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
  for (const KernelLaunch::Binding& binding : launch.bindings) track_written(binding);

  const uint64_t total = launch.local_argument_bytes;
  size_t next = 0;
  for (size_t index = 0; index < launch.kernel.arguments.size(); ++index) {
    const protocol::ArgumentInfo& argument = launch.kernel.arguments[index];
    if (argument.kind != protocol::ArgumentKind::Local) continue;
    uint64_t offset = 0;
    std::memcpy(&offset, block + argument.offset, sizeof offset);
    // A launch from the device does not keep the exact sizes.
    const uint64_t size = next < launch.local_sizes.size() ? launch.local_sizes[next++] : total - offset;
    arguments()[index] = {0, size, size, size, 2 * total + 3 * offset, 6 * total + 3 * offset, total};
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
    argument = {kUnbounded + address % protocol::kAlignment, 2 * kUnbounded, 2 * kUnbounded, 2 * kUnbounded};
    note(launch_,
         format("bounds and races are not checked for '{}', which points to memory that OpenCL did not allocate",
                launch_.kernel.arguments[binding.index].name));
    return;
  }
  const uint64_t size = binding.end - binding.begin;
  const bool read_only = (binding.memory && (binding.memory->flags() & CL_MEM_READ_ONLY)) ||
                         launch_.kernel.arguments[binding.index].address_qualifier == CL_KERNEL_ARG_ADDRESS_CONSTANT;
  const bool write_only = binding.memory && (binding.memory->flags() & CL_MEM_WRITE_ONLY);
  argument = {address - binding.begin, size, write_only ? 0 : size, read_only ? 0 : size};
}

void LaunchChecker::track_written(const KernelLaunch::Binding& binding) {
  const protocol::ArgumentInfo& argument = launch_.kernel.arguments[binding.index];
  if (argument.kind == protocol::ArgumentKind::Image && argument.access_qualifier == CL_KERNEL_ARG_ACCESS_READ_WRITE)
    note(launch_, format("races are not checked on image '{}'", argument.name));
  WrittenBytes* written = record_of(binding);
  if (!written) return;
  if (tables_.objects[binding.index].tracks_values) {
    if (const WrittenBytes::Shadow& shadow = written_.emplace_back(written->shadow()))
      arguments()[binding.index].written = reinterpret_cast<uint64_t>(shadow.get()) + binding.memory->offset();
    return;
  }
  assume_written(launch_, binding);
  // It may be given only to fill a parameter that this launch does not use.
  if (binding.memory->is_image() && written->has_none_in(binding.memory->offset(), binding.memory->size()))
    report_check_note(
        format("heddle: warning: uninitialised: kernel '{}' is to read image '{}', which nothing has written\n",
               launch_.kernel.name, argument.name),
        launch_.executable->serial());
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
  const uint64_t bytes = ((end - begin) / granule * sizeof(uint32_t) + 4096) / 4096 * 4096 + 1024;
  const size_t both = std::min<uint64_t>(2 * bytes, SIZE_MAX);
  void* memory = mmap(nullptr, both, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  require(memory != MAP_FAILED, CL_OUT_OF_HOST_MEMORY, "no room for {} bytes of shadow memory", 2 * bytes);
  shadows_.emplace_back(memory, Unmap{both});
  // A launch that is small for its buffer touches few pages. Otherwise fault them in now: a thread that stalls between
  // reading a cell and writing it can miss a race.
  if (launch_.range.items() * 1024 >= bytes) {
    advise_huge_pages(memory, both);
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

std::string LaunchChecker::print_findings() {
  const std::vector<Finding> findings = std::exchange(findings_, std::vector<Finding>());
  const CheckedLaunch checked{launch_, tables_, arguments(), block_};
  // Reading what nobody wrote is harmless until the value is used. Then the read is the place to show.
  const auto partner_of = [&](const protocol::CheckSite& site, CheckKind kind) -> const protocol::CheckSite* {
    for (size_t other = 0; other < findings.size(); ++other)
      if (findings[other].count > 0 && tables_.sites[other].kind == kind && (tables_.sites[other].reads & site.reads))
        return &tables_.sites[other];
    return nullptr;
  };
  std::string first;
  for (size_t index = 0; index < findings.size(); ++index) {
    const protocol::CheckSite& site = tables_.sites[index];
    if (site.kind == CheckKind::Unchecked) print_unchecked(checked, site);
    if (findings[index].count == 0) continue;
    const protocol::CheckSite* use = partner_of(site, CheckKind::Uninitialised);
    if (site.kind == CheckKind::Unwritten && site.reads != 0 && !use) continue;
    if (site.kind == CheckKind::Uninitialised && partner_of(site, CheckKind::Unwritten)) continue;
    std::string heading =
        print_finding(checked, site, findings[index], site.kind == CheckKind::Unwritten ? use : nullptr);
    if (first.empty()) first = std::move(heading);
  }
  return first;
}

void LaunchChecker::judge() {
  const std::string mistake = print_findings();
  require(mistake.empty() || !diagnostics.strict, CL_OUT_OF_RESOURCES, "checked mode found a mistake: {}", mistake);
}

LaunchChecker::~LaunchChecker() {
  try {
    print_findings();
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): with no memory, nothing can be said.
  }
}

}  // namespace heddle::cpu
