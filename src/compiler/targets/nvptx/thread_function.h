#pragma once
#include "compiler/passes/prepare.h"

/// Lowers a prepared kernel's parameters, primitives and local variables to what a CUDA thread has.
namespace heddle::compiler::nvptx {

inline constexpr unsigned kGenericSpace = 0;
inline constexpr unsigned kGlobalSpace = 1;
inline constexpr unsigned kSharedSpace = 3;

/// The parameters of an item function: the GpuLaunch, the argument block, and which of its thread's work-items it is.
enum Parameter : uint8_t { kLaunchParameter, kArgumentsParameter, kCopyParameter };

llvm::Error check_runs_on_gpu(const PreparedKernel& kernel);

/// The launch class's width, lowered until it divides the group.
uint32_t most_items_per_thread(const PreparedKernel& kernel);

/// A copy of the kernel for one of the `width` work-items of a thread. Sets the size of its local variables.
llvm::Function* make_item_function(const PreparedKernel& kernel, uint32_t width, uint64_t& local_bytes);

/// The PTX kernel, with `thread` inlined. That takes an item function's parameters, and ignores the last.
llvm::Function& make_entry(const PreparedKernel& kernel, llvm::Function& thread, uint32_t width);

}  // namespace heddle::compiler::nvptx
