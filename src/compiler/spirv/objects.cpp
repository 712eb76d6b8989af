// Instructions on images and pipes.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>

#include "compiler/base/primitives.h"
#include "compiler/spirv/translator.h"

namespace heddle::compiler::spirv {
namespace {

/// The end of read_image* or write_image* for texels of this type. `mask` is the instruction's Image Operands.
const char* texel_suffix(const Type* texel, uint32_t mask) {
  if (texel->isFPOrFPVectorTy()) return texel->getScalarType()->isHalfTy() ? "h" : "f";
  return mask & spv::ImageOperandsZeroExtendMask ? "ui" : "i";
}

Value* read(Translator& t, const Instruction& in, llvm::SmallVector<Operand> arguments) {
  Type* type = t.type(in.type);
  arguments.push_back(t.operand(in[1]));
  // One texel may be asked for as a scalar in one place and as a vector in another, and a name has one type.
  Value* texel = t.builtin(llvm::Twine("read_image") + texel_suffix(type, in[2]),
                           llvm::FixedVectorType::get(type->getScalarType(), 4), arguments);
  return lanes_of(type) == 4 ? texel : t.by_lane(type, [&](unsigned i) { return t.lane(texel, i); });
}

Value* sample(Translator& t, const Instruction& in) {
  Value* pair = t.value(in[0]);
  const Operand image{t.CreateExtractValue(pair, 0), t.mangle_type(t.binary().type_of(in[0])[0], Sign::Signed)};
  return read(t, in, {image, {t.CreateExtractValue(pair, 1), "11ocl_sampler"}});
}

Value* write(Translator& t, const Instruction& in) {
  const Sign sign = in[3] & spv::ImageOperandsZeroExtendMask ? Sign::Unsigned : Sign::Signed;
  return t.builtin(llvm::Twine("write_image") + texel_suffix(t.value(in[2])->getType(), in[3]), t.getVoidTy(),
                   {t.operand(in[0]), t.operand(in[1]), t.operand(in[2], sign)});
}

Value* query_size(Translator& t, const Instruction& in) {
  Type* type = t.type(in.type);
  const bool arrayed = t.binary().type_of(in[0])[3] != 0;
  return t.by_lane(type, [&](unsigned i) {
    const bool layers = arrayed && i + 1 == lanes_of(type);
    const char* name = layers ? "array_size" : std::array{"width", "height", "depth"}[i % 3];
    Value* size =
        t.builtin(llvm::Twine("get_image_") + name, layers ? t.size_type() : t.getInt32Ty(), t.operand(in[0]));
    return t.CreateZExtOrTrunc(size, type->getScalarType());
  });
}

/// SPIR-V counts formats from zero, in the API's order.
Value* query_format(Translator& t, const Instruction& in, const char* name, uint32_t first) {
  return t.CreateZExtOrTrunc(t.CreateSub(t.builtin(name, t.getInt32Ty(), t.operand(in[0])), t.getInt32(first)),
                             t.type(in.type));
}

/// Clang's pipe functions take the operands of these instructions, in the same order.
Value* call_pipe(Translator& t, const Instruction& in, const std::string& name, size_t first = 0) {
  llvm::SmallVector<Value*> arguments;
  for (const Id id : in.from(first)) {
    const bool is_packet = t.binary().type_of(id).opcode == spv::OpTypePointer;
    arguments.push_back(is_packet ? t.CreateAddrSpaceCast(t.value(id), t.getPtrTy(kGeneric)) : t.value(id));
  }
  if (t.binary().type_of(in[first]).opcode != spv::OpTypePipe) return reject_opcode(t, in);
  return t.call("__" + name, in.type ? t.type(in.type) : t.getVoidTy(), arguments);
}

}  // namespace

Value* translate_image(Translator& t, const Instruction& in) {
  switch (in.opcode) {
  case spv::OpSampledImage:
    return t.CreateInsertValue(t.CreateInsertValue(llvm::PoisonValue::get(t.type(in.type)), t.value(in[0]), 0),
                               t.value(in[1]), 1);
  case spv::OpImage: return t.CreateExtractValue(t.value(in[0]), 0);
  case spv::OpImageSampleExplicitLod: return sample(t, in);
  case spv::OpImageRead: return read(t, in, {t.operand(in[0])});
  case spv::OpImageWrite: return write(t, in);
  case spv::OpImageQuerySize:
  case spv::OpImageQuerySizeLod: return query_size(t, in);
  case spv::OpImageQueryFormat: return query_format(t, in, "get_image_channel_data_type", CL_SNORM_INT8);
  case spv::OpImageQueryOrder: return query_format(t, in, "get_image_channel_order", CL_R);
  default: return nullptr;
  }
}

Value* translate_pipe(Translator& t, const Instruction& in) {
  const auto together = [&](const char* name) {
    return call_pipe(t, in, (t.number(in[0]) == spv::ScopeSubgroup ? "sub_group_" : "work_group_") + std::string(name),
                     1);
  };
  const auto query = [&](const std::string& name) {
    return call_pipe(t, in, name + (t.binary().type_of(in[0])[0] == spv::AccessQualifierReadOnly ? "_ro" : "_wo"));
  };
  switch (in.opcode) {
  case spv::OpReadPipe: return call_pipe(t, in, "read_pipe_2");
  case spv::OpWritePipe: return call_pipe(t, in, "write_pipe_2");
  case spv::OpReservedReadPipe: return call_pipe(t, in, "read_pipe_4");
  case spv::OpReservedWritePipe: return call_pipe(t, in, "write_pipe_4");
  case spv::OpReserveReadPipePackets: return call_pipe(t, in, "reserve_read_pipe");
  case spv::OpReserveWritePipePackets: return call_pipe(t, in, "reserve_write_pipe");
  case spv::OpCommitReadPipe: return call_pipe(t, in, "commit_read_pipe");
  case spv::OpCommitWritePipe: return call_pipe(t, in, "commit_write_pipe");
  case spv::OpGroupReserveReadPipePackets: return together("reserve_read_pipe");
  case spv::OpGroupReserveWritePipePackets: return together("reserve_write_pipe");
  case spv::OpGroupCommitReadPipe: return together("commit_read_pipe");
  case spv::OpGroupCommitWritePipe: return together("commit_write_pipe");
  case spv::OpGetNumPipePackets: return query("get_pipe_num_packets");
  case spv::OpGetMaxPipePackets: return query("get_pipe_max_packets");
  case spv::OpIsValidReserveId: return t.call("_Z19is_valid_reserve_id13ocl_reserveid", t.getInt1Ty(), t.value(in[0]));
  default: return nullptr;
  }
}

}  // namespace heddle::compiler::spirv
