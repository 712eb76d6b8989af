// printf stores its format and arguments in a record, and the driver formats them when the kernel has ended.
#include <llvm/Analysis/ValueTracking.h>

#include "compiler/library/families.h"
#include "protocol/printf_format.h"

namespace heddle::compiler::library {
namespace {

using builtins::Part;
using protocol::PrintfItem;

/// Which arguments, the format among them, point to text that the record must hold.
llvm::SmallVector<bool> find_strings(const llvm::CallInst& call) {
  llvm::StringRef format;
  const bool known = llvm::getConstantStringInfo(call.getArgOperand(0), format);
  const std::string conversions = protocol::printf_conversions(format);
  llvm::SmallVector<bool> strings = {true};
  for (unsigned i = 1; i < call.arg_size(); i++) {
    const Type* type = call.getArgOperand(i)->getType();
    // Without the format, go by the spec's rule that %s takes a literal.
    strings.push_back(type->isPointerTy() && (known ? i <= conversions.size() && conversions[i - 1] == 's'
                                                    : type->getPointerAddressSpace() == kConstant));
  }
  return strings;
}

struct Item {
  PrintfItem::Kind kind;
  Value* value;
  Value* size;  ///< Of the whole item.
};

Item make_item(Body& b, Value* value, bool is_string) {
  auto size_with_header = [&](Value* bytes) {
    return b.CreateAnd(b.CreateAdd(bytes, b.getInt32(sizeof(PrintfItem) + 7)), ~7U);
  };
  if (is_string) return {PrintfItem::kString, value, size_with_header(b.call(Part::Printf, "string_bytes", {value}))};
  if (value->getType()->isPointerTy()) value = b.CreatePtrToInt(value, b.getInt64Ty());
  const Type* type = value->getType();
  return {type->isFPOrFPVectorTy() ? PrintfItem::kFloat : PrintfItem::kInteger, value,
          size_with_header(b.getInt32(lane_count(type) * type->getScalarSizeInBits() / 8))};
}

}  // namespace

void lower_printf(Body& b, llvm::CallInst& call) {
  llvm::SmallVector<Item> items;
  Value* total = b.getInt32(0);
  for (auto [index, is_string] : llvm::enumerate(find_strings(call))) {
    items.push_back(make_item(b, b.argument(index), is_string));
    total = b.CreateAdd(total, items.back().size);
  }
  items.front().kind = PrintfItem::kFormat;

  Value* buffer = b.primitive(Primitive::PrintfBuffer);
  Value* offset = b.call(Part::Printf, "reserve_record", {buffer, total});
  Value* fits = b.CreateIsNotNull(offset);
  b.when(fits, [&] {
    for (const Item& item : items) {
      auto at = [&](unsigned within) {
        return b.CreatePtrAdd(buffer, b.CreateZExt(b.CreateAdd(offset, b.getInt32(within)), b.getInt64Ty()));
      };
      const Type* type = item.value->getType();
      b.CreateStore(item.size, at(offsetof(PrintfItem, size)));
      b.CreateStore(b.getInt32(item.kind | type->getScalarSizeInBits() / 8 << 8 | lane_count(type) << 16),
                    at(offsetof(PrintfItem, kind)));
      if (type->isPointerTy())
        b.call(Part::Printf, "copy_string", {at(sizeof(PrintfItem)), item.value, item.size});
      else
        b.CreateAlignedStore(item.value, at(sizeof(PrintfItem)), llvm::Align(8));
      offset = b.CreateAdd(offset, item.size);
    }
  });
  b.CreateRet(b.CreateSelect(fits, b.getInt32(0), b.getInt32(-1)));
}

}  // namespace heddle::compiler::library
