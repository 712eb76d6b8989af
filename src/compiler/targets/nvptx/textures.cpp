#include "compiler/targets/nvptx/textures.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicsNVPTX.h>

#include "compiler/targets/nvptx/thread_function.h"

namespace heddle::compiler::nvptx {
using namespace llvm;
namespace {

/// The arguments are the address of a texture object, and two coordinates.
void lower(CallInst& call, Intrinsic::ID instruction) {
  IRBuilder<> b(&call);
  LoadInst* texture =
      b.CreateAlignedLoad(b.getInt64Ty(), b.CreateIntToPtr(call.getArgOperand(0), b.getPtrTy(kGlobalSpace)), Align(8));
  texture->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(b.getContext(), {}));
  CallInst* texel = b.CreateIntrinsic(instruction, {texture, call.getArgOperand(1), call.getArgOperand(2)});
  texel->setDoesNotAccessMemory();  // No kernel writes an image that it can read this way.
  Value* channels = PoisonValue::get(call.getType());
  for (unsigned i = 0; i < 4; ++i) channels = b.CreateInsertElement(channels, b.CreateExtractValue(texel, i), i);
  call.replaceAllUsesWith(channels);
  call.eraseFromParent();
}

}  // namespace

void lower_texture_fetches(Module& module) {
  for (const auto& [name, instruction] : {std::pair{"heddle.fetch.f32", Intrinsic::nvvm_tex_unified_2d_v4f32_f32},
                                          {"heddle.fetch.i32", Intrinsic::nvvm_tex_unified_2d_v4u32_f32}})
    if (Function* fetch = module.getFunction(name)) {
      for (User* user : make_early_inc_range(fetch->users())) lower(*cast<CallInst>(user), instruction);
      fetch->eraseFromParent();
    }
}

}  // namespace heddle::compiler::nvptx
