#include "devices/cpu/cpu_launch.h"

#include <cstdio>
#include <mutex>

#include "devices/cpu/claim_tests.h"
#include "devices/cpu/cpu_kernel.h"
#include "devices/cpu/device_enqueue.h"
#include "devices/cpu/group_runner.h"
#include "devices/cpu/launch_checker.h"
#include "devices/cpu/sampler.h"
#include "protocol/printf_format.h"
#include "runtime/base/diagnostics.h"

namespace heddle::cpu {
namespace {

/// A chunk should take at least this long, to pay for fetching it.
constexpr uint64_t kChunkNanoseconds = 2'000;

/// The groups of one launch, for the threads that share them.
class Groups final : public SharedWork {
 public:
  Groups(const KernelLaunch& launch, const protocol::Launch& description, const char* arguments)
      : launch_(launch),
        kernel_(static_cast<const CpuKernel&>(*launch.variant)),
        description_(description),
        arguments_(arguments) {}

  /// Throws Error.
  void run(uint32_t threads) {
    if (launch_.rehearsal) plan_ = launch_.rehearsal->plan;
    if (!launch_.kernel.uses_atomics) return share(threads);
    SoloRace* race = kernel_.solo_race();
    const uint32_t solo_plan = kernel_.plans() - 1;
    // A rehearsal has its memory to itself.
    if (plan_) return share((race && plan_ == solo_plan) || launch_.rehearsal->one_thread ? 1 : threads);

    const uint64_t items = launch_.range.items();
    if (items == 0 || kernel_.is_tiny(launch_.range)) race = nullptr;
    const AtomicsInUse use(race && race->wants_solo(threads, items));
    if (use.is_solo()) plan_ = solo_plan;
    const uint64_t start = race ? now() : 0;
    share(use.is_solo() ? 1 : threads);
    if (race) race->record(use.is_solo(), items, now() - start);
  }

  void work(Chunks& chunks) noexcept override {
    try {
      std::optional<Sampler> sampler;
      if (kernel_.tally && !launch_.rehearsal) sampler.emplace(kernel_);
      GroupRunner runner(launch_, description_, arguments_);
      if (sampler) sampler->start();
      const uint64_t group_items = launch_.range.group_items();
      // One thread's time tells the cost. The launch's own is the one that is sure to take part.
      const uint64_t start = measuring_ && &KernelThread::get() == owner_ ? now() : 0;
      PlanRace& race = kernel_.race();
      std::unique_lock racing(race, std::defer_lock);
      if (start != 0 && !plan_) racing = std::unique_lock(race, std::try_to_lock);
      uint64_t done = 0;
      for (uint64_t first = 0, end = 0;
           !failed_.load(std::memory_order_relaxed) && (first < end || chunks.next(first, end));) {
        const PlanRace::Batch batch =
            racing ? race.next(end - first, share_) : PlanRace::Batch{race.leader(), end - first};
        const uint64_t before = racing ? now() : 0;
        runner.run(kernel_.entry(plan_.value_or(batch.plan)), first, first + batch.groups);
        if (racing) race.record(batch, now() - before);
        first += batch.groups;
        done += batch.groups;
      }
      if (start) kernel_.record(std::min(done * group_items, launch_.range.items()), now() - start);

    } catch (...) {
      if (!failed_.exchange(true)) failure_ = Error::current();
    }
  }

 private:
  void share(uint32_t threads) {
    const uint64_t count = description_.group_count[0] * description_.group_count[1] * description_.group_count[2];
    const bool tiny = kernel_.is_tiny(launch_.range);
    measuring_ = !launch_.rehearsal && kernel_.wants_measuring(tiny);
    share_ = count / threads;
    uint64_t grain = 1;
    if (count > 1 && threads > 1) {
      // The estimate may be far too low. So even a tiny launch stays open, and the other threads join
      // if it is still running when the polling worker looks.
      const uint64_t expected = kernel_.expected_nanoseconds(launch_.range.items());
      const uint64_t chunks = std::max<uint64_t>(expected / kChunkNanoseconds, 2 * uint64_t{threads});
      grain = count / chunks;
    }
    ThreadPool::get().share(*this, count, grain, threads, tiny ? Urgency::Lazy : Urgency::Urgent);
    if (failure_) throw Error(*failure_);
  }

  const KernelLaunch& launch_;
  const CpuKernel& kernel_;
  const protocol::Launch& description_;
  const char* const arguments_;
  const KernelThread* const owner_ = &KernelThread::get();
  std::optional<uint32_t> plan_;  ///< If all groups must take this one.
  bool measuring_ = false;
  uint64_t share_ = 0;  ///< Groups for each thread.
  std::atomic<bool> failed_{false};
  std::optional<Error> failure_;
};

/// Holds what a kernel prints, and writes it out at the end, also after a fault.
class PrintfBuffer {
 public:
  explicit PrintfBuffer(uint64_t capacity)
      : memory_(sizeof(protocol::PrintfHeader) + capacity),
        header_(new (memory_.data()) protocol::PrintfHeader{0, static_cast<uint32_t>(capacity)}),
        capacity_(capacity) {}

  void* address() const { return header_; }
  void print() const {
    if (header_->used == 0) return;
    const std::string text = protocol::format_printf_records(
        {reinterpret_cast<const char*>(header_ + 1), std::min<size_t>(header_->used, capacity_)});
    std::fwrite(text.data(), 1, text.size(), stdout);
    std::fflush(stdout);
  }

 private:
  HostMemory memory_;
  protocol::PrintfHeader* header_;
  uint64_t capacity_;
};

/// `device_commands` takes what the kernel enqueues, if it does.
void run_kernel(const KernelLaunch& launch, const char* block, Device& device, DeviceCommands* device_commands) {
  protocol::Launch description = launch.describe(device);
  if (device_commands) device_commands->attach(description);
  const protocol::KernelCode& code = static_cast<const CpuKernel&>(*launch.variant).sizes();
  std::optional<LaunchChecker> checker;
  if (launch.variant->launch_class.checked && code.reference_lanes == 0)
    checker.emplace(launch, code.checks, block, description);
  else if (diagnostics.check)
    LaunchChecker::pass_over(launch);
  std::optional<ClaimTests> claims;
  if (code.tests_claims) claims.emplace(launch, code, description);
  std::optional<PrintfBuffer> output;
  if (launch.kernel.uses_printf)
    description.printf_buffer = output.emplace(device.properties().printf_buffer).address();
  const bool prints = output && !launch.rehearsal;
  try {
    Groups(launch, description, block).run(checker ? checker->threads() : device.properties().compute_units);
  } catch (const Error&) {
    if (prints) output->print();
    throw;
  }
  if (prints) output->print();
  if (claims) claims->judge();
  if (checker) checker->judge();
}

}  // namespace

void run_launch(const KernelLaunch& launch, Command& command) {
  Device& device = command.queue().device();
  alignas(protocol::kAlignment) char small_block[1024];
  const HostMemory large_block =
      launch.arguments.size() > sizeof small_block ? HostMemory(launch.arguments.size()) : HostMemory();
  char* block = large_block.data() ? large_block.data() : small_block;
  launch.bind(device, block);
  if (!launch.kernel.enqueues_kernels) return run_kernel(launch, block, device, nullptr);

  DeviceCommands device_commands(launch, device);
  run_kernel(launch, block, device, &device_commands);
  command.mark_own_end();
  device_commands.drain([&](const KernelLaunch& child) {
    const HostMemory child_block(child.arguments.size());
    child.bind(device, child_block.data());
    run_kernel(child, child_block.data(), device, &device_commands);
  });
}

}  // namespace heddle::cpu
