#pragma once
#include <llvm/IR/Module.h>
#include <llvm/Support/Error.h>

#include <memory>
#include <string_view>
#include <vector>

#include "protocol/request.h"

namespace heddle::compiler {

/// Validates a SPIR-V module and lists its specialisation constants, each with zeros of its size.
llvm::Expected<std::vector<protocol::SpecConstant>> inspect_spirv(std::string_view binary);

/// Validates a SPIR-V module and translates it to Heddle IR. Kernels are `spir_kernel` functions with Clang's
/// `kernel_arg_*` metadata.
llvm::Expected<std::unique_ptr<llvm::Module>> read_spirv(std::string_view binary,
                                                         const std::vector<protocol::SpecConstant>& constants,
                                                         llvm::LLVMContext& context);

}  // namespace heddle::compiler
