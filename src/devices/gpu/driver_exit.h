// Keeps Heddle's threads out of a GPU's driver while the process's exit handlers take it apart.
#pragma once
#include <shared_mutex>

namespace heddle::gpu {

/// Call this once a driver is open: the process then waits for delay_exit() before the driver's exit handlers.
void prepare_for_exit();

/// The drivers' exit handlers wait while this is held. It owns nothing if they have begun.
std::shared_lock<std::shared_mutex> delay_exit();

/// Hold this while a driver compiles. Its compiler is loaded late and registers exit handlers as it goes, so the
/// process waits for this first, and tuning then stops. Throws Error if it is too late.
class DriverCompilation {
 public:
  DriverCompilation();
  DriverCompilation(const DriverCompilation&) = delete;
  ~DriverCompilation();

 private:
  std::shared_lock<std::shared_mutex> compiler_, driver_;
};

}  // namespace heddle::gpu
