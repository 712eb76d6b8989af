#pragma once
#include <llvm/IR/Function.h>

namespace heddle::compiler {

/// A struct argument is copied for each call that takes it by value, and SYCL hands its lambda down several. If an
/// array in it is indexed at run time, each work-item would make all those copies. This reads the argument instead,
/// wherever a variable is written only by one copy from it. It rests on the argument being `noalias readonly`, as
/// specialise_arguments() leaves a struct.
void read_arguments_in_place(llvm::Function& kernel);

}  // namespace heddle::compiler
