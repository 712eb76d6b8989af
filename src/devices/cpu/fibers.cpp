#include "devices/cpu/fibers.h"

#include <sys/mman.h>

#include <span>
#include <utility>

#include "devices/cpu/machine.h"
#include "runtime/base/error.h"
#include "support/per_thread.h"

namespace heddle::cpu {
namespace {

using protocol::HostService;

// Address space only. Private arrays are not on the stack.
constexpr size_t kGuardBytes = size_t{1} << 20;
constexpr size_t kFiberBytes = kGuardBytes + (size_t{1} << 20);

enum Word : uint8_t { kGroup = 2, kPart = 3 };

char* map_stack() {
  void* memory = mmap(nullptr, kFiberBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  require(memory != MAP_FAILED, CL_OUT_OF_RESOURCES, "the host has no room for the stacks of a group's sub-groups");
  mprotect(memory, kGuardBytes, PROT_NONE);
  return static_cast<char*>(memory);
}

}  // namespace

Fibers::~Fibers() {
  for (const Fiber& fiber : fibers_) munmap(fiber.memory, kFiberBytes);
}

int64_t Fibers::serve(const protocol::Launch* launch, HostService service, void* request) {
  auto& self = per_thread<Fibers>();
  if (service != HostService::GiveWay && service != HostService::Barrier)
    return self.other_services_(launch, service, request);
  self.running_->state = service == HostService::Barrier ? State::AtBarrier : State::Ready;
  heddle_call_on_stack(nullptr, nullptr, self.scope_->caller_stack, &self.running_->frame);
  return 0;
}

bool Fibers::run_group(protocol::EntryPoint entry, uint64_t* words, uint64_t count) {
  const std::span group(fibers_.data(), count);
  for (Fiber& fiber : group) fiber.state = State::New;
  for (bool any_left = true; any_left;) {
    bool any_ready = false;
    for (Fiber& fiber : group) {
      if (fiber.state == State::AtBarrier || fiber.state == State::Ended) continue;
      const bool is_new = std::exchange(fiber.state, State::Ended) == State::New;
      running_ = &fiber;
      words[kPart] = running_ - group.data();
      // A fiber that ends returns through the frame of this call, so starting and resuming must be equally deep.
      if (heddle_call_on_stack(words, is_new ? entry : nullptr, is_new ? fiber.memory + kFiberBytes : fiber.frame,
                               &scope_->caller_stack))
        return false;
      any_ready |= fiber.state == State::Ready;
    }
    any_left = any_ready;
    for (Fiber& fiber : any_ready ? group.first(0) : group) {
      any_left |= fiber.state == State::AtBarrier;
      if (fiber.state == State::AtBarrier) fiber.state = State::Ready;
    }
  }
  return true;
}

std::optional<Fault> Fibers::run(protocol::EntryPoint entry, protocol::Launch launch, const void* arguments,
                                 uint64_t first, uint64_t end, void* local, void* scratch, uint64_t count) {
  fibers_.reserve(count);
  while (fibers_.size() < count) fibers_.push_back({map_stack()});
  other_services_ = std::exchange(launch.host_call, serve);
  const auto word = [](const void* pointer) { return reinterpret_cast<uint64_t>(pointer); };
  uint64_t words[] = {word(&launch), word(arguments), first, 0, word(local), word(scratch)};
  FaultScope scope;
  scope_ = &scope;
  const DefaultFloatModes modes;
  while (words[kGroup] < end && run_group(entry, words, count)) ++words[kGroup];
  scope_ = nullptr;
  if (words[kGroup] == end) return std::nullopt;
  scope.fault.overflowed_stack = scope.fault.address - word(running_->memory) < kGuardBytes;
  return scope.fault;
}

}  // namespace heddle::cpu
