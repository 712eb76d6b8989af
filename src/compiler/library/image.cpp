// Image functions. These unpack the arguments for the routines of src/builtins/image.cpp, which take the format, the
// sampler and the shape as plain values, so that inlining leaves only the code for one of each.
#include <cstddef>

#include "compiler/library/families.h"
#include "protocol/gpu_textures.h"
#include "protocol/launch_abi.h"

namespace heddle::compiler::library {
namespace {

using protocol::ImageDescriptor;

struct Shape {
  unsigned dimensions;
  bool layered;
};

Shape shape_of(const Body& b) {
  const llvm::StringRef type = b.parameter(0).name;
  unsigned dimensions = 1;
  if (type.contains("2d")) dimensions = 2;
  if (type.contains("3d")) dimensions = 3;
  return {dimensions, type.contains("array")};
}

Value* field(Body& b, Type* type, size_t offset) {
  llvm::LoadInst* value = b.CreateLoad(type, b.CreateConstInBoundsGEP1_64(b.getInt8Ty(), b.argument(0), offset));
  value->setMetadata(llvm::LLVMContext::MD_invariant_load, llvm::MDNode::get(b.getContext(), {}));
  return value;
}

Value* extent(Body& b, unsigned axis) {
  return field(b, b.getInt32Ty(), offsetof(ImageDescriptor, width) + axis * sizeof(uint32_t));
}

Value* format(Body& b) { return b.primitive(Primitive::ImageFormat, {b.argument(0)}); }

/// Calls a routine with the image, then x, y and z, in which a layer is always z, then `more`.
Value* access(Body& b, const llvm::Twine& routine, Value* coordinates, Body::Values more) {
  const Shape shape = shape_of(b);
  llvm::SmallVector<Value*, 16> arguments = {
      format(b),
      b.getInt32(shape.dimensions),
      b.getInt32(shape.layered ? 1 : 0),
      field(b, b.getPtrTy(kGlobal), offsetof(ImageDescriptor, data)),
      field(b, b.getInt64Ty(), offsetof(ImageDescriptor, row_pitch)),
      field(b, b.getInt64Ty(), offsetof(ImageDescriptor, slice_pitch)),
      extent(b, 0),
      extent(b, 1),
      extent(b, 2),
  };
  for (unsigned axis = 0; axis < 3; axis++)
    if (axis < shape.dimensions)
      arguments.push_back(b.lane(coordinates, axis));
    else if (axis == 2 && shape.layered)
      arguments.push_back(b.lane(coordinates, shape.dimensions));
    else
      arguments.push_back(llvm::Constant::getNullValue(coordinates->getType()->getScalarType()));
  llvm::append_range(arguments, more);
  return b.call(b.target().image_routines, routine, arguments);
}

Value* read(Body& b) {
  const bool sampled = b.argument_count() == 3;
  Value* coordinates = b.argument(sampled ? 2 : 1);
  Type* type = b.result_type();
  const bool real = type->isFPOrFPVectorTy();
  const llvm::StringRef at = coordinates->getType()->isFPOrFPVectorTy() ? "_sampled" : "";
  Value* sampler = sampled ? b.argument(1) : b.getInt32(protocol::kSamplerNearest);
  if (b.options().relaxed_math) sampler = b.CreateOr(sampler, protocol::kSamplerMayApproximate);
  Value* color = access(b, (real ? "read_float" : "read_integer") + at, coordinates, {sampler});
  if (!type->isVectorTy()) return b.lane(color, 0);
  return real ? b.resize_float(color, type) : color;
}

Value* write(Body& b) {
  Value* color = b.splat(b.argument(2), 4);
  if (!color->getType()->isFPOrFPVectorTy()) return access(b, "write_integer", b.argument(1), {color});
  return access(b, "write_float", b.argument(1), {b.resize_float(color, b.getFloatTy())});
}

Value* dimensions(Body& b) {
  return b.from_lanes(lane_count(b.result_type()),
                      [&](unsigned axis) { return axis < 3 ? extent(b, axis) : b.getInt32(0); });
}

constexpr Builtin kTable[] = {
    {"read_image*", 2, read},
    {"write_image*", 3, write},
    {"get_image_width", 1, [](Body& b) { return extent(b, 0); }},
    {"get_image_height", 1, [](Body& b) { return extent(b, 1); }},
    {"get_image_depth", 1, [](Body& b) { return extent(b, 2); }},
    {"get_image_array_size", 1, [](Body& b) { return b.CreateZExt(extent(b, 2), b.result_type()); }},
    {"get_image_dim", 1, dimensions},
    {"get_image_channel_order", 1,
     [](Body& b) { return b.CreateLShr(b.CreateAnd(format(b), ~protocol::kFormatHasTextures), 16); }},
    {"get_image_channel_data_type", 1, [](Body& b) { return b.CreateAnd(format(b), 0xffff); }},
};

}  // namespace

Family image_functions() { return kTable; }

}  // namespace heddle::compiler::library
