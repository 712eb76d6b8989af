#include "devices/vulkan/timeline.h"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>

#include "devices/gpu/driver_exit.h"
#include "runtime/host/threads.h"
#include "support/sync.h"

namespace heddle::vulkan {
namespace {

/// With so many under way the GPU stays busy, and further commands gather in one batch. A submission costs several
/// times as much as a small launch.
constexpr size_t kBatchesAhead = 2;
/// A driver's own wait takes tens of microseconds to wake.
constexpr uint64_t kSpinNanoseconds = 3'000'000;
/// A thread that waits must soon notice that its command has ended elsewhere, and the watcher that the process ends.
constexpr uint64_t kShortWaitNanoseconds = 1'000'000, kLongWaitNanoseconds = 20'000'000;

}  // namespace

Timeline::Timeline(VkDevice device, const GpuInfo& info, Heap& heap) : device_(device), info_(info), heap_(heap) {
  vk().GetDeviceQueue(device, info.queue_family, 0, &queue_);
  const VkCommandPoolCreateInfo pool{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr,
                                     VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT, info.queue_family};
  check(vk().CreateCommandPool(device, &pool, nullptr, &pool_), "be opened");
  const VkSemaphoreTypeCreateInfo type{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                       .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
  const VkSemaphoreCreateInfo semaphore{VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &type};
  check(vk().CreateSemaphore(device, &semaphore, nullptr, &semaphore_), "be opened");
  const auto body = [](void* timeline) -> void* { static_cast<Timeline*>(timeline)->watch(); };
  require(start_thread(body, this), CL_OUT_OF_HOST_MEMORY, "the thread that watches the GPU cannot be started");
}

Batch& Timeline::open_batch() {
  if (failure_) throw Error(*failure_);
  if (!open_) {
    if (spare_.empty()) spare_.push_back(std::make_unique<Batch>(device_, pool_, heap_));
    spare_.back()->begin();
    open_ = std::move(spare_.back());
    spare_.pop_back();
  }
  ++open_->size;
  open_->barrier();
  return *open_;
}

void Timeline::submit() noexcept try {
  if (!open_ || failure_) return;
  open_->end();
  const uint64_t number = submitted_ + 1;
  const VkCommandBuffer commands = open_->commands();
  const VkTimelineSemaphoreSubmitInfo count{.sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                                            .signalSemaphoreValueCount = 1,
                                            .pSignalSemaphoreValues = &number};
  const VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                          .pNext = &count,
                          .commandBufferCount = 1,
                          .pCommandBuffers = &commands,
                          .signalSemaphoreCount = 1,
                          .pSignalSemaphores = &semaphore_};
  open_->submitted = now();
  check(vk().QueueSubmit(queue_, 1, &info, nullptr), "start its work");
  running_.push_back(std::move(open_));
  submitted_ = number;
} catch (...) {
  failure_ = Error::current();
}

void Timeline::read_times(const Batch& batch, uint64_t number) {
  const std::vector<uint64_t> ticks = batch.read_stamps();
  if (ticks.empty()) return;
  const uint64_t mask = ~uint64_t{0} >> (64 - info_.timestamp_bits);
  const auto elapsed = [&](uint32_t stamp) {
    return static_cast<uint64_t>(static_cast<double>((ticks[stamp] - ticks[0]) & mask) * info_.timestamp_nanoseconds);
  };
  // Lengths and gaps are the GPU's own. On the host's clock the batch starts as early as it can have.
  const uint64_t origin = std::max(batch.submitted, last_end_);
  for (Entry& entry : entries_) {
    if (entry.batch > number) break;
    if (entry.batch < number || !entry.first_stamp) continue;
    entry.started = origin + elapsed(*entry.first_stamp);
    last_end_ = entry.ended = origin + elapsed(*entry.first_stamp + 1);
  }
}

void Timeline::retire() noexcept try {
  if (running_.empty() || failure_) return;
  uint64_t count = 0;
  check(vk().GetSemaphoreCounterValue(device_, semaphore_, &count), "finish its work");
  // Some drivers release all who wait on a lost device by the greatest count.
  if (count > submitted_) check(VK_ERROR_DEVICE_LOST, "finish its work");
  for (; finished_ < count; ++finished_) {
    Batch& batch = *running_.front();
    read_times(batch, finished_ + 1);
    batch.deliver();
    batch.clear();
    spare_.push_back(std::move(running_.front()));
    running_.pop_front();
  }
  if (running_.size() < kBatchesAhead) submit();
} catch (...) {
  failure_ = Error::current();
}

void Timeline::await_batch(Lock& lock, uint64_t nanoseconds) noexcept {
  if (running_.empty() || failure_) return;
  const uint64_t number = finished_ + 1;
  const VkSemaphoreWaitInfo info{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
                                 .semaphoreCount = 1,
                                 .pSemaphores = &semaphore_,
                                 .pValues = &number};
  lock.unlock();
  const VkResult result =
      nanoseconds > 0 ? vk().WaitSemaphores(device_, &info, nanoseconds) : (spin_hint(), VK_SUCCESS);
  lock.lock();
  try {
    check(result, "finish its work");
  } catch (...) {
    failure_ = Error::current();
  }
  retire();
}

void Timeline::end_finished(Lock& lock) {
  while (!ending_ && !entries_.empty() && (failure_ || entries_.front().batch <= finished_)) {
    const Entry entry = entries_.front();
    entries_.pop_front();
    const std::optional<Error> failure = entry.batch > finished_ ? failure_ : std::nullopt;
    ending_ = true;
    lock.unlock();
    if (failure && entry.kernel.empty()) entry.command->fail(*failure);
    if (failure && !entry.kernel.empty())
      entry.command->fail({failure->code(), "kernel '{}' did not finish: {}", entry.kernel, failure->reason()});
    entry.command->end_async(entry.started, entry.ended);
    lock.lock();
    ending_ = false;
  }
}

void Timeline::issue(Command& command, std::string_view kernel, const Work& work) {
  std::optional<Error> failure;
  {
    const std::lock_guard lock(mutex_);
    Entry& entry = entries_.emplace_back(Entry{&command, kernel});
    command.begin_async();
    try {
      if (work) {
        Batch& batch = open_batch();
        const bool is_timed = command.wants_times() && info_.timestamp_bits > 0;
        if (is_timed) batch.stamp_time();
        work(batch);
        if (is_timed) entry.first_stamp = batch.stamp_time() - 1;
      }
    } catch (...) {
      failure = Error::current();
    }
    entry.batch = submitted_ + (open_ ? 1 : 0);
    if (open_ && (running_.size() < kBatchesAhead || open_->size == Batch::kMostCommands)) submit();
  }
  needs_watcher_.notify_one();
  if (failure) command.fail(*failure);  // It calls the application, so no lock may be held.
}

uint64_t Timeline::start(const Work& work) {
  const std::lock_guard lock(mutex_);
  try {
    work(open_batch());
  } catch (...) {
    submit();
    throw;
  }
  submit();
  if (failure_) throw Error(*failure_);
  return submitted_;
}

void Timeline::wait(uint64_t batch) {
  Lock lock(mutex_);
  const uint64_t spin_end = info_.type == VK_PHYSICAL_DEVICE_TYPE_CPU ? 0 : now() + kSpinNanoseconds;
  while (finished_ < batch && !failure_) await_batch(lock, now() < spin_end ? 0 : kLongWaitNanoseconds);
  if (has_work()) needs_watcher_.notify_one();
  if (finished_ < batch) throw Error(*failure_);
}

void Timeline::drain() {
  Lock lock(mutex_);
  const uint64_t last = submitted_ + (open_ ? 1 : 0);
  submit();
  lock.unlock();
  wait(last);
}

void Timeline::check_alive() {
  const std::lock_guard lock(mutex_);
  if (failure_) throw Error(*failure_);
}

bool Timeline::will_write(const char* host, uint64_t size) {
  const std::lock_guard lock(mutex_);
  const auto does = [&](const std::unique_ptr<Batch>& batch) { return batch && batch->will_write(host, size); };
  return does(open_) || std::ranges::any_of(running_, does);
}

bool Timeline::attend(const Command& command) {
  Lock lock(mutex_);
  if (entries_.empty() || ending_) return false;
  ++attendants_;
  submit();
  // A software driver needs the core for its own work.
  const uint64_t spin_end = info_.type == VK_PHYSICAL_DEVICE_TYPE_CPU ? 0 : now() + kSpinNanoseconds;
  for (end_finished(lock); !entries_.empty() && !ending_ && !command.has_ended(); end_finished(lock))
    await_batch(lock, now() < spin_end ? 0 : kShortWaitNanoseconds);
  --attendants_;
  if (has_work()) needs_watcher_.notify_one();
  return true;
}

void Timeline::watch() {
  pthread_setname_np(pthread_self(), "heddle-vulkan");
  for (Lock lock(mutex_);;) {
    needs_watcher_.wait(lock, [&] {
      return attendants_ == 0 && !is_process_ending() && (!entries_.empty() || (!running_.empty() && !failure_));
    });
    {
      lock.unlock();
      const auto alive = gpu::delay_exit();
      lock.lock();
      if (!alive) continue;
      await_batch(lock, kLongWaitNanoseconds);
    }
    end_finished(lock);
  }
}

}  // namespace heddle::vulkan
