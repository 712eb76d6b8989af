#pragma once
#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/IR/IRBuilder.h>

#include <span>
#include <string_view>

#include "compiler/base/primitives.h"
#include "compiler/library/bitcode_library.h"
#include "compiler/library/link_builtins.h"
#include "compiler/library/signature.h"

namespace heddle::compiler::library {

using llvm::Type;
using llvm::Value;
namespace Intrinsic = llvm::Intrinsic;

inline unsigned lane_count(const Type* type) {
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type);
  return vector ? vector->getNumElements() : 1;
}

/// The integer type, scalar or vector, that has the same bits.
inline Type* bits_type(Type* type) {
  return type->getWithNewType(Type::getIntNTy(type->getContext(), type->getScalarSizeInBits()));
}

/// An IRBuilder that writes the body of one overload of a built-in. Its helpers take scalars and vectors alike.
class Body : public llvm::IRBuilder<> {
 public:
  using Values = llvm::ArrayRef<Value*>;

  Body(llvm::Function& function, Signature signature, const BuiltinOptions& options, BitcodeLibrary& library)
      : IRBuilder(function.getContext()),
        function_(function),
        signature_(std::move(signature)),
        options_(options),
        library_(library) {}

  llvm::StringRef name() const { return signature_.name; }
  llvm::Module& module() const { return *function_.getParent(); }
  const Target& target() const { return options_.target; }
  const CodeOptions& options() const { return options_.code; }
  BitcodeLibrary& library() const { return library_; }

  /// The program's `size_t`.
  llvm::IntegerType* size_type() { return getIntPtrTy(module().getDataLayout()); }
  Type* result_type() const { return function_.getReturnType(); }
  unsigned argument_count() const { return function_.arg_size(); }
  Value* argument(unsigned index) const { return function_.getArg(index); }
  const Parameter& parameter(unsigned index) const { return signature_.parameters[index]; }
  bool is_signed(unsigned index = 0) const { return parameter(index).kind == Parameter::Kind::Signed; }
  /// The argument with as many lanes as the result: `max(float4, float)` takes a scalar.
  Value* operand(unsigned index) { return splat(argument(index), lane_count(result_type())); }
  /// The type of one lane of a parameter, or of what it points to.
  Type* element_type(const Parameter& parameter);

  Value* splat(Value* value, unsigned lanes);
  Value* lane(Value* value, unsigned index);  ///< A scalar stands for all its lanes.
  Value* from_lanes(unsigned lanes, llvm::function_ref<Value*(unsigned)> make);
  Value* bits(Value* value) { return CreateBitCast(value, bits_type(value->getType())); }
  Value* fabs(Value* value) { return intrinsic(Intrinsic::fabs, {value}); }
  Value* mad(Value* a, Value* b, Value* c) { return intrinsic(Intrinsic::fmuladd, {a, b, c}); }
  Value* resize_float(Value* value, Type* element);  ///< Rounds to nearest.

  /// Constants with the type of `like`.
  static llvm::Constant* real(const Value* like, double value) { return llvm::ConstantFP::get(like->getType(), value); }
  static llvm::Constant* integer(const Value* like, int64_t value) {
    return llvm::ConstantInt::get(like->getType(), value, /*IsSigned=*/true, /*ImplicitTrunc=*/true);
  }

  /// Calls an intrinsic that is overloaded on its first argument.
  Value* intrinsic(Intrinsic::ID id, Values arguments);
  Value* primitive(Primitive primitive, Values arguments = {}) { return call_primitive(*this, primitive, arguments); }
  /// Pointers are cast to the address spaces that the callee takes.
  Value* call(llvm::Function* callee, Values arguments);
  Value* call(builtins::Part part, const llvm::Twine& routine, Values arguments) {
    return call(library_.find(part, routine), arguments);
  }
  Value* cast_pointer(Value* pointer, unsigned space) { return CreateAddrSpaceCast(pointer, getPtrTy(space)); }
  /// Memory that all of a group's work-items share. Built-ins that ask for the same name get the same memory.
  Value* group_memory(llvm::StringRef name, unsigned bytes);

  /// Branches. The arms return the value, or null if there is none.
  using Arm = llvm::function_ref<Value*()>;
  Value* choose(Value* condition, Arm if_true, Arm if_false, bool rarely = false);
  void when(Value* condition, llvm::function_ref<void()> action);
  /// for (i = first; i < end; i += step), unsigned.
  void loop(Value* first, Value* end, Value* step, llvm::function_ref<void(Value*)> action);

 private:
  llvm::BasicBlock* new_block();

  llvm::Function& function_;
  Signature signature_;
  const BuiltinOptions& options_;
  BitcodeLibrary& library_;
};

/// Writes a body and returns its result. What it returns for a void function is ignored.
using Emitter = Value* (*)(Body&);

/// One row of a family's table. A name that ends in `*` stands for all that start so; the first match counts.
struct Builtin {
  std::string_view name;
  unsigned least_arguments;
  Emitter emit;
};

using Family = std::span<const Builtin>;

}  // namespace heddle::compiler::library
