#include "runtime/programs/executable.h"

#include <cstring>

#include "runtime/commands/queue.h"
#include "runtime/compile/compiler.h"
#include "runtime/host/threads.h"
#include "runtime/programs/launch.h"

namespace heddle {

Executable::Executable(Context& context, Device& device, protocol::ProgramBinary binary)
    : context_(&context),
      device_(&device),
      binary_(std::move(binary)),
      ir_hash_(hash_bytes(module().ir)),
      states_(module().kernels.size()) {
  for (const protocol::KernelInfo& kernel : module().kernels) by_name_.emplace(kernel.name, &kernel);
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

VariantTable::Loader Executable::loader_of(const protocol::KernelInfo& kernel) {
  return [this, &kernel](const protocol::LaunchClass& facts) {
    if (!compiler_available() && has_machine_code())
      return device_->load(kernel, binary_.code[&kernel - module().kernels.data()], "");
    const GeneratedKernel made = generate(*device_, module(), ir_hash_, kernel.name, facts);
    return device_->load(kernel, made.code, made.file);
  };
}

const LoadedKernel& Executable::variant(const protocol::KernelInfo& kernel, const protocol::LaunchClass& facts) {
  VariantTable& variants = state_of(kernel).variants;
  if (const LoadedKernel* found = variants.find(facts)) return *found;
  return compiler_available() ? variants.add(facts, loader_of(kernel)) : general_variant(kernel);
}

const LoadedKernel* Executable::variant_if_ready(const protocol::KernelInfo& kernel,
                                                 const protocol::LaunchClass& facts) {
  VariantTable& variants = state_of(kernel).variants;
  if (const LoadedKernel* found = variants.find(facts)) return found->launch_class == facts ? found : nullptr;
  if (!variants.order(facts)) return nullptr;
  auto* job = new std::function<void()>([self = Ref(this), &kernel, facts] { self->variant(kernel, facts); });
  const auto run = [](void* argument) -> void* {
    try {
      (*std::unique_ptr<std::function<void()>>(static_cast<std::function<void()>*>(argument)))();
    } catch (...) {  // NOLINT(bugprone-empty-catch): the variant in use is still right.
    }
    return nullptr;
  };
  if (!start_thread(run, job)) delete job;
  return nullptr;
}

const LoadedKernel& Executable::general_variant(const protocol::KernelInfo& kernel) {
  return state_of(kernel).variants.general(loader_of(kernel));
}

uint64_t Executable::max_group_size(const protocol::KernelInfo& kernel) {
  std::atomic<uint64_t>& size = state_of(kernel).max_group_size;
  if (size.load(std::memory_order_relaxed) == 0)
    size = device_->max_group_size(kernel, [&]() -> const LoadedKernel& { return general_variant(kernel); });
  return size.load(std::memory_order_relaxed);
}

Memory* Executable::globals() {
  const uint64_t size = module().global_bytes;
  if (size == 0 || has_globals_.load(std::memory_order_acquire)) return globals_.get();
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
