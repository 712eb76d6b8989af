#pragma once
#include <optional>
#include <vector>

#include "devices/cpu/faults.h"
#include "protocol/launch_abi.h"

namespace heddle::cpu {

/// Runs the parts of one group on stacks of their own, in turn, so that one may wait for another. See
/// KernelCode::fiber_items. Each thread has one.
class Fibers {
 public:
  Fibers() = default;
  Fibers(const Fibers&) = delete;
  ~Fibers();

  /// Runs the groups from `first` up to `end`, each as `count` fibers. Throws Error.
  std::optional<Fault> run(protocol::EntryPoint entry, protocol::Launch launch, const void* arguments, uint64_t first,
                           uint64_t end, void* local, void* scratch, uint64_t count);

 private:
  enum class State : uint8_t { New, Ready, AtBarrier, Ended };
  struct Fiber {
    char* memory;  ///< A guard, and the stack.
    void* frame = nullptr;
    State state = State::New;
  };

  static int64_t serve(const protocol::Launch* launch, protocol::HostService service, void* request);
  /// False after a fault.
  bool run_group(protocol::EntryPoint entry, uint64_t* words, uint64_t count);

  std::vector<Fiber> fibers_;
  Fiber* running_ = nullptr;
  FaultScope* scope_ = nullptr;
  protocol::HostCall other_services_ = nullptr;
};

}  // namespace heddle::cpu
