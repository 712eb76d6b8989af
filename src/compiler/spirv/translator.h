#pragma once
#include <llvm/ADT/DenseSet.h>
#include <llvm/Analysis/TargetFolder.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include "compiler/spirv/binary.h"
#include "protocol/request.h"

namespace heddle::compiler::spirv {

using llvm::Type;
using llvm::Value;

/// SPIR-V's integers have no sign, but the names of built-ins do.
enum class Sign : uint8_t { Signed, Unsigned };

/// An argument of a built-in, with its type as Clang would mangle it.
struct Operand {
  Value* value;
  std::string mangled;
};

/// The state of one module's translation, and what every kind of instruction needs. The functions after it translate
/// one kind each. Nothing is thrown: the first problem is kept, and translation stops after that instruction.
class Translator : public llvm::IRBuilder<llvm::TargetFolder> {
 public:
  Translator(const Binary& binary, llvm::Module& module);

  const Binary& binary() const { return binary_; }
  llvm::Module& module() const { return module_; }
  const std::string& problem() const { return problem_; }

  /// Returns a placeholder of type `type`, or an i32.
  Value* reject(const llvm::Twine& reason, Type* type = nullptr);

  void define(Id id, Type* type) { types_[id] = type; }
  void define(Id id, Value* value) { values_[id] = value; }
  Type* type(Id id);
  Value* value(Id id);
  llvm::Constant* constant(Id id);
  uint64_t number(Id id);  ///< The value of an integer constant.
  llvm::BasicBlock* block(Id label);
  Type* pointee(Id pointer) { return type(binary_.type_of(pointer)[1]); }

  void enter(llvm::Function& function);
  llvm::AllocaInst* temporary(Type* type);

  /// An integer, a floating-point number or a vector of them.
  static Operand operand(Value* value, Sign sign = Sign::Signed);
  Operand operand(Id id, Sign sign = Sign::Signed);
  std::string mangle_type(Id type, Sign sign);

  /// Calls the OpenCL C built-in `name`. Booleans are passed and returned as ints.
  Value* builtin(const llvm::Twine& name, Type* result, llvm::ArrayRef<Operand> arguments = {});
  Value* call(llvm::StringRef symbol, Type* result, llvm::ArrayRef<Value*> arguments);

  /// A vector or scalar of type `type`, from each of its lanes.
  Value* by_lane(Type* type, llvm::function_ref<Value*(unsigned)> make);
  Value* lane(Value* value, unsigned index);

  llvm::DenseSet<Id> unaligned;  ///< Pointers into packed structs.

 private:
  Value* builtin_variable(Id id, spv::BuiltIn which);

  const Binary& binary_;
  llvm::Module& module_;
  std::string problem_;
  std::vector<Type*> types_;
  std::vector<Value*> values_;
  llvm::Function* function_ = nullptr;
  llvm::DenseMap<Id, Value*> builtin_variables_;  ///< The current function's copies.
};

inline unsigned lanes_of(const Type* type) {
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type);
  return vector ? vector->getNumElements() : 1;
}

/// "4" for a vector of four, and nothing for a scalar.
inline std::string lane_suffix(const Type* type) { return type->isVectorTy() ? std::to_string(lanes_of(type)) : ""; }

/// The OpenCL C name of a scalar or vector type, such as "uint4".
std::string type_name(const Type* type, Sign sign);

/// "image2d_array_depth" or the like, for an OpTypeImage.
std::string image_name(const Instruction& image);

const char* rounding_suffix(uint32_t mode);

/// Empty unless `bytes` is a power of two.
llvm::MaybeAlign checked_alignment(uint32_t bytes);

/// What a variable or a by-value parameter needs.
llvm::Align alignment_of(Translator& t, Id pointer);

/// `function` is an OpFunction in its place among Binary::instructions().
llvm::SmallVector<Id> parameters_of(const Instruction& function);

Value* reject_opcode(Translator& t, const Instruction& in);

/// Null for an instruction that declares no type.
Type* translate_type(Translator& t, const Instruction& in);
Value* translate_constant(Translator& t, const Instruction& in, const std::vector<protocol::SpecConstant>& chosen);
Value* translate_global(Translator& t, const Instruction& in);
llvm::Function* declare_function(Translator& t, const Instruction& in);

/// A new, unnamed kernel that calls `function`.
llvm::Function* wrap_as_kernel(Translator& t, llvm::Function& function);

/// Makes each entry point a kernel with Clang's metadata.
void describe_kernels(Translator& t);

/// `body` runs from an OpFunction to its OpFunctionEnd.
void translate_function(Translator& t, llvm::ArrayRef<Instruction> body);

/// Any instruction but control flow. One with no result gives some value that is not null.
Value* translate_operation(Translator& t, const Instruction& in);

// The kinds that translate_operation() tries. Each returns null for an instruction of another kind.
Value* translate_arithmetic(Translator& t, const Instruction& in);
Value* translate_conversion(Translator& t, const Instruction& in);
Value* translate_composite(Translator& t, const Instruction& in);
Value* translate_memory(Translator& t, const Instruction& in);
Value* translate_extended(Translator& t, const Instruction& in);
Value* translate_synchronisation(Translator& t, const Instruction& in);
Value* translate_group(Translator& t, const Instruction& in);
Value* translate_image(Translator& t, const Instruction& in);
Value* translate_pipe(Translator& t, const Instruction& in);
Value* translate_enqueue(Translator& t, const Instruction& in);

}  // namespace heddle::compiler::spirv
