#pragma once
#include <llvm/IR/Module.h>

namespace clang {
class Preprocessor;
class Token;
}  // namespace clang

namespace heddle::compiler {

/// Clang compiles for SPIR, whose `asm` knows neither PTX's kinds of register nor names such as `%laneid`. This sees
/// each token on its way to the parser, and respells those strings so that they reach the IR.
class InlinePtxTokens {
 public:
  void respell(clang::Preprocessor& preprocessor, const clang::Token& token);

 private:
  bool is_in_statement_ = false;
  unsigned depth_ = 0;    ///< Of parentheses.
  unsigned section_ = 0;  ///< The text, the outputs, the inputs, and what is clobbered.
};

/// Undoes that, and makes each statement mean what it does with NVIDIA's compiler, although Heddle numbers threads and
/// addresses local memory in its own way. A statement that may depend on its warp gets a thread to itself.
void adapt_inline_ptx(llvm::Module& module);

}  // namespace heddle::compiler
