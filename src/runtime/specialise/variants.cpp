#include "runtime/specialise/variants.h"

#include "runtime/base/diagnostics.h"
#include "support/settings.h"

namespace heddle {

namespace {

/// Knowing that rows are a larger multiple gains little, so that alone is not worth a long compilation.
bool serves(const LoadedKernel& variant, const protocol::LaunchClass& facts) {
  const protocol::LaunchClass& own = variant.launch_class;
  if (own.row_multiple >= facts.row_multiple || !variant.is_slow_to_compile()) return own == facts;
  protocol::LaunchClass weaker = facts;
  weaker.row_multiple = own.row_multiple;
  return own == weaker;
}

}  // namespace

const protocol::LaunchClass& VariantTable::general_class() {
  static const auto* facts = [] {
    auto* general = new protocol::LaunchClass;
    general->width = settings::kWidth.number();
    general->checked = diagnostics.check;
    return general;
  }();
  return *facts;
}

const LoadedKernel* VariantTable::find(const protocol::LaunchClass& facts) const {
  const size_t count = count_.load(std::memory_order_acquire);
  for (size_t i = 0; i < count; ++i)
    if (serves(*variants_[i], facts)) return variants_[i].get();
  return count == kMostVariants && has_general_.load(std::memory_order_acquire) ? general_.get() : nullptr;
}

const LoadedKernel& VariantTable::add(const protocol::LaunchClass& facts, const Loader& load) {
  {
    const std::lock_guard lock(mutex_);
    if (const LoadedKernel* found = find(facts)) return *found;
    if (const size_t count = count_.load(); count < kMostVariants) {
      variants_[count] = load(facts);
      variants_[count]->launch_class = facts;
      count_.store(count + 1, std::memory_order_release);
      return *variants_[count];
    }
  }
  return general(load);
}

bool VariantTable::order(const protocol::LaunchClass& facts) {
  const std::lock_guard lock(orders_lock_);
  if (std::ranges::count(orders_, facts) > 0) return false;
  orders_.push_back(facts);
  return true;
}

const LoadedKernel& VariantTable::general(const Loader& load) {
  if (has_general_.load(std::memory_order_acquire)) return *general_;
  const std::lock_guard lock(mutex_);
  if (!general_) {
    general_ = load(general_class());
    general_->launch_class = general_class();
    has_general_.store(true, std::memory_order_release);
  }
  return *general_;
}

}  // namespace heddle
