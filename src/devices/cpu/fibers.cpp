#include "devices/cpu/fibers.h"

#include <sanitizer/asan_interface.h>

#include <algorithm>
#include <utility>

#include "devices/cpu/machine.h"
#include "support/per_thread.h"

namespace heddle::cpu {

using protocol::HostService;

void Fibers::attach(protocol::Launch& launch) { other_services_ = std::exchange(launch.host_call, serve); }

int64_t Fibers::serve(const protocol::Launch* launch, HostService service, void* request) {
  auto& self = per_thread<Fibers>();
  Fiber& fiber = *self.running_;
  switch (service) {
  case HostService::GiveWay: fiber.state = State::Ready; break;
  case HostService::Barrier: fiber.state = State::AtBarrier; break;
  case HostService::Exchange:
    fiber.state = State::AtExchange;
    fiber.request = *static_cast<const protocol::Exchange*>(request);
    break;
  default: return self.other_services_(launch, service, request);
  }
  heddle_call_on_stack(nullptr, nullptr, self.scope_->caller_stack, &fiber.frame);
  return static_cast<int64_t>(fiber.answer);
}

bool Fibers::take_turn(const Group& group, uint64_t number, std::span<char> stack) {
  Fiber& fiber = *(running_ = &fibers_[number]);
  char* top = stack.data() + stack.size();
  const bool is_new = std::exchange(fiber.state, State::Ended) == State::New;
  const EntryWords words = is_new ? group.words_of(number) : EntryWords();
  if (!is_new) std::ranges::copy(fiber.saved, top - fiber.saved.size());
  // A fiber that ends returns through the frame of this call, so starting and resuming must be equally deep.
  if (heddle_call_on_stack(words.data(), is_new ? group.entry : nullptr, is_new ? top : fiber.frame,
                           &scope_->caller_stack))
    return false;
  scope_->caller_stack = nullptr;
  if (fiber.state == State::Ended) return true;
  char* bottom = static_cast<char*>(fiber.frame) - kSavedBelowFrame;
  ASAN_UNPOISON_MEMORY_REGION(bottom, top - bottom);
  fiber.saved.assign(bottom, top);
  return true;
}

bool Fibers::release_exchange(std::span<Fiber> sub_group) {
  uint32_t first = UINT32_MAX;
  for (const Fiber& fiber : sub_group) {
    if (fiber.state == State::Ready) return true;
    if (fiber.state == State::AtExchange) first = std::min(first, fiber.request.position);
  }
  const auto takes_part = [&](const Fiber& fiber) {
    return fiber.state == State::AtExchange && fiber.request.position == first;
  };
  uint64_t ballot = 0;
  for (size_t lane = 0; lane < sub_group.size(); ++lane)
    if (takes_part(sub_group[lane]) && sub_group[lane].request.value != 0) ballot |= uint64_t{1} << lane;
  for (Fiber& fiber : sub_group) {
    if (!takes_part(fiber)) continue;
    fiber.answer =
        ballot << 32 | (fiber.request.lane < sub_group.size() ? sub_group[fiber.request.lane].request.value : 0);
    fiber.state = State::Ready;
  }
  return first != UINT32_MAX;
}

bool Fibers::run(const Group& group, std::span<char> stack, FaultScope& scope) {
  scope_ = &scope;
  fibers_.resize(std::max<size_t>(fibers_.size(), group.count));
  const std::span all(fibers_.data(), group.count);
  for (Fiber& fiber : all) fiber.state = State::New;
  for (bool any_ready = true; any_ready;) {
    for (uint64_t turn = 0; turn < group.count; ++turn) {
      const uint64_t number = group.backwards ? group.count - 1 - turn : turn;
      const State state = all[number].state;
      if ((state == State::New || state == State::Ready) && !take_turn(group, number, stack)) return false;
    }
    any_ready = false;
    for (uint64_t first = 0; first < group.count; first += group.lanes)
      any_ready |= release_exchange(all.subspan(first, std::min<uint64_t>(group.lanes, group.count - first)));
    for (Fiber& fiber : any_ready ? all.first(0) : all) {
      if (fiber.state != State::AtBarrier) continue;
      fiber.state = State::Ready;
      any_ready = true;
    }
  }
  return true;
}

}  // namespace heddle::cpu
