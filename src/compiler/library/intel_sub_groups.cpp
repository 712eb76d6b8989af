// cl_intel_subgroups: shuffles across two values, and reads and writes of a block by a whole sub-group.
#include "compiler/library/families.h"
#include "protocol/launch_abi.h"

namespace heddle::compiler::library {
namespace {

using protocol::ImageDescriptor;

Value* lane_id(Body& b) { return b.primitive(Primitive::SubGroupLane); }
Value* max_size(Body& b) { return b.primitive(Primitive::SubGroupMaxSize); }

/// Lane `source` of `inside`, or if there is no such lane, that of `outside` which lies a sub-group away.
Value* shuffle_two(Body& b, Value* inside, Value* outside, Value* source) {
  Value* near = sub_group_shuffle(b, inside, source);
  Value* far = sub_group_shuffle(b, outside, source);
  return b.CreateSelect(b.CreateICmpULT(source, max_size(b)), near, far);
}

/// Where this work-item's element `index` of a block lies, and whether that is inside the image.
struct Element {
  Value* address;
  Value* inside;
};

Element buffer_element(Body& b, Type* type, unsigned index) {
  Value* position = b.CreateNUWAdd(lane_id(b), b.CreateNUWMul(max_size(b), b.getInt32(index)));
  return {b.CreateInBoundsGEP(type, b.argument(0), b.CreateZExt(position, b.getInt64Ty())), b.getTrue()};
}

/// Bytes in a texel of the formats that have a whole number of equal channels, as ImageDescriptor::format gives them.
Value* texel_bytes(Body& b, Value* format) {
  const auto look_up = [&](llvm::StringRef digits, Value* index) {
    uint64_t table = 0;
    for (const char digit : llvm::reverse(digits)) table = table << 4 | (digit - '0');
    Value* shift = b.CreateShl(b.intrinsic(Intrinsic::umin, {index, b.getInt32(digits.size() - 1)}), 2);
    Value* shifted = b.CreateLShr(b.getInt64(table), b.CreateZExt(shift, b.getInt64Ty()));
    return b.CreateAnd(b.CreateTrunc(shifted, b.getInt32Ty()), 15);
  };
  // A digit for each of the API's constants. The last stands for those after it too.
  constexpr uint32_t kFirstOrder = 0x10B0, kFirstType = 0x10D0;  // CL_R and CL_SNORM_INT8
  Value* channels = look_up("112234441123414", b.CreateSub(b.CreateLShr(format, 16), b.getInt32(kFirstOrder)));
  Value* bytes = look_up("121222412412424", b.CreateSub(b.CreateAnd(format, 0xFFFF), b.getInt32(kFirstType)));
  return b.CreateMul(channels, bytes);
}

/// The coordinate counts bytes along a row. Past an edge, it is the element at the edge.
Element image_element(Body& b, Type* type, unsigned index) {
  const auto field = [&](Type* of, size_t offset) {
    return b.CreateLoad(of, b.CreateConstInBoundsGEP1_64(b.getInt8Ty(), b.argument(0), offset));
  };
  const auto clamp = [&](Value* value, Value* last) {
    return b.intrinsic(Intrinsic::smax, {b.intrinsic(Intrinsic::smin, {value, last}), b.getInt32(0)});
  };
  Value* size = b.getInt32(type->getScalarSizeInBits() / 8);
  Value* row_bytes = b.CreateMul(field(b.getInt32Ty(), offsetof(ImageDescriptor, width)),
                                 texel_bytes(b, b.primitive(Primitive::ImageFormat, {b.argument(0)})));
  Value* x = b.CreateAdd(b.lane(b.argument(1), 0), b.CreateMul(lane_id(b), size));
  Value* y = b.CreateAdd(b.lane(b.argument(1), 1), b.getInt32(index));
  Value* column = clamp(x, b.CreateSub(row_bytes, size));
  Value* row = clamp(y, b.CreateSub(field(b.getInt32Ty(), offsetof(ImageDescriptor, height)), b.getInt32(1)));
  Value* pitch = field(b.getInt64Ty(), offsetof(ImageDescriptor, row_pitch));
  Value* offset =
      b.CreateAdd(b.CreateMul(b.CreateZExt(row, b.getInt64Ty()), pitch), b.CreateZExt(column, b.getInt64Ty()));
  Value* texels = b.CreateIntToPtr(field(b.getInt64Ty(), offsetof(ImageDescriptor, data)), b.getPtrTy(kGlobal));
  return {b.CreatePtrAdd(texels, offset), b.CreateAnd(b.CreateICmpEQ(column, x), b.CreateICmpEQ(row, y))};
}

Element element(Body& b, Type* type, unsigned index) {
  return b.parameter(0).pointer ? buffer_element(b, type, index) : image_element(b, type, index);
}

Value* block_read(Body& b) {
  Type* type = b.result_type()->getScalarType();
  return b.from_lanes(lane_count(b.result_type()), [&](unsigned i) {
    return b.CreateAlignedLoad(type, element(b, type, i).address, llvm::Align(1));
  });
}

Value* block_write(Body& b) {
  Value* data = b.argument(b.argument_count() - 1);
  for (unsigned i = 0; i < lane_count(data->getType()); i++) {
    const Element target = element(b, data->getType()->getScalarType(), i);
    b.when(target.inside, [&] { b.CreateAlignedStore(b.lane(data, i), target.address, llvm::Align(1)); });
  }
  return nullptr;
}

constexpr Builtin kTable[] = {
    {"intel_sub_group_shuffle", 2, [](Body& b) { return sub_group_shuffle(b, b.argument(0), b.argument(1)); }},
    {"intel_sub_group_shuffle_xor", 2,
     [](Body& b) { return sub_group_shuffle(b, b.argument(0), b.CreateXor(lane_id(b), b.argument(1))); }},
    {"intel_sub_group_shuffle_down", 3,
     [](Body& b) { return shuffle_two(b, b.argument(0), b.argument(1), b.CreateAdd(lane_id(b), b.argument(2))); }},
    {"intel_sub_group_shuffle_up", 3,
     [](Body& b) { return shuffle_two(b, b.argument(1), b.argument(0), b.CreateSub(lane_id(b), b.argument(2))); }},
    {"intel_sub_group_block_read*", 1, block_read},
    {"intel_sub_group_block_write*", 2, block_write},
};

}  // namespace

Family intel_sub_group_functions() { return kTable; }

}  // namespace heddle::compiler::library
