// Relational functions and vector shuffles.
#include <cmath>

#include "compiler/library/families.h"

namespace heddle::compiler::library {
namespace {

using Predicate = llvm::CmpInst::Predicate;

/// True is 1 in a scalar and -1 in a vector.
Value* truth(Body& b, Value* condition) {
  return b.CreateIntCast(condition, b.result_type(), b.result_type()->isVectorTy());
}

template <Predicate predicate>
Value* compare(Body& b) {
  return truth(b, b.CreateFCmp(predicate, b.argument(0), b.argument(b.argument_count() - 1)));
}

template <Predicate predicate>
Value* compare_with_infinity(Body& b) {
  return truth(b, b.CreateFCmp(predicate, b.fabs(b.argument(0)), Body::real(b.argument(0), INFINITY)));
}

template <llvm::Instruction::BinaryOps operation>
Value* fold_signs(Body& b) {
  Value* x = b.argument(0);
  Value* folded = b.lane(x, 0);
  for (unsigned i = 1; i < lane_count(x->getType()); i++) folded = b.CreateBinOp(operation, folded, b.lane(x, i));
  return truth(b, b.CreateIsNeg(folded));
}

Value* bitselect(Body& b) {
  Value* if_clear = b.bits(b.argument(0));
  Value* changes = b.CreateXor(if_clear, b.bits(b.argument(1)));
  return b.CreateBitCast(b.CreateXor(if_clear, b.CreateAnd(changes, b.bits(b.argument(2)))), b.result_type());
}

Value* select(Body& b) {
  Value* test = b.argument(2);
  return b.CreateSelect(test->getType()->isVectorTy() ? b.CreateIsNeg(test) : b.CreateIsNotNull(test), b.argument(1),
                        b.argument(0));
}

/// A tree of selects for each lane, which folds away when the mask is a constant.
Value* shuffle(Body& b) {
  Value* mask = b.argument(b.argument_count() - 1);
  llvm::SmallVector<Value*, 32> sources;
  for (unsigned argument = 0; argument + 1 < b.argument_count(); argument++)
    for (unsigned i = 0; i < b.parameter(argument).lanes; i++) sources.push_back(b.lane(b.argument(argument), i));
  return b.from_lanes(lane_count(b.result_type()), [&](unsigned i) {
    Value* index = b.lane(mask, i);
    llvm::SmallVector<Value*, 32> left = sources;
    for (size_t bit = sources.size() / 2; bit > 0; bit /= 2) {
      Value* upper = b.CreateIsNotNull(b.CreateAnd(index, bit));
      for (size_t k = 0; k < bit; k++) left[k] = b.CreateSelect(upper, left[k + bit], left[k]);
    }
    return left.front();
  });
}

constexpr Builtin kTable[] = {
    {"isequal", 2, compare<Predicate::FCMP_OEQ>},
    {"isnotequal", 2, compare<Predicate::FCMP_UNE>},
    {"isgreater", 2, compare<Predicate::FCMP_OGT>},
    {"isgreaterequal", 2, compare<Predicate::FCMP_OGE>},
    {"isless", 2, compare<Predicate::FCMP_OLT>},
    {"islessequal", 2, compare<Predicate::FCMP_OLE>},
    {"islessgreater", 2, compare<Predicate::FCMP_ONE>},
    {"isordered", 2, compare<Predicate::FCMP_ORD>},
    {"isunordered", 2, compare<Predicate::FCMP_UNO>},
    {"isnan", 1, compare<Predicate::FCMP_UNO>},
    {"isfinite", 1, compare_with_infinity<Predicate::FCMP_OLT>},
    {"isinf", 1, compare_with_infinity<Predicate::FCMP_OEQ>},
    {"isnormal", 1, [](Body& b) { return truth(b, b.createIsFPClass(b.argument(0), llvm::fcNormal)); }},
    {"signbit", 1, [](Body& b) { return truth(b, b.CreateIsNeg(b.bits(b.argument(0)))); }},
    {"any", 1, fold_signs<llvm::Instruction::Or>},
    {"all", 1, fold_signs<llvm::Instruction::And>},
    {"bitselect", 3, bitselect},
    {"select", 3, select},
    {"shuffle", 2, shuffle},
    {"shuffle2", 3, shuffle},
};

}  // namespace

Family relational_functions() { return kTable; }

}  // namespace heddle::compiler::library
