#include "compiler/vectorize/widen/short_chains.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Local.h>

namespace heddle::compiler {
using namespace llvm;
namespace {

constexpr unsigned kLeastChain = 24;  // A core overlaps shorter ones with what follows.
constexpr unsigned kMostInstructionsPerLink = 8;
constexpr unsigned kMostTerms = 8;

bool is_vector_sum(const Value* value) {
  return isa<BinaryOperator>(value) && cast<Instruction>(value)->getOpcode() == Instruction::Add &&
         value->getType()->isVectorTy();
}

/// The back end moves a constant to the end of any sum, but not a load.
Value* from_memory(IRBuilder<>& builder, Constant* constant) {
  Constant* splat = constant->getSplatValue();
  Constant* stored = splat ? splat : constant;
  auto* variable = new GlobalVariable(*builder.GetInsertBlock()->getModule(), stored->getType(), true,
                                      GlobalValue::PrivateLinkage, stored);
  variable->setUnnamedAddr(GlobalValue::UnnamedAddr::Global);
  Value* loaded = builder.CreateLoad(stored->getType(), variable);
  return splat ? builder.CreateVectorSplat(cast<VectorType>(constant->getType())->getElementCount(), loaded) : loaded;
}

class Chains {
 public:
  explicit Chains(BasicBlock& block) : block_(block) {}

  void shorten() {
    unsigned longest = 0;
    for (Instruction& instruction : block_) longest = std::max(longest, note_arrival(instruction));
    if (longest < kLeastChain || longest * kMostInstructionsPerLink < block_.size()) return;
    for (Instruction& instruction : make_early_inc_range(block_)) {
      note_arrival(instruction);
      if (is_vector_sum(&instruction) && !is_part_of_sum(&instruction)) reorder(instruction);
    }
  }

 private:
  unsigned note_arrival(Instruction& instruction) {
    unsigned latest = 0;
    if (!isa<PHINode>(instruction))
      for (const Value* operand : instruction.operand_values()) latest = std::max(latest, arrivals_.lookup(operand));
    return arrivals_[&instruction] = latest + 1;
  }

  bool is_part_of_sum(const Value* value) const {
    return is_vector_sum(value) && value->hasOneUse() && is_vector_sum(value->user_back()) &&
           cast<Instruction>(value)->getParent() == &block_ &&
           cast<Instruction>(value->user_back())->getParent() == &block_;
  }

  unsigned arrival_of_sum(ArrayRef<Value*> terms) const {
    unsigned arrival = arrivals_.lookup(terms[0]);
    for (const Value* term : drop_begin(terms)) arrival = std::max(arrival, arrivals_.lookup(term)) + 1;
    return arrival;
  }

  void reorder(Instruction& sum) {
    const auto is_earlier = [&](const Value* a, const Value* b) { return arrivals_.lookup(a) < arrivals_.lookup(b); };
    SmallVector<Value*> terms, pending(sum.operand_values());
    while (!pending.empty() && terms.size() <= kMostTerms) {
      Value* next = pending.pop_back_val();
      if (is_part_of_sum(next))
        append_range(pending, cast<Instruction>(next)->operand_values());
      else
        terms.insert(upper_bound(terms, next, is_earlier), next);
    }
    if (terms.size() < 3 || terms.size() > kMostTerms) return;
    const unsigned arrival = arrival_of_sum(terms);
    SmallVector<Value*> constant_last = terms;
    if (auto* constant = find_if(constant_last, IsaPred<Constant>); constant != constant_last.end())
      std::rotate(constant, constant + 1, constant_last.end());
    if (arrival >= std::max(arrivals_.lookup(&sum), arrival_of_sum(constant_last))) return;

    IRBuilder<> builder(&sum);
    Value* total = nullptr;
    for (Value* term : terms) {
      if (auto* constant = dyn_cast<Constant>(term)) term = from_memory(builder, constant);
      total = total ? builder.CreateAdd(total, term) : term;
    }
    arrivals_[total] = arrival;
    sum.replaceAllUsesWith(total);
    RecursivelyDeleteTriviallyDeadInstructions(&sum, nullptr, nullptr, [&](Value* dead) { arrivals_.erase(dead); });
  }

  BasicBlock& block_;
  DenseMap<const Value*, unsigned> arrivals_;  ///< In instructions, from the start of the block.
};

}  // namespace

void shorten_chains(Function& entry) {
  for (BasicBlock& block : entry) Chains(block).shorten();
}

}  // namespace heddle::compiler
