#include "runtime/programs/launch.h"

#include <cstring>
#include <utility>

#include "runtime/memory/image.h"
#include "support/per_thread.h"

namespace heddle {

void KernelLaunch::prepare(const Device& device) {
  device.shape_groups(kernel, executable->max_group_size(kernel), range);
  // Assignment keeps the vectors' room, so a thread's launches allocate nothing here.
  auto& facts = per_thread<protocol::LaunchClass>();
  facts = VariantTable::general_class();
  device.classify(*this, facts);
  variant = &executable->variant(kernel, facts);
  // The general variant, which serves when the table is full or there is no compiler, needs the program's own groups.
  if (range.merged[0] != 0 && variant->launch_class.merged_size[0] == 0) range.local = std::exchange(range.merged, {});
  device.refine(*this);
  device.check_resources(*this);
}

uint64_t KernelLaunch::integer(uint32_t index) const {
  const protocol::ArgumentInfo& argument = kernel.arguments[index];
  uint64_t value = 0;
  std::memcpy(&value, &arguments[argument.offset], std::min<size_t>(argument.size, sizeof value));
  return value;
}

void KernelLaunch::bind(Device& device, char* block) const {
  std::memcpy(block, arguments.data(), arguments.size());
  for (const Binding& binding : bindings) {
    if (!binding.memory) continue;
    const protocol::ArgumentInfo& argument = kernel.arguments[binding.index];
    // Programs do write to buffers that they made CL_MEM_READ_ONLY, and other platforms keep the result.
    const uint64_t address = binding.memory->acquire(&device, argument.may_write ? Access::Write : Access::Read);
    if (argument.kind == protocol::ArgumentKind::Image) {
      const protocol::ImageDescriptor descriptor = static_cast<const Image&>(*binding.memory).descriptor(address);
      std::memcpy(block + argument.offset, &descriptor, sizeof descriptor);
    } else {
      std::memcpy(block + argument.offset, &address, sizeof address);
    }
  }
}

protocol::Launch KernelLaunch::describe(Device& device) const {
  protocol::Launch launch{};
  for (size_t axis = 0; axis < 3; ++axis) {
    launch.global_size[axis] = range.global[axis];
    launch.global_offset[axis] = range.offset[axis];
    launch.local_size[axis] = range.local[axis];
    launch.group_count[axis] = range.groups(axis);
  }
  launch.dimensions = range.dimensions;
  launch.local_bytes = local_argument_bytes;
  if (globals) launch.globals = reinterpret_cast<void*>(globals->acquire(&device, Access::Write));
  return launch;
}

}  // namespace heddle
