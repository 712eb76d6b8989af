// Device-side enqueue, as the calls that Clang makes.
#include "compiler/base/primitives.h"
#include "compiler/spirv/translator.h"

namespace heddle::compiler::spirv {
namespace {

Value* generic(Translator& t, Id id) {
  Value* pointer = t.value(id);
  Type* type = t.getPtrTy(kGeneric);
  return pointer->getType()->isPointerTy() ? t.CreateAddrSpaceCast(pointer, type)
                                           : t.reject("a pointer is needed", type);
}

Value* block_kernel(Translator& t, Id invoke) {
  auto* function = dyn_cast<llvm::Function>(t.value(invoke));
  if (!function || function->arg_empty()) return t.reject("a block is not a function", t.getPtrTy(kGeneric));
  if (function->getCallingConv() != llvm::CallingConv::SPIR_KERNEL) {
    function = wrap_as_kernel(t, *function);
    function->setName("__block_kernel");
    function->setLinkage(llvm::Function::InternalLinkage);
  }
  function->addFnAttr("enqueued-block");
  return t.CreateAddrSpaceCast(function, t.getPtrTy(kGeneric));
}

/// Producers pass an ND-range by value or by address.
Value* range_address(Translator& t, Id id) {
  Value* range = t.value(id);
  if (range->getType()->isPointerTy()) return t.CreateAddrSpaceCast(range, t.getPtrTy());
  Value* copy = t.temporary(range->getType());
  t.CreateStore(range, copy);
  return copy;
}

Value* build_range(Translator& t, const Instruction& in) {
  Type* type = t.type(in.type);
  Type* sizes = t.value(in[0])->getType();
  const unsigned dimensions = sizes->isArrayTy() ? sizes->getArrayNumElements() : 1;
  Type* triple = llvm::ArrayType::get(t.size_type(), 3);
  if (type != llvm::StructType::get(t.getInt32Ty(), triple, triple, triple))
    return t.reject("an ND-range has an unknown layout", type);
  const auto part = [&](Id id, unsigned dimension) {
    Value* value = t.value(id);
    if (value->getType() != sizes) return t.reject("an ND-range's sizes differ in type", t.size_type());
    return sizes->isArrayTy() ? t.CreateExtractValue(value, dimension) : value;
  };
  Value* range = t.CreateInsertValue(llvm::PoisonValue::get(type), t.getInt32(dimensions), 0);
  Value* unused_local = t.CreateZExt(t.CreateIsNotNull(part(in[1], 0)), t.size_type());
  for (unsigned d = 0; d < 3; d++) {
    range =
        t.CreateInsertValue(range, d < dimensions ? part(in[2], d) : llvm::ConstantInt::get(t.size_type(), 0), {1, d});
    range =
        t.CreateInsertValue(range, d < dimensions ? part(in[0], d) : llvm::ConstantInt::get(t.size_type(), 1), {2, d});
    range = t.CreateInsertValue(range, d < dimensions ? part(in[1], d) : unused_local, {3, d});
  }
  return range;
}

Value* enqueue_kernel(Translator& t, const Instruction& in) {
  const Words locals = in.from(10);
  Value* sizes = t.temporary(llvm::ArrayType::get(t.size_type(), locals.size() + 1));
  for (const auto [index, id] : llvm::enumerate(locals)) {
    Value* size = t.value(id);
    if (size->getType()->isPointerTy()) size = t.CreateLoad(t.size_type(), size);  // As llvm-spirv passes it.
    t.CreateStore(t.CreateZExtOrTrunc(size, t.size_type()), t.CreateConstGEP1_64(t.size_type(), sizes, index));
  }
  return t.call("__enqueue_kernel_events_varargs", t.getInt32Ty(),
                {t.value(in[0]), t.value(in[1]), range_address(t, in[2]), t.value(in[3]), generic(t, in[4]),
                 generic(t, in[5]), block_kernel(t, in[6]), generic(t, in[7]), t.getInt32(locals.size()), sizes});
}

Value* query_kernel(Translator& t, const Instruction& in, const char* name, bool has_range) {
  llvm::SmallVector<Value*> arguments;
  if (has_range) arguments.push_back(range_address(t, in[0]));
  arguments.append({block_kernel(t, in[has_range]), generic(t, in[has_range + 1])});
  return t.call(std::string("__get_kernel_") + name + "_impl", t.getInt32Ty(), arguments);
}

}  // namespace

Value* translate_enqueue(Translator& t, const Instruction& in) {
  const auto event = [&] { return t.operand(in[0]); };
  const auto events = [&](Id id) { return Operand{generic(t, id), "PU3AS412ocl_clkevent"}; };
  switch (in.opcode) {
  case spv::OpBuildNDRange: return build_range(t, in);
  case spv::OpEnqueueKernel: return enqueue_kernel(t, in);
  case spv::OpEnqueueMarker:
    return t.builtin("enqueue_marker", t.getInt32Ty(),
                     {{t.value(in[0]), "9ocl_queue"}, t.operand(in[1], Sign::Unsigned), events(in[2]), events(in[3])});
  case spv::OpGetDefaultQueue: return t.builtin("get_default_queue", t.getPtrTy());
  case spv::OpCreateUserEvent: return t.builtin("create_user_event", t.getPtrTy());
  case spv::OpRetainEvent: return t.builtin("retain_event", t.getVoidTy(), event());
  case spv::OpReleaseEvent: return t.builtin("release_event", t.getVoidTy(), event());
  case spv::OpIsValidEvent: return t.call("_Z14is_valid_event12ocl_clkevent", t.getInt1Ty(), t.value(in[0]));
  case spv::OpSetUserEventStatus: return t.builtin("set_user_event_status", t.getVoidTy(), {event(), t.operand(in[1])});
  case spv::OpCaptureEventProfilingInfo:
    return t.builtin("capture_event_profiling_info", t.getVoidTy(), {event(), t.operand(in[1]), t.operand(in[2])});
  case spv::OpGetKernelWorkGroupSize: return query_kernel(t, in, "work_group_size", false);
  case spv::OpGetKernelPreferredWorkGroupSizeMultiple:
    return query_kernel(t, in, "preferred_work_group_size_multiple", false);
  case spv::OpGetKernelNDrangeSubGroupCount: return query_kernel(t, in, "sub_group_count_for_ndrange", true);
  case spv::OpGetKernelNDrangeMaxSubGroupSize: return query_kernel(t, in, "max_sub_group_size_for_ndrange", true);
  default: return nullptr;
  }
}

}  // namespace heddle::compiler::spirv
