#pragma once
#include "protocol/request.h"
#include "runtime/base/device.h"

namespace heddle {

bool compiler_available();

/// Answers a Build, Compile, Link or Inspect request for `device`, from the cache if it can. Throws Error if no
/// compiler is installed.
protocol::Response compile(const Device& device, protocol::Request request);

struct GeneratedKernel {
  protocol::KernelCode code;
  std::string file;  ///< In the cache, if it is there.
};

/// Machine code for one kernel of `module`, whose IR has `ir_hash`. Throws Error.
GeneratedKernel generate(const Device& device, const protocol::Module& module, const Hash& ir_hash,
                         const std::string& kernel, const protocol::LaunchClass& launch_class);

}  // namespace heddle
