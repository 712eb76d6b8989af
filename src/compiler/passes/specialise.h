#pragma once
#include <llvm/IR/Function.h>

#include "protocol/launch_class.h"
#include "protocol/module.h"

namespace heddle::compiler {

/// Makes a pointer of a struct that is passed by value, and has its function work on a named copy.
void copy_struct(llvm::Argument& argument);

/// Replaces the integers and samplers that the launch class fixes. A struct argument becomes a read-only pointer,
/// which the kernel copies from.
void specialise_arguments(llvm::Function& kernel, const protocol::KernelInfo& info,
                          const protocol::LaunchClass& launch);

/// The format of an image, if it is an argument whose format the launch class fixes.
std::optional<uint32_t> known_image_format(const llvm::Value& image, const protocol::LaunchClass& launch);

/// For a launch with merged groups: computes the program's view of its groups from the global ids. Run it once.
void restate_merged_groups(llvm::Function& kernel, const protocol::LaunchClass& launch);

/// Replaces the work-item primitives whose value the launch class gives, and bounds the others.
void specialise_work_items(llvm::Function& kernel, const protocol::LaunchClass& launch, uint32_t sub_group_size);

}  // namespace heddle::compiler
