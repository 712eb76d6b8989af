#include "compiler/frontend/inline_ptx.h"

#include <clang/Lex/Preprocessor.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Support/Regex.h>

#include "compiler/base/primitives.h"

namespace heddle::compiler {
using namespace llvm;
namespace {

constexpr StringLiteral kRegisterKinds = "chlqfd";

std::string escape_register_names(StringRef text) {
  std::string result;
  for (size_t i = 0; i < text.size(); ++i) {
    result += text[i];
    if (text[i] != '%' || i + 1 == text.size()) continue;
    const char next = text[i + 1];
    if (next == '%' || next == '_' || isAlpha(next)) result += '%';
    if (next == '%') ++i;
  }
  return result;
}

StringRef text_of(const CallInst& call) { return cast<InlineAsm>(call.getCalledOperand())->getAsmString(); }

bool is_local_pointer(const Type* type) { return type->isPointerTy() && type->getPointerAddressSpace() == kLocal; }

Value* convert_address(IRBuilder<>& builder, StringRef instruction, Value* address) {
  Type* type = builder.getInt64Ty();
  CallInst* call = builder.CreateCall(
      InlineAsm::get(FunctionType::get(type, type, false), (instruction + " $0, $1;").str(), "=l,l", false),
      builder.CreateZExtOrTrunc(address, type));
  call->setDoesNotAccessMemory();
  call->setDoesNotThrow();
  call->addFnAttr(Attribute::WillReturn);
  return call;
}

/// Heddle's pointers to local memory are generic, and `.shared` instructions take an offset.
Value* shared_offset(IRBuilder<>& builder, Value* pointer) {
  return convert_address(builder, "cvta.to.shared.u64", builder.CreatePtrToInt(pointer, builder.getInt64Ty()));
}

/// For programs that pass such a pointer to `asm` as an integer.
void cast_local_pointers_to_offsets(Module& module) {
  for (GlobalVariable& variable : module.globals())
    if (is_local_pointer(variable.getType())) convertUsersOfConstantsToInstructions({&variable});
  for (Function& function : module)
    for (Instruction& cast : make_early_inc_range(instructions(function))) {
      IRBuilder<> builder(&cast);
      if (isa<IntToPtrInst>(cast) && is_local_pointer(cast.getType())) {
        cast.setOperand(0, convert_address(builder, "cvta.shared.u64", cast.getOperand(0)));
      } else if (isa<PtrToIntInst>(cast) && is_local_pointer(cast.getOperand(0)->getType())) {
        cast.replaceAllUsesWith(builder.CreateTrunc(shared_offset(builder, cast.getOperand(0)), cast.getType()));
        cast.eraseFromParent();
      }
    }
}

class Statement {
 public:
  explicit Statement(CallInst& call) : call_(call), builder_(&call), operands_(call.args()) {
    const auto& code = *cast<InlineAsm>(call.getCalledOperand());
    SmallVector<StringRef> pieces;
    code.getAsmString().split(pieces, "%%");
    text_ = join(pieces, "%");
    is_volatile_ = code.hasSideEffects();
    for (StringRef constraint : split(code.getConstraintString(), ',')) {
      if (constraint.starts_with('~')) {
        clobbers_memory_ |= constraint == "~{memory}";
      } else if (!constraint.empty()) {
        if (constraint.find_first_of(kRegisterKinds) != StringRef::npos) constraint.consume_back("r");
        constraints_.push_back(constraint.str());
      }
    }
  }

