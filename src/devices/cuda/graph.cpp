#include "devices/cuda/graph.h"

#include <algorithm>
#include <deque>

#include "devices/cuda/boxes.h"
#include "devices/cuda/gpu_kernel.h"

namespace heddle::cuda {

Graph::Graph(const Recording& recording, Device& device, Card& card)
    : recording_(recording), device_(device), card_(card) {
  is_possible_ = recording.is_streamed() && recording.steps.size() > 1 &&
                 std::ranges::all_of(recording.steps, [&](const auto& step) { return note_uses(*step); });
  // Memory that OpenGL lends may lie elsewhere each time.
  is_possible_ &= std::ranges::none_of(uses_, [](const Use& use) { return use.storage->foreign(); });
  std::ranges::sort(uses_);
  uses_.erase(std::ranges::unique(uses_).begin(), uses_.end());
}

Graph::~Graph() {
  if (graph_) card_.session.when_idle([graph = graph_] { driver().destroy_runnable_graph(graph); });
}

/// False for a step that a graph cannot hold.
bool Graph::note_uses(const Operation& step) {
  const auto use_whole = [&](const Memory& memory, Access access) {
    uses_.push_back({&memory.storage(), memory.offset(), memory.size(), access});
  };
  const auto use_box = [&](const Location& at, const Extent& region, Access access) {
    if (at.memory) uses_.push_back({&at.memory->storage(), at.memory->offset() + at.offset, at.span(region), access});
    return static_cast<bool>(at.memory);
  };
  if (const auto* copy = dynamic_cast<const Copy*>(&step))
    return use_box(copy->from, copy->region, Access::Read) && use_box(copy->to, copy->region, Access::Write);
  if (const auto* fill = dynamic_cast<const Fill*>(&step)) return use_box(fill->to, fill->region, Access::Write);
  const auto* launch = dynamic_cast<const KernelLaunch*>(&step);
  if (!launch) return false;
  for (const KernelLaunch::Binding& binding : launch->bindings)
    if (binding.memory)
      use_whole(*binding.memory, launch->kernel.arguments[binding.index].may_write ? Access::Write : Access::Read);
  if (launch->globals) use_whole(*launch->globals, Access::Write);
  return true;
}

/// Capturing costs several runs, and fixes each kernel's plan.
bool Graph::is_worth_capturing() {
  return ++runs_ > 1 && std::ranges::all_of(recording_.steps, [](const auto& step) {
    const auto* launch = dynamic_cast<const KernelLaunch*>(step.get());
    return !launch || GpuKernel::of(*launch).is_settled();
  });
}

void Graph::capture() {
  // Binding may use other streams, which is best done before the capture starts.
  std::deque<BoundLaunch> launches;
  for (const auto& step : recording_.steps)
    if (const auto* launch = dynamic_cast<const KernelLaunch*>(step.get()))
      launches.emplace_back(*launch, device_, card_);

  const Session::Scope scope(card_.session);
  const StreamHandle stream = card_.session.create_stream();
  try {
    Session::check(driver().begin_capture(stream, kRelaxedCapture), "capture a graph");
    for (const auto& step : recording_.steps) {
      if (const auto* copy = dynamic_cast<const Copy*>(step.get())) {
        copy_box(stream, *copy, copy->to.acquire(&device_, copy->region, true),
                 copy->from.acquire(&device_, copy->region, false));
      } else if (const auto* fill = dynamic_cast<const Fill*>(step.get())) {
        fill_box(stream, *fill, fill->to.acquire(&device_, fill->region, true));
      } else {
        BoundLaunch& bound = launches.front();
        GpuKernel::of(bound.launch).start_leader(bound, stream);
        resources_.insert(resources_.end(), bound.resources.begin(), bound.resources.end());
        launches.pop_front();
      }
    }
  } catch (const Error&) {
    is_possible_ = false;  // Run singly, a step that is at fault will say so.
  }
  GraphHandle captured = nullptr;
  is_possible_ &= driver().end_capture(stream, &captured) == Result::kSuccess;
  is_possible_ = is_possible_ && driver().instantiate_graph(&graph_, captured, 0) == Result::kSuccess;
  if (captured) driver().destroy_graph(captured);
  driver().destroy_stream(stream);
  if (!is_possible_) resources_.clear();
}

bool Graph::prepare() {
  const std::lock_guard lock(mutex_);
  if (!is_possible_ || std::ranges::any_of(uses_, [](const Use& use) { return use.storage->mappings > 0; }))
    return false;
  if (!graph_ && !is_worth_capturing()) return false;
  for (const Use& use : uses_) use.storage->acquire(&device_, use.offset, use.size, use.access);
  if (!graph_) capture();
  return is_possible_;
}

void Graph::start(StreamHandle stream) {
  const std::lock_guard lock(mutex_);
  Session::check(driver().launch_graph(graph_, stream), "run a command buffer");
}

}  // namespace heddle::cuda
