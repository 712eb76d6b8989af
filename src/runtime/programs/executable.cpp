#include "runtime/programs/executable.h"

#include <cstring>

#include "runtime/commands/queue.h"
#include "runtime/compile/compiler.h"
#include "runtime/programs/launch.h"
#include "runtime/specialise/launch_classes.h"

namespace heddle {

Executable::Executable(Context& context, Device& device, protocol::ProgramBinary binary)
    : context_(&context),
      device_(&device),
      binary_(std::move(binary)),
      ir_hash_(hash_bytes(module().ir)),
      states_(module().kernels.size()) {
  for (size_t index = 0; index < states_.size(); ++index) {
    const protocol::KernelInfo& kernel = module().kernels[index];
    by_name_.emplace(kernel.name, &kernel);
    states_[index].variants.emplace(*this, device, KernelSource{device, module(), ir_hash_, kernel},
                                    has_machine_code() ? &binary_.code[index] : nullptr);
  }
}

const protocol::KernelInfo* Executable::find_kernel(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : found->second;
}

std::vector<std::string> Executable::kernel_names() const {
  std::vector<std::string> names;
  for (const protocol::KernelInfo& kernel : module().kernels)
    if (!kernel.internal) names.push_back(kernel.name);
  return names;
}

uint64_t Executable::max_group_size(const protocol::KernelInfo& kernel) {
  std::atomic<uint64_t>& size = state_of(kernel).max_group_size;
  if (size.load(std::memory_order_relaxed) == 0)
    size = device_->max_group_size(kernel,
                                   [&]() -> const LoadedKernel& { return *variants(kernel).get(general_class()); });
  return size.load(std::memory_order_relaxed);
}

Memory* Executable::globals() {
  if (module().global_bytes == 0 || has_globals_.load(std::memory_order_acquire)) return globals_.get();
  // KernelLaunch::describe() rounds the address up.
  const uint64_t size = module().global_bytes + module().global_alignment;
  const std::lock_guard lock(globals_mutex_);
  if (globals_) return globals_.get();
  require(size <= device_->properties().max_allocation, CL_OUT_OF_RESOURCES,
          "the program's variables take {} bytes, and the device's limit is {}", size,
          device_->properties().max_allocation);
  const Ref<Memory> storage = make<Memory>(*context_, CL_MEM_OBJECT_BUFFER, CL_MEM_READ_WRITE, size, nullptr);
  storage->acquire(nullptr, Access::Overwrite);
  std::memset(storage->host(), 0, size);
  if (const protocol::KernelInfo* initialiser = find_kernel(protocol::kInitialiserKernel)) {
    const Ref<KernelLaunch> launch = make<KernelLaunch>(*this, *initialiser, Range());
    launch->globals = storage;
    launch->prepare(*device_);
    const cl_int status =
        make<Queue>(*context_, *device_, 0)->enqueue(CL_COMMAND_NDRANGE_KERNEL, launch, {}, true)->status();
    require(status == CL_COMPLETE, CL_OUT_OF_RESOURCES, "the program's variables could not be initialised");
  }
  globals_ = storage;
  has_globals_.store(true, std::memory_order_release);
  return globals_.get();
}

}  // namespace heddle
