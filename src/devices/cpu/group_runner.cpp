#include "devices/cpu/group_runner.h"

#include <cstring>

#include "devices/cpu/machine.h"
#include "support/per_thread.h"
#include "support/settings.h"

namespace heddle::cpu {
namespace {

constexpr uint8_t kOtherFill = 0x5b;  // As a `float` it is large, but finite.

uint64_t word(const void* pointer) { return reinterpret_cast<uint64_t>(pointer); }

Error explain(const Fault& fault, const std::string& kernel) {
  if (fault.overflowed_stack) return {CL_OUT_OF_RESOURCES, "kernel '{}' overflowed its stack", kernel};
  if (fault.signal != SIGSEGV && fault.signal != SIGBUS)
    return {CL_OUT_OF_RESOURCES, "kernel '{}' ran into a trap (signal {})", kernel, fault.signal};
  return {CL_OUT_OF_RESOURCES,
          "kernel '{}' accessed a NULL, unmapped or misaligned address ({:#x}); `heddle exec --check` shows where",
          kernel, fault.address};
}

}  // namespace

GroupRunner::GroupRunner(const KernelLaunch& launch, const protocol::Launch& description, const char* arguments)
    : launch_(launch),
      code_(static_cast<const CpuKernel&>(*launch.variant).sizes()),
      description_(&description),
      arguments_(arguments),
      local_(thread_.arena(description.local_bytes + code_.scratch_bytes(launch.range.group_items()))) {
  if (code_.fiber_items != 0 || code_.reference_lanes != 0) {
    description_ = &with_fibers_.emplace(description);
    per_thread<Fibers>().attach(*with_fibers_);
  }
  if (is_own_thread()) return;
  stays_on_own_stack_ = !with_fibers_ && thread_.has_room_for(code_.stack_bytes);
  // With no handler to reach, the system call would be for nothing.
  static const bool catches_faults = settings::kCatchFaults.enabled();
  if (stays_on_own_stack_ && !catches_faults) return;
  signals_.emplace(stays_on_own_stack_ ? FaultSignalsOpen::kAsTheyAre : FaultSignalsOpen::kBlocked);
}

EntryWords GroupRunner::words(uint64_t first, uint64_t end) const {
  return {word(description_), word(arguments_), first, end, word(local_), word(local_ + description_->local_bytes)};
}

void GroupRunner::run(protocol::EntryPoint entry, uint64_t first, uint64_t end) {
  FaultScope scope(launch_);
  const DefaultFloatModes modes(code_.flushes_subnormals);
  bool ended = true;
  if (!with_fibers_) {
    void* top = stays_on_own_stack_ ? nullptr : thread_.stack().data() + thread_.stack().size();
    ended = !heddle_call_on_stack(words(first, end).data(), entry, top, &scope.caller_stack);
  }
  for (uint64_t group = first; with_fibers_ && ended && group < end; ++group)
    ended = code_.reference_lanes != 0 ? run_reference(entry, group, scope) : run_in_fibers(entry, group, scope);
  scope.caller_stack = nullptr;
  if (!ended) throw explain(thread_.explain(scope.fault), launch_.kernel.name);
}

bool GroupRunner::run_in_fibers(protocol::EntryPoint entry, uint64_t group, FaultScope& scope) {
  const uint64_t count = (launch_.range.group_items() + code_.fiber_items - 1) / code_.fiber_items;
  return per_thread<Fibers>().run({entry, count, [&](uint64_t part) { return words(group, part); }}, thread_.stack(),
                                  scope);
}

bool GroupRunner::run_reference(protocol::EntryPoint entry, uint64_t group, FaultScope& scope) {
  const Rehearsal rehearsal = launch_.rehearsal.value_or(Rehearsal());
  require(now() < rehearsal.deadline, CL_OUT_OF_RESOURCES, "the reference takes too long");
  const Range& range = launch_.range;
  const std::span<char> stack = thread_.stack();
  protocol::WorkItem shared{.launch = description_,
                            .local_arguments = local_,
                            .local_variables = local_ + description_->local_bytes,
                            .stack_begin = word(stack.data()),
                            .stack_end = word(stack.data() + stack.size()),
                            .fill = rehearsal.backwards ? kOtherFill : 0U};
  uint64_t count = 1;
  for (size_t d = 0; d < 3; group /= range.groups(d++)) {
    shared.group_id[d] = rehearsal.backwards ? range.groups(d) - 1 - group % range.groups(d) : group % range.groups(d);
    shared.local_size[d] = std::min(range.local[d], range.global[d] - shared.group_id[d] * range.local[d]);
    count *= shared.local_size[d];
  }
  std::memset(local_, static_cast<int>(shared.fill), description_->local_bytes + code_.fixed_bytes);
  auto& items = per_thread<std::vector<protocol::WorkItem>>();
  items.resize(count);
  const auto words_of = [&](uint64_t number) {
    protocol::WorkItem& item = items[number] = shared;
    item.sub_group_lane = number % code_.reference_lanes;
    for (size_t d = 0; d < 3; number /= item.local_size[d++]) {
      item.local_id[d] = number % item.local_size[d];
      item.global_id[d] = range.offset[d] + item.group_id[d] * range.local[d] + item.local_id[d];
    }
    return words(word(&item), 0);
  };
  return per_thread<Fibers>().run({entry, count, words_of, code_.reference_lanes, rehearsal.backwards}, stack, scope);
}

}  // namespace heddle::cpu
