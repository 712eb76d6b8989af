#include "devices/cpu/device_enqueue.h"

#include <cstring>

#include "runtime/base/context.h"
#include "runtime/host/host_memory.h"

namespace heddle::cpu {
namespace {

using protocol::DeviceOperation;
using protocol::DeviceRequest;

constexpr int64_t kEnqueueFailure = -101;  // CLK_ENQUEUE_FAILURE
constexpr uint64_t kMostEvents = by_address_space(1 << 20, 1 << 17);
/// Children wait until their parent has ended, so they may take far more than a queue's nominal size.
constexpr uint64_t kMostWaitingBytes = by_address_space(512, 32) << 20;
constexpr uint64_t kCommandBytes = 1024;

Range range_of(const protocol::DeviceRange& given) {
  require(given.dimensions >= 1 && given.dimensions <= 3, CL_INVALID_WORK_DIMENSION, "the range has {} dimensions",
          given.dimensions);
  Range range{given.dimensions};
  for (uint32_t axis = 0; axis < 3; ++axis) {
    const bool used = axis < given.dimensions;
    range.offset[axis] = used ? given.offset[axis] : 0;
    range.global[axis] = used ? given.global_size[axis] : 1;
    if (given.local_size[0] != 0) range.local[axis] = used ? given.local_size[axis] : 1;
  }
  return range;
}

void check_group(const Range& range, const protocol::KernelInfo& kernel, uint64_t most) {
  if (range.local[0] == 0) return;
  require(std::ranges::max(range.local) <= most && range.group_items() - 1 < most, CL_INVALID_WORK_GROUP_SIZE,
          "a group must have from 1 to {} work-items", most);
  require(!kernel.needs_uniform_groups || range.is_uniform(), CL_INVALID_WORK_GROUP_SIZE,
          "the local size does not divide the global size");
}

}  // namespace

DeviceCommands::DeviceCommands(const KernelLaunch& root, Device& device) : root_(root), device_(device) {}

void DeviceCommands::Node::write_profiles() {
  const uint64_t times[] = {ended - started, completed - started};
  for (uint64_t* destination : std::exchange(profiles, {})) std::memcpy(destination, times, sizeof times);
}

void DeviceCommands::attach(protocol::Launch& description) {
  description.host_state = this;
  description.host_call = [](const protocol::Launch* launch, protocol::HostService, void* request) -> int64_t {
    auto& self = *static_cast<DeviceCommands*>(launch->host_state);
    const auto& asked = *static_cast<const DeviceRequest*>(request);
    try {
      return self.answer(asked);
    } catch (...) {
      report_failure(&self.root_.executable->context(), "enqueue_kernel", Error::current());
      return asked.operation == DeviceOperation::CreateUserEvent ? static_cast<int64_t>(protocol::kNullEvent)
                                                                 : kEnqueueFailure;
    }
  };
}

int64_t DeviceCommands::answer(const DeviceRequest& request) {
  switch (request.operation) {
  case DeviceOperation::GetDefaultQueue:
    return reinterpret_cast<int64_t>(static_cast<Object*>(root_.device_queues.front().get()));
  case DeviceOperation::EnqueueKernel: enqueue(request, make_kernel(request)); return 0;
  case DeviceOperation::EnqueueMarker: enqueue(request, std::make_shared<Node>()); return 0;
  case DeviceOperation::KernelWorkGroupSize:
  case DeviceOperation::KernelPreferredMultiple:
  case DeviceOperation::KernelSubGroupCount:
  case DeviceOperation::KernelMaxSubGroupSize: return answer_about_kernel(request);
  default: return answer_about_event(request);
  }
}

const protocol::KernelInfo& DeviceCommands::find_kernel(const DeviceRequest& request) const {
  const protocol::KernelInfo* kernel = root_.executable->find_kernel(request.kernel);
  require(kernel, CL_INVALID_KERNEL, "the program has no block named '{}'", request.kernel);
  return *kernel;
}

int64_t DeviceCommands::answer_about_kernel(const DeviceRequest& request) const {
  const protocol::KernelInfo& kernel = find_kernel(request);
  const DeviceProperties& properties = device_.properties();
  const uint64_t most = root_.executable->max_group_size(kernel);
  if (request.operation == DeviceOperation::KernelWorkGroupSize) return static_cast<int64_t>(most);
  if (request.operation == DeviceOperation::KernelPreferredMultiple) return properties.preferred_group_multiple;
  if (request.operation == DeviceOperation::KernelMaxSubGroupSize) return properties.sub_group_size;
  Range range = range_of(*request.range);
  if (range.local[0] == 0 && range.items() > 0) device_.shape_groups(kernel, most, range);
  return static_cast<int64_t>((range.group_items() + properties.sub_group_size - 1) / properties.sub_group_size);
}

int64_t DeviceCommands::answer_about_event(const DeviceRequest& request) {
  // If the address is wild, fault here, in the kernel's name and with no lock held.
  if (request.destination) std::memset(request.destination, 0, 2 * sizeof(uint64_t));
  const std::lock_guard lock(mutex_);
  if (request.operation == DeviceOperation::CreateUserEvent) {
    const auto node = std::make_shared<Node>();
    node->is_user_event = true;
    return static_cast<int64_t>(add_event(node));
  }
  const auto found = events_.find(request.event);
  if (found == events_.end()) return 0;
  const NodePointer node = found->second;
  if (request.operation == DeviceOperation::RetainEvent) ++node->references;
  if (request.operation == DeviceOperation::ReleaseEvent && --node->references == 0) events_.erase(found);
  if (request.operation == DeviceOperation::SetUserEventStatus && node->is_user_event && node->unfinished > 0) {
    node->failed = request.value < 0;
    finish(node);
  }
  if (request.operation == DeviceOperation::CaptureEventProfilingInfo && request.destination) {
    node->profiles.push_back(request.destination);
    if (node->unfinished == 0) node->write_profiles();
  }
  return 1;
}

DeviceCommands::NodePointer DeviceCommands::make_kernel(const DeviceRequest& request) const {
  const protocol::KernelInfo& kernel = find_kernel(request);
  const Range range = range_of(*request.range);
  check_group(range, kernel, root_.executable->max_group_size(kernel));
  auto node = std::make_shared<Node>();
  if (range.items() == 0) return node;

  uint32_t block_bytes = 0;
  std::memcpy(&block_bytes, request.block, sizeof block_bytes);
  node->block.resize(block_bytes + protocol::kAlignment);
  char* copy = node->block.data() + (-reinterpret_cast<uintptr_t>(node->block.data()) & (protocol::kAlignment - 1));
  std::memcpy(copy, request.block, block_bytes);

  node->launch = make<KernelLaunch>(*root_.executable, kernel, range);
  KernelLaunch& launch = *node->launch;
  launch.globals = root_.globals;
  launch.bindings.push_back({});  // Through its block, the child may reach any memory.
  std::vector<uint64_t> words = {reinterpret_cast<uint64_t>(copy)};
  const uint64_t room = device_.properties().local_memory;
  for (const uint64_t bytes : std::span(request.local_sizes, request.local_count)) {
    require(bytes > 0 && bytes <= room && launch.local_argument_bytes + bytes <= room, CL_OUT_OF_RESOURCES,
            "a block's local argument has {} bytes, and all together may have from 1 to {}", bytes, room);
    words.push_back(launch.local_argument_bytes);
    launch.local_argument_bytes += (bytes + protocol::kAlignment - 1) & -protocol::kAlignment;
  }
  launch.arguments.assign(reinterpret_cast<const char*>(words.data()), words.size() * sizeof(uint64_t));
  return node;
}

void DeviceCommands::enqueue(const DeviceRequest& request, const NodePointer& node) {
  const auto is_named = [&](const Ref<Queue>& queue) {
    return queue && reinterpret_cast<uint64_t>(static_cast<Object*>(queue.get())) == request.queue;
  };
  require(std::ranges::any_of(root_.device_queues, is_named), CL_INVALID_DEVICE_QUEUE,
          "the queue is neither the default on-device queue nor an argument of the kernel");
  require((request.wait_count == 0) == (request.wait_list == nullptr), CL_INVALID_EVENT_WAIT_LIST,
          "the wait list and its length disagree");
  // The kernel's pointers may be wild, and a fault must not leave the lock held.
  const std::vector<uintptr_t> waits(request.wait_list, request.wait_list + request.wait_count);
  uintptr_t event = protocol::kNullEvent;
  {
    const std::lock_guard lock(mutex_);
    require(std::ranges::all_of(waits, [&](uint64_t wait) { return events_.contains(wait); }),
            CL_INVALID_EVENT_WAIT_LIST, "the wait list has an invalid event");
    require(waiting_bytes_ < kMostWaitingBytes, CL_OUT_OF_RESOURCES, "the commands that wait take over {} MiB",
            kMostWaitingBytes >> 20);
    if (request.event_out) event = add_event(node);
    waiting_bytes_ += kCommandBytes + node->block.size();
    node->parent = running_;
    ++running_->unfinished;
    for (const uint64_t wait : waits) {
      Node& earlier = *events_[wait];
      node->failed |= earlier.failed;
      if (earlier.unfinished == 0) continue;
      earlier.waiters.push_back(node);
      ++node->blockers;
    }
    if (node->blockers == 0) ready_.push_back(node);
  }
  if (request.event_out) *request.event_out = event;
}

uint64_t DeviceCommands::add_event(const NodePointer& node) {
  require(events_.size() < kMostEvents, CL_OUT_OF_RESOURCES, "kernels hold {} events already", kMostEvents);
  node->references = 1;
  // A 32-bit count may come round.
  while (++last_event_ == 0 || last_event_ == protocol::kNullEvent || !events_.emplace(last_event_, node).second)
    continue;
  return last_event_;
}

void DeviceCommands::finish(NodePointer node) {
  while (node && --node->unfinished == 0) {
    node->completed = now();
    node->write_profiles();
    for (const NodePointer& waiter : std::exchange(node->waiters, {})) {
      waiter->failed |= node->failed;
      if (--waiter->blockers == 0) ready_.push_back(waiter);
    }
    if (node->parent) node->parent->failed |= node->failed;
    node = std::exchange(node->parent, nullptr);
  }
}

void DeviceCommands::drain(const std::function<void(const KernelLaunch&)>& run) {
  const NodePointer root = running_;
  finish(root);
  while (!ready_.empty()) {
    running_ = std::move(ready_.front());
    ready_.pop_front();
    waiting_bytes_ -= kCommandBytes + running_->block.size();
    running_->started = now();
    if (const Ref<KernelLaunch> launch = std::exchange(running_->launch, {}); launch && !running_->failed) {
      launch->prepare(device_);
      run(*launch);
    }
    running_->ended = now();
    running_->block = std::vector<char>();
    finish(running_);
  }
  require(root->unfinished == 0, CL_OUT_OF_RESOURCES,
          "a command that kernel '{}' enqueued waits for a user event whose status was never set", root_.kernel.name);
  require(!root->failed, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
          "a command that kernel '{}' enqueued waited for an event that failed", root_.kernel.name);
}

}  // namespace heddle::cpu
