#pragma once
#include <llvm/IR/Module.h>

namespace heddle::compiler::gpu {

/// Gives the program's own float divisions the 2-ULP instruction, where their `fpmath` allows it. Run this before the
/// library is linked, which counts on exact ones, and before optimising, so that all variants give the same bits.
void relax_divisions(llvm::Module& module);

/// Where the build options allow it, lets the back end fuse any product with a sum, also across statements. Run this
/// before the library is linked, which counts on each rounding.
void allow_contraction(llvm::Module& module);

/// Rewrites max(x + a, b) as max(x, b - a) + a, and min likewise. Neighbouring work-items of a stencil then name each
/// clamped row in the same way, and can share its loads.
void share_clamps(llvm::Function& function);

/// A GPU converts 64-bit integers to reals far more slowly than 32-bit ones. This truncates those that fit, and hides
/// that a truncation loses nothing, since LLVM would then drop it. Run it after the last `instcombine`.
void narrow_conversions(llvm::Function& function);

}  // namespace heddle::compiler::gpu
