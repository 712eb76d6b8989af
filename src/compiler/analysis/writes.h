#pragma once
#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/Function.h>

namespace heddle::compiler {

/// The address of a load, a store or an atomic. Null for anything else.
const llvm::Value* accessed_pointer(const llvm::Instruction& instruction);

/// Finds what instructions write, looking into callees. What it does not understand writes anywhere.
class Writes {
 public:
  /// Visits the pointers through which memory may change. False if any memory may: that includes an instruction
  /// which could make another thread's writes visible. Barriers count as nothing, since the group runs the same code.
  bool for_each_pointer(const llvm::Instruction& instruction, llvm::function_ref<void(const llvm::Value&)> visit);

 private:
  /// The parameters that a function writes through, if it writes nowhere else but in its own variables.
  using Summary = std::optional<llvm::SmallVector<unsigned, 4>>;

  Summary summarise(const llvm::Function& function);

  llvm::DenseMap<const llvm::Function*, Summary> summaries_;
};

}  // namespace heddle::compiler
