#include "compiler/analysis/linear_address.h"

#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/PatternMatch.h>

namespace heddle::compiler {
using namespace llvm;
using namespace llvm::PatternMatch;
namespace {

int64_t wrapping_product(int64_t a, int64_t b) { return static_cast<int64_t>(static_cast<uint64_t>(a) * b); }

/// An address has `bits`.
void add_term(LinearAddress& address, LinearAddress::Term term, unsigned bits, unsigned depth) {
  const bool wide = term.index->getType()->isIntegerTy(64) || term.index->getType()->isIntegerTy(bits);
  const auto value_of = [&](const APInt& constant) {
    return wide || term.is_signed ? constant.getSExtValue() : static_cast<int64_t>(constant.getZExtValue());
  };
  // Whether the operation commutes with the index's extension.
  const auto* operation = dyn_cast<OverflowingBinaryOperator>(term.index);
  const bool exact =
      wide || !operation || (term.is_signed ? operation->hasNoSignedWrap() : operation->hasNoUnsignedWrap());
  Value *a = nullptr, *b = nullptr;
  const APInt* constant = nullptr;
  if (match(term.index, m_APInt(constant))) {
    address.offset += wrapping_product(value_of(*constant), term.scale);
  } else if (wide && match(term.index, m_ZExtOrSExt(m_Value(a)))) {
    add_term(address, {a, match(term.index, m_SExtLike(m_Value())), term.scale}, bits, depth);
  } else if (exact && match(term.index, m_AddLike(m_Value(a), m_Value(b))) && (depth > 0 || isa<ConstantInt>(b))) {
    for (Value* part : {a, b}) add_term(address, {part, term.is_signed, term.scale}, bits, depth > 0 ? depth - 1 : 0);
  } else if (exact && depth > 0 && match(term.index, m_Mul(m_Value(a), m_APInt(constant)))) {
    add_term(address, {a, term.is_signed, wrapping_product(value_of(*constant), term.scale)}, bits, depth - 1);
  } else if (exact && depth > 0 && match(term.index, m_Shl(m_Value(a), m_APInt(constant))) && constant->ult(31)) {
    add_term(address, {a, term.is_signed, wrapping_product(int64_t{1} << constant->getZExtValue(), term.scale)}, bits,
             depth - 1);
  } else {
    address.terms.push_back({term.index, wide || term.is_signed, SignExtend64(term.scale, bits)});
  }
}

}  // namespace

LinearAddress::LinearAddress(Value* pointer, unsigned depth) : root(pointer) {
  while (auto* element = dyn_cast<GetElementPtrInst>(root)) {
    const DataLayout& layout = element->getDataLayout();
    const unsigned bits = layout.getPointerSizeInBits();
    for (auto index = gep_type_begin(element); index != gep_type_end(element); ++index) {
      if (StructType* type = index.getStructTypeOrNull())
        offset += static_cast<int64_t>(
            layout.getStructLayout(type)->getElementOffset(cast<ConstantInt>(index.getOperand())->getZExtValue()));
      else
        add_term(*this, {index.getOperand(), true, static_cast<int64_t>(index.getSequentialElementStride(layout))},
                 bits, depth);
    }
    offset = SignExtend64(offset, bits);
    root = element->getPointerOperand();
  }
}

bool LinearAddress::has_base_of(const LinearAddress& other) const {
  return root == other.root && std::is_permutation(terms.begin(), terms.end(), other.terms.begin(), other.terms.end());
}

}  // namespace heddle::compiler
