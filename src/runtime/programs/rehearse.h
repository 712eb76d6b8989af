#pragma once
#include "runtime/programs/launch.h"

namespace heddle {

/// Runs a launch again and again, each time on fresh copies of the memory that it may write.
class Rehearser {
 public:
  /// The bytes of all those copies after a run.
  using Outcome = std::vector<std::string>;

  /// The extent of each of the launch's arguments must be known.
  Rehearser(const KernelLaunch& launch, Device& device);

  /// Throws Error if the run fails.
  Outcome run(const Variant& variant, const Range& range, const Rehearsal& rehearsal) const;
  /// What one argument points to, or nothing if the kernel does not write there.
  std::string_view bytes_of(const KernelLaunch::Binding& binding, const Outcome& outcome) const;

 private:
  /// Arguments that overlap share one copy, so that they overlap there too.
  struct Span {
    uint64_t begin, end;
    bool is_written;
  };

  const Span* span_of(const KernelLaunch::Binding& binding) const;
  uint64_t address_of(const KernelLaunch::Binding& binding) const;

  const KernelLaunch& launch_;
  Device& device_;
  std::vector<Span> spans_;
};

}  // namespace heddle
