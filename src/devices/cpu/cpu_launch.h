#pragma once
#include "runtime/programs/launch.h"

namespace heddle::cpu {

/// Runs the launch to its end, on this thread and on workers. Throws Error if the kernel faults.
void run_launch(const KernelLaunch& launch, Command& command);

}  // namespace heddle::cpu
