#pragma once
#include "runtime/programs/launch.h"

namespace heddle::cpu {

/// The runtime's half of a launch whose code tests the compiler's claims.
class ClaimTests {
 public:
  /// Completes `description`.
  ClaimTests(const KernelLaunch& launch, const protocol::KernelCode& code, protocol::Launch& description);

  /// After the launch. Throws Error if a claim was false.
  void judge() const;

 private:
  Hash hash_unwritten() const;

  const KernelLaunch& launch_;
  const protocol::KernelCode& code_;
  std::vector<uint64_t> words_;  ///< A protocol::Claims, and what follows it.
  Hash before_;
};

}  // namespace heddle::cpu
