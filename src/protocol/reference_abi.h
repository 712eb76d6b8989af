#pragma once
#include "protocol/launch_abi.h"

/// What the CPU device and the reference agree on. The reference runs one work-item for each call of its entry point,
/// on a stack of its own, and a barrier is a switch between them.
namespace heddle::protocol {

/// All that a work-item can ask about itself. The entry point takes its address in place of the first group.
struct WorkItem {
  alignas(8) const Launch* launch;
  alignas(8) char* local_arguments;
  alignas(8) char* local_variables;
  uint64_t global_id[3];
  uint64_t local_id[3];
  uint64_t group_id[3];
  uint64_t local_size[3];
  uint64_t sub_group_lane;
  uint64_t stack_begin;  ///< Private memory is on the stack.
  uint64_t stack_end;
  uint64_t fill;  ///< The byte that memory holds before the kernel sets it.
};

/// The request of HostService::Exchange. Once no work-item of a sub-group can run, those with the lowest `position`
/// go on together. Each gets their ballot of `value` in the high half, and the `value` of `lane` in the low half.
struct Exchange {
  uint32_t position;
  uint32_t value;
  uint32_t lane;
};

}  // namespace heddle::protocol
