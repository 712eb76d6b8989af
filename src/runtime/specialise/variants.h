#pragma once
#include <atomic>
#include <functional>
#include <memory>
#include <mutex>

#include "runtime/base/device.h"
#include "support/sync.h"

namespace heddle {

/// The machine code that one kernel has on one device. Finding a variant takes no lock.
class VariantTable {
 public:
  using Loader = std::function<std::unique_ptr<LoadedKernel>(const protocol::LaunchClass&)>;

  /// The launch class that promises nothing.
  static const protocol::LaunchClass& general_class();

  const LoadedKernel* find(const protocol::LaunchClass& facts) const;
  /// Loads a variant for `facts`. Once the table is full it returns the general one instead, so that a program which
  /// changes its sizes on every launch does not compile on every launch.
  const LoadedKernel& add(const protocol::LaunchClass& facts, const Loader& load);
  const LoadedKernel& general(const Loader& load);
  /// True the first time that it is called with these facts.
  bool order(const protocol::LaunchClass& facts);

 private:
  static constexpr size_t kMostVariants = 12;

  SpinLock orders_lock_;
  std::vector<protocol::LaunchClass> orders_;
  std::mutex mutex_;  ///< Held while loading.
  std::atomic<size_t> count_{0};
  std::unique_ptr<LoadedKernel> variants_[kMostVariants];  ///< Those below count_ never change.
  std::atomic<bool> has_general_{false};
  std::unique_ptr<LoadedKernel> general_;
};

}  // namespace heddle
