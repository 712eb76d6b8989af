#include "runtime/programs/rehearse.h"

#include <algorithm>
#include <cstring>

#include "runtime/memory/image.h"

namespace heddle {
namespace {

/// The copy is aligned as the original is.
Ref<Memory> copy_of(Context& context, Device& device, uint64_t begin, uint64_t end,
                    uint64_t alignment = protocol::kAlignment) {
  const Ref<Memory> room =
      make<Memory>(context, CL_MEM_OBJECT_BUFFER, CL_MEM_READ_WRITE, end - begin + alignment, nullptr);
  const uint64_t lead =
      device.properties().uses_host_memory ? (begin - reinterpret_cast<uint64_t>(room->host())) % alignment : 0;
  Ref<Memory> copy = make<Memory>(*room, CL_MEM_OBJECT_BUFFER, CL_MEM_READ_WRITE, lead, end - begin);
  std::memcpy(reinterpret_cast<void*>(copy->acquire(nullptr, Access::Overwrite)), reinterpret_cast<const void*>(begin),
              end - begin);
  copy->acquire(&device, Access::Write);
  return copy;
}

}  // namespace

Rehearser::Rehearser(const KernelLaunch& launch, Device& device) : launch_(launch), device_(device) {
  std::vector<Span> all;
  for (const KernelLaunch::Binding& binding : launch.bindings) {
    if (binding.memory) binding.memory->acquire_on_host(Access::Read);
    all.push_back({binding.begin, binding.end, launch.kernel.arguments[binding.index].may_write});
  }
  std::ranges::sort(all, {}, &Span::begin);
  for (const Span& span : all) {
    if (spans_.empty() || span.begin >= spans_.back().end) spans_.push_back(span);
    spans_.back().end = std::max(spans_.back().end, span.end);
    spans_.back().is_written |= span.is_written;
  }
  std::erase_if(spans_, [](const Span& span) { return !span.is_written; });
}

const Rehearser::Span* Rehearser::span_of(const KernelLaunch::Binding& binding) const {
  const auto found = std::ranges::find_if(
      spans_, [&](const Span& span) { return binding.begin >= span.begin && binding.begin < span.end; });
  return found == spans_.end() ? nullptr : &*found;
}

uint64_t Rehearser::address_of(const KernelLaunch::Binding& binding) const {
  return binding.memory ? binding.begin : launch_.integer(binding.index);
}

std::string_view Rehearser::bytes_of(const KernelLaunch::Binding& binding, const Outcome& outcome) const {
  const Span* span = span_of(binding);
  if (!span) return {};
  return std::string_view(outcome[span - spans_.data()])
      .substr(address_of(binding) - span->begin, binding.end - address_of(binding));
}

Rehearser::Outcome Rehearser::run(const Variant& variant, const Range& range, const Rehearsal& rehearsal) const {
  Context& context = launch_.executable->context();
  std::vector<Ref<Memory>> copies;
  copies.reserve(spans_.size());
  for (const Span& span : spans_) copies.push_back(copy_of(context, device_, span.begin, span.end));

  const Ref<KernelLaunch> launch = make<KernelLaunch>(*launch_.executable, launch_.kernel, range);
  launch->arguments.assign(launch_.arguments.data(), launch_.arguments.size());
  launch->local_argument_bytes = launch_.local_argument_bytes;
  launch->local_sizes = launch_.local_sizes;
  launch->variant = variant;
  launch->rehearsal = rehearsal;
  for (KernelLaunch::Binding binding : launch_.bindings) {
    if (const Span* span = span_of(binding)) {
      const uint64_t address = address_of(binding);
      Ref<Memory> view = make<Memory>(*copies[span - spans_.data()], CL_MEM_OBJECT_BUFFER, CL_MEM_READ_WRITE,
                                      address - span->begin, binding.end - address);
      if (binding.memory && binding.memory->is_image())
        view = make<Image>(*view, binding.memory->type(), CL_MEM_READ_WRITE,
                           static_cast<const Image&>(*binding.memory).layout);
      const uint64_t begin = reinterpret_cast<uint64_t>(view->host()) - (address - binding.begin);
      binding = {binding.index, view, begin, begin + (binding.end - binding.begin)};
    }
    launch->bindings.push_back(binding);
  }
  if (launch_.globals) {
    const uint64_t start = launch_.globals->acquire(nullptr, Access::Read);
    launch->globals = copy_of(context, device_, start, start + launch_.globals->size(),
                              launch_.executable->module().global_alignment);
  }
  device_.check_resources(*launch);
  const cl_int status =
      make<Queue>(context, device_, 0)->enqueue(CL_COMMAND_NDRANGE_KERNEL, launch, {}, true)->status();
  require(status == CL_COMPLETE, status, "{}",
          now() > rehearsal.deadline ? "the reference takes too long" : "the run failed");

  Outcome outcome;
  for (const Ref<Memory>& copy : copies)
    outcome.emplace_back(reinterpret_cast<const char*>(copy->acquire(nullptr, Access::Read)), copy->size());
  return outcome;
}

}  // namespace heddle
