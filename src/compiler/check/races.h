#pragma once
#include <llvm/ADT/BitVector.h>

#include "compiler/check/origins.h"

namespace heddle::compiler {

/// Finds data races through a protocol::RaceCell for each granule, with the count of barriers as the clock.
class RaceChecker {
 public:
  RaceChecker(llvm::Function& kernel, llvm::ArrayRef<Access> accesses, Origins& origins, protocol::CheckTables& tables);

  /// False if nothing that can run between the same two barriers could conflict with the access.
  bool may_race(const Access& access) const { return racers_.contains(access.instruction); }
  /// The access must be in bounds where it stands.
  void check(const Access& access, const Family& family, const Origin& origin);
  /// This work-item's number. See protocol::RaceCell.
  llvm::Value* item() const { return item_; }

 private:
  void number_items(llvm::Function& kernel);
  void find_racers(llvm::Function& kernel, llvm::ArrayRef<Access> accesses, Origins& origins);
  llvm::Value* check_cell(llvm::IRBuilderBase& builder, uint32_t kind, uint32_t site, bool global,
                          llvm::Value* who_place, llvm::Value* when_place, llvm::Value*& other);

  protocol::CheckTables& tables_;
  llvm::SmallPtrSet<const llvm::Instruction*, 16> racers_;
  llvm::Value *item_ = nullptr, *stamp_ = nullptr, *group_first_ = nullptr, *group_size_ = nullptr;
  llvm::AllocaInst* clock_ = nullptr;
  bool orders_sub_groups_ = false;
};

}  // namespace heddle::compiler
