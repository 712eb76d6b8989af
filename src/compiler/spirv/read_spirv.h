#pragma once
#include <llvm/IR/Module.h>
#include <llvm/Support/Error.h>

#include <memory>
#include <string_view>
#include <vector>

#include "protocol/request.h"

namespace heddle::compiler {

/// Lists the specialisation constants of a SPIR-V module, each with zeros of its size. It fails if the module is
/// invalid, or its addresses are not the device's. One that only needs what Heddle lacks fails later, where there is a
/// build log.
llvm::Expected<std::vector<protocol::SpecConstant>> inspect_spirv(std::string_view binary, unsigned address_bits);

/// Validates a SPIR-V module and translates it to Heddle IR. Kernels are `spir_kernel` functions with Clang's
/// `kernel_arg_*` metadata.
llvm::Expected<std::unique_ptr<llvm::Module>> read_spirv(std::string_view binary, unsigned address_bits,
                                                         const std::vector<protocol::SpecConstant>& constants,
                                                         llvm::LLVMContext& context);

}  // namespace heddle::compiler
