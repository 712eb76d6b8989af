#include "runtime/programs/kernel.h"

#include <algorithm>
#include <cstring>

#include "runtime/base/diagnostics.h"

namespace heddle {
namespace {

using protocol::ArgumentInfo;
using protocol::ArgumentKind;

bool same_signature(const protocol::KernelInfo& a, const protocol::KernelInfo& b) {
  return a.argument_bytes == b.argument_bytes &&
         std::ranges::equal(a.arguments, b.arguments, [](const ArgumentInfo& x, const ArgumentInfo& y) {
           return x.kind == y.kind && x.offset == y.offset && x.size == y.size && x.type_name == y.type_name;
         });
}

uint64_t saturating_add(uint64_t a, uint64_t b) { return a + std::min(b, UINT64_MAX - a); }

/// API spec, "Accessing Mapped Regions of a Memory Object": a kernel may only read what is mapped only for reading.
void check_not_mapped(const KernelLaunch& launch, const ArgumentInfo& argument, const Memory& memory) {
  for (const Memory* owner = &memory; owner; owner = owner->parent()) {
    for (const Memory::Mapping& mapping : owner->mappings()) {
      const uint64_t begin = owner->offset() + mapping.offset;
      if (begin >= memory.offset() + memory.size() || memory.offset() >= begin + mapping.size) continue;
      if (!mapping.writes && !argument.may_write) continue;
      const std::string message =
          format("kernel '{}' uses argument '{}' while it is mapped for {}; unmap it before the launch",
                 launch.kernel.name, argument.name, mapping.writes ? "writing" : "reading");
      return report_host_mistake("mapped buffer", {message, std::hash<std::string>()(launch.executable->module().ir)});
    }
  }
}

}  // namespace

Kernel::Kernel(Program& program, const std::vector<Ref<Executable>>& executables, std::string_view name)
    : Object(kKind), program_(&program) {
  for (const Ref<Executable>& executable : executables)
    if (const protocol::KernelInfo* found = executable->find_kernel(name); found && !found->internal)
      instances_.push_back({executable, found});
  require(!instances_.empty(), CL_INVALID_KERNEL_NAME, "the program has no kernel named '{}'", name);
  require(agree_on(executables, name), CL_INVALID_KERNEL_DEFINITION,
          "kernel '{}' differs between the devices that the program is built for", name);
  slots_.resize(info().arguments.size());
  block_.resize(info().argument_bytes);
  ++program.kernel_count;
}

bool Kernel::agree_on(const std::vector<Ref<Executable>>& executables, std::string_view name) {
  const protocol::KernelInfo* first = executables.front()->find_kernel(name);
  return first && std::all_of(executables.begin() + 1, executables.end(), [&](const Ref<Executable>& executable) {
           const protocol::KernelInfo* other = executable->find_kernel(name);
           return other && same_signature(*first, *other);
         });
}

Ref<Kernel> Kernel::clone() const {
  std::vector<Ref<Executable>> executables;
  executables.reserve(instances_.size());
  for (const Instance& instance : instances_) executables.push_back(instance.executable);
  Ref<Kernel> copy = make<Kernel>(*program_, executables, info().name);
  copy->slots_ = slots_;
  copy->block_ = block_;
  return copy;
}

const Kernel::Instance* Kernel::instance_for(const Device& device) const {
  for (const Device* part = &device; part; part = part->parent())
    for (const Instance& instance : instances_)
      if (&instance.executable->device() == part) return &instance;
  return nullptr;
}

void Kernel::set_bytes(uint32_t index, const void* value) {
  const ArgumentInfo& argument = info().arguments[index];
  std::memcpy(block_.data() + argument.offset, value, argument.size);
  slots_[index] = {true};
}

void Kernel::set_object(uint32_t index, Object& memory_or_queue) {
  slots_[index] = {.is_set = true, .object = &memory_or_queue, .serial = memory_or_queue.serial()};
}

void Kernel::set_pointer(uint32_t index, const void* pointer) {
  const auto address = reinterpret_cast<uint64_t>(pointer);
  set_bytes(index, &address);
  slots_[index].pointer = pointer;
}

void Kernel::set_local(uint32_t index, uint64_t size) { slots_[index] = {.is_set = true, .local_bytes = size}; }

uint64_t Kernel::local_bytes(const Instance& instance) const {
  uint64_t total = instance.info->local_bytes;
  for (const Slot& slot : slots_) total = saturating_add(total, slot.local_bytes);
  return total;
}

void Kernel::capture_memory(KernelLaunch& launch, uint32_t index) const {
  const Slot& slot = slots_[index];
  if (slot.object) {
    auto& memory = static_cast<Memory&>(*slot.object);
    // `--verify` copies the bytes from there.
    const uint64_t begin = diagnostics.verify
                               ? reinterpret_cast<uint64_t>(memory.host())
                               : memory.storage().identity_on(launch.executable->device()) + memory.offset();
    launch.bindings.push_back({index, &memory, begin, begin + memory.size()});
    if (diagnostics.check) check_not_mapped(launch, launch.kernel.arguments[index], memory);
  } else if (slot.pointer) {
    const std::optional<SharedAllocation> allocation = context().find_shared(slot.pointer);
    const uint64_t begin = allocation ? reinterpret_cast<uint64_t>(allocation->base) : 0;
    launch.bindings.push_back({index, nullptr, begin, allocation ? begin + allocation->size : 0});
  }
}

void Kernel::check_arguments() const {
  for (uint32_t index = 0; index < slots_.size(); ++index) {
    const Slot& slot = slots_[index];
    const std::string& name = info().arguments[index].name;
    require(slot.is_set, CL_INVALID_KERNEL_ARGS, "argument {} ('{}') of kernel '{}' is not set", index, name,
            info().name);
    require(!slot.object || (slot.object->state == Handle::kAlive && slot.object->serial() == slot.serial),
            CL_INVALID_KERNEL_ARGS, "argument {} ('{}') of kernel '{}' was released after it was set", index, name,
            info().name);
  }
}

Ref<KernelLaunch> Kernel::capture(const Instance& instance, Device& device, const Range& range) const {
  check_arguments();
  const protocol::KernelInfo& kernel = *instance.info;
  Ref<KernelLaunch> launch = make<KernelLaunch>(*instance.executable, kernel, range);
  launch->arguments.assign(block_.data(), block_.size());
  if (kernel.enqueues_kernels) launch->device_queues.push_back(Queue::default_of(context(), device));
  const auto put = [&](const ArgumentInfo& argument, uint64_t value) {
    std::memcpy(&launch->arguments[argument.offset], &value, sizeof value);
  };
  for (uint32_t index = 0; index < slots_.size(); ++index) {
    const Slot& slot = slots_[index];
    const ArgumentInfo& argument = kernel.arguments[index];
    if (argument.kind == ArgumentKind::Local) {
      put(argument, launch->local_argument_bytes);
      if (diagnostics.check) launch->local_sizes.push_back(slot.local_bytes);
      launch->local_argument_bytes += (slot.local_bytes + protocol::kAlignment - 1) & -protocol::kAlignment;
    } else if (argument.kind == ArgumentKind::Queue) {
      put(argument, reinterpret_cast<uint64_t>(slot.object));
      launch->device_queues.emplace_back(static_cast<Queue*>(slot.object));
    } else {
      capture_memory(*launch, index);
    }
  }
  const uint64_t local = local_bytes(instance);
  require(local <= device.properties().local_memory, CL_OUT_OF_RESOURCES,
          "kernel '{}' needs {} bytes of local memory, and the device has {}", kernel.name, local,
          device.properties().local_memory);
  launch->globals = instance.executable->globals();
  return launch;
}

}  // namespace heddle
