#pragma once
#include <llvm/IR/Function.h>

#include <vector>

#include "protocol/launch_class.h"
#include "protocol/module.h"

namespace heddle::compiler {

/// The integer arguments that would give better code as constants, each with the largest value for which that holds:
/// divisors, the bounds of short loops, and small strides.
std::vector<protocol::FixedArgument> find_fixable_arguments(llvm::Function& kernel, const protocol::KernelInfo& info);

}  // namespace heddle::compiler