  void rewrite() {
    // Inputs come last.
    for (auto [operand, constraint] : zip(reverse(operands_), reverse(constraints_))) {
      if (is_local_pointer(operand->getType())) operand = shared_offset(builder_, operand);
      // The back end would leave anything in the upper bits.
      const unsigned bits = StringSwitch<unsigned>(constraint).Case("h", 16).Case("r", 32).Case("l", 64).Default(0);
      if (operand->getType()->isIntegerTy() && operand->getType()->getIntegerBitWidth() < bits)
        operand = builder_.CreateZExt(operand, builder_.getIntNTy(bits));
    }
    // The carry flag passes between statements, unseen by the optimiser.
    is_volatile_ |= mentions("\\.cc|addc|subc|madc");
    const bool is_arithmetic = !mentions("[%[]|bar|fence|shfl|vote|match|redux|activemask|elect|mma|matrix|exit");
    if (!is_arithmetic || is_volatile_) call_primitive(builder_, Primitive::SubGroupLane);
    pass_ids_as_operands();

    if (clobbers_memory_) constraints_.emplace_back("~{memory}");
    const auto types = map_to_vector(operands_, [](Value* operand) { return operand->getType(); });
    auto* type = FunctionType::get(call_.getType(), types, false);
    CallInst* call = builder_.CreateCall(InlineAsm::get(type, text_, join(constraints_, ","), is_volatile_), operands_);
    call->setDoesNotThrow();
    if (!is_arithmetic) call->setConvergent();
    if (!clobbers_memory_ && !mentions("\\[|bar|fence"))
      call->setMemoryEffects(is_volatile_ ? MemoryEffects::inaccessibleMemOnly() : MemoryEffects::none());
    if (!is_volatile_) call->addFnAttr(Attribute::WillReturn);
    call_.replaceAllUsesWith(call);
    call_.eraseFromParent();
  }

 private:
  bool mentions(StringRef pattern) const { return Regex(pattern).match(text_); }

  /// A block has one dimension, and a launch may take several grids.
  void pass_ids_as_operands() {
    const Regex name("%(tid|ntid|ctaid|nctaid)\\.([xyz])");
    for (SmallVector<StringRef> found; name.match(text_, &found);) {
      const Primitive query = StringSwitch<Primitive>(found[1])
                                  .Case("tid", Primitive::LocalId)
                                  .Case("ntid", Primitive::LocalSize)
                                  .Case("ctaid", Primitive::GroupId)
                                  .Default(Primitive::NumGroups);
      Value* id = call_primitive(builder_, query, builder_.getInt32(found[2][0] - 'x'));
      operands_.push_back(builder_.CreateTrunc(id, builder_.getInt32Ty()));
      text_ = name.sub("$" + utostr(constraints_.size()), text_);
      constraints_.emplace_back("r");
    }
  }

  CallInst& call_;
  IRBuilder<> builder_;
  SmallVector<Value*> operands_;
  SmallVector<std::string> constraints_;
  std::string text_;
  bool is_volatile_;
  bool clobbers_memory_ = false;
};

}  // namespace

void InlinePtxTokens::respell(clang::Preprocessor& preprocessor, const clang::Token& token) {
  using namespace clang::tok;
  if (token.is(kw_asm) && preprocessor.isMacroDefined("cl_nv_compiler_options")) {
    is_in_statement_ = true;
    depth_ = section_ = 0;
  }
  if (!is_in_statement_) return;
  if (token.is(l_paren)) ++depth_;
  if (token.is(r_paren) && --depth_ == 0) is_in_statement_ = false;
  if (depth_ != 1) return;
  section_ += token.is(colon) ? 1 : token.is(coloncolon) ? 2 : 0;
  if (!token.is(string_literal) || section_ > 2) return;
  std::string text = preprocessor.getSpelling(token);
  if (section_ == 0)
    text = escape_register_names(text);
  else if (text.find_first_of(kRegisterKinds) != std::string::npos)
    text.insert(text.size() - 1, "r");
  // Clang shows its watcher the very token that the parser gets next.
  auto& changed = const_cast<clang::Token&>(token);
  changed.clearFlag(clang::Token::NeedsCleaning);
  preprocessor.CreateString(text, changed, token.getLocation(), token.getLocation());
}

void adapt_inline_ptx(Module& module) {
  SmallVector<CallInst*> statements;
  for (Function& function : module)
    for (Instruction& instruction : instructions(function))
      if (auto* call = dyn_cast<CallInst>(&instruction); call && call->isInlineAsm()) statements.push_back(call);
  if (any_of(statements, [](const CallInst* call) { return text_of(*call).contains(".shared"); }))
    cast_local_pointers_to_offsets(module);
  for (CallInst* call : statements) Statement(*call).rewrite();
}

}  // namespace heddle::compiler
