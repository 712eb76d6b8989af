#pragma once
#include <llvm/IR/Module.h>
#include <llvm/Support/Error.h>

#include <memory>
#include <string>
#include <string_view>

namespace heddle::compiler {

/// The build options that still matter when machine code is made. They travel as module flags.
struct CodeOptions {
  bool optimise = true;
  bool relaxed_math = false;
  bool correctly_rounded_divide_sqrt = false;
  bool denormals_are_zero = false;

  static CodeOptions of(const llvm::Module& module);
  void store(llvm::Module& module) const;
};

inline llvm::Error failure(const llvm::Twine& reason) { return llvm::createStringError(reason); }

/// Of Heddle IR whose pointers have 32 or 64 bits.
inline const char* ir_triple(unsigned address_bits) {
  return address_bits == 32 ? "spir-unknown-unknown" : "spir64-unknown-unknown";
}
inline unsigned address_bits(const llvm::Module& module) { return module.getDataLayout().getPointerSizeInBits(); }

std::string write_module(const llvm::Module& module);
llvm::Expected<std::unique_ptr<llvm::Module>> read_module(std::string_view bitcode, llvm::LLVMContext& context);

/// Leaves the functions' bodies unread. `bitcode` must last until read_only_reachable().
llvm::Expected<std::unique_ptr<llvm::Module>> read_lazily(std::string_view bitcode, llvm::LLVMContext& context);
/// Reads what `roots` reach, if that is still unread, and drops the rest.
llvm::Error read_only_reachable(llvm::Module& module, llvm::ArrayRef<llvm::GlobalValue*> roots);

/// Reads only what `kernel` can reach, so that the cost does not grow with the rest of the program.
llvm::Expected<std::unique_ptr<llvm::Module>> read_kernel(std::string_view bitcode, llvm::StringRef kernel,
                                                          llvm::LLVMContext& context);

/// Calls `visit` once for `root` and for each global that it refers to, at any depth, before looking inside it.
void for_each_reachable(llvm::GlobalValue& root, llvm::function_ref<void(llvm::GlobalValue&)> visit);

/// Deletes the globals that none of `roots` reaches.
void keep_only_reachable(llvm::ArrayRef<llvm::GlobalValue*> roots);

/// Fails with the verifier's complaint, naming `stage`.
llvm::Error verify(const llvm::Module& module, llvm::StringRef stage);

}  // namespace heddle::compiler
