#pragma once
#include <functional>

#include "common/compute.h"

namespace apps {

/// One device's way to do the work, with its data already on the device.
struct Contender {
  std::function<void()> run;       ///< Returns when the work is finished.
  std::function<bool()> is_right;  ///< Asked once, after the first run.
};

/// Times the C loop, then every installed device, and prints a table. Fails if the device `subject` is wrong.
void compare(const std::function<void()>& c_loop, const std::function<Contender(const cl::Device&)>& prepare,
             const cl::Device& subject);

}  // namespace apps
