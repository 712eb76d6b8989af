#pragma once
#include "runtime/programs/launch.h"
#include "runtime/programs/program.h"

namespace heddle {

/// A kernel and the arguments that are set on it. As the spec demands, it holds no reference to them.
class Kernel final : public Object {
 public:
  using ApiHandle = cl_kernel;
  static constexpr Kind kKind = Kind::Kernel;

  /// The kernel as built for one device.
  struct Instance {
    Ref<Executable> executable;
    const protocol::KernelInfo* info;
  };

  /// `executables` are the program's runnable ones. Throws Error unless they agree on the kernel.
  Kernel(Program& program, const std::vector<Ref<Executable>>& executables, std::string_view name);
  ~Kernel() override { --program_->kernel_count; }
  Ref<Kernel> clone() const;
  /// Whether each has the kernel, with the same arguments.
  static bool agree_on(const std::vector<Ref<Executable>>& executables, std::string_view name);

  Program& program() const { return *program_; }
  Context& context() const { return program_->context(); }
  /// What all devices agree on: the name and the arguments.
  const protocol::KernelInfo& info() const { return *instances_.front().info; }
  const std::vector<Instance>& instances() const { return instances_; }
  /// NULL if the program is not built for the device.
  const Instance* instance_for(const Device& device) const;

  /// The caller has checked these against the argument's kind and size.
  void set_bytes(uint32_t index, const void* value);
  void set_object(uint32_t index, Object& memory_or_queue);
  void set_pointer(uint32_t index, const void* pointer);
  void set_local(uint32_t index, uint64_t size);

  /// The kernel's own `local` variables, and the local arguments that are set. Saturates.
  uint64_t local_bytes(const Instance& instance) const;

  /// Throws Error if an argument is not set, or has been released since.
  void check_arguments() const;
  /// Throws Error if an argument is not set or not fit for `device`. The launch is not yet prepared.
  Ref<KernelLaunch> capture(const Instance& instance, Device& device, const Range& range) const;

 private:
  struct Slot {
    bool is_set = false;
    Object* object = nullptr;
    const void* pointer = nullptr;
    uint64_t local_bytes = 0;
    uint32_t serial = 0;  ///< Of `object`, whose address a later one may take.
  };

  void capture_memory(KernelLaunch& launch, uint32_t index) const;

  const Ref<Program> program_;
  std::vector<Instance> instances_;
  std::vector<Slot> slots_;
  std::vector<char> block_;
};

}  // namespace heddle
