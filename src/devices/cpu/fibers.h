#pragma once
#include <array>
#include <functional>
#include <span>
#include <vector>

#include "devices/cpu/faults.h"
#include "protocol/reference_abi.h"

namespace heddle::cpu {

/// The six arguments of a protocol::EntryPoint.
using EntryWords = std::array<uint64_t, 6>;

/// Runs the parts of one group in turn, so that one may wait for another. They take turns on one stack too, and a part
/// that waits keeps a copy of what it had there: a mapping for each would use up the process's. Each thread has one.
class Fibers {
 public:
  struct Group {
    protocol::EntryPoint entry;
    uint64_t count;
    std::function<EntryWords(uint64_t)> words_of;
    uint32_t lanes = 1;  ///< So many fibers are a sub-group, for HostService::Exchange.
    bool backwards = false;
  };

  /// Call it before any group of a launch, whose requests then come here first.
  void attach(protocol::Launch& launch);
  /// False after a fault.
  bool run(const Group& group, std::span<char> stack, FaultScope& scope);

 private:
  enum class State : uint8_t { New, Ready, AtExchange, AtBarrier, Ended };
  struct Fiber {
    State state = State::New;
    void* frame = nullptr;
    std::vector<char> saved;
    protocol::Exchange request{};
    uint64_t answer = 0;
  };

  static int64_t serve(const protocol::Launch* launch, protocol::HostService service, void* request);
  bool take_turn(const Group& group, uint64_t number, std::span<char> stack);
  static bool release_exchange(std::span<Fiber> sub_group);

  std::vector<Fiber> fibers_;
  Fiber* running_ = nullptr;
  FaultScope* scope_ = nullptr;
  protocol::HostCall other_services_ = nullptr;
};

}  // namespace heddle::cpu
