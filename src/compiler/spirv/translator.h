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
  llvm::IntegerType* size_type() { return getIntNTy(binary_.address_bits()); }
  const std::string& problem() const { return problem_; }

  /// Whether the problem is the module's fault, and not something that Heddle lacks.
  bool is_invalid() const { return is_invalid_; }

  /// Both return a placeholder of type `type`, or an i32.
  Value* reject(const llvm::Twine& reason, Type* type = nullptr);
  Value* invalid(const llvm::Twine& reason, Type* type = nullptr);
  /// The value of an instruction that has no result, or a void one.
  Value* nothing() { return llvm::PoisonValue::get(getVoidTy()); }

  void define(Id id, Type* type) { types_[id] = type; }
  void define(Id id, Value* value);
  /// For a constant that LLVM cannot hold as one. Each function that uses it works it out.
  void defer(Id id) { deferred_.insert(id); }
  Type* type(Id id);
  Value* value(Id id);
  llvm::Constant* constant(Id id);
  uint64_t number(Id id);  ///< The value of an integer constant.
  /// What a decoration says that has one form with a literal and one with an id. Zero if there is neither.
  uint64_t decoration_value(Id id, spv::Decoration literal, spv::Decoration by_id);
  llvm::BasicBlock* block(Id label);
  Type* pointee(Id pointer) { return type(binary_.type_of(pointer)[1]); }

  /// Gives `function` a prologue for its variables and for the values that the module shares. It ends in a branch to
  /// `first`.
  void enter(llvm::Function& function, llvm::BasicBlock& first);
  void leave();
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
  llvm::DenseSet<Id> volatiles;  ///< Pointers derived from one that is decorated Volatile.
  bool is_volatile(Id pointer) const {
    return volatiles.contains(pointer) || binary_.decoration(pointer, spv::DecorationVolatile);
  }

 private:
  Value* builtin_variable(Id id, uint32_t which);
  Value* in_prologue(const Instruction& definition);

  const Binary& binary_;
  llvm::Module& module_;
  std::string problem_;
  bool is_invalid_ = false;
  std::vector<Type*> types_;
  std::vector<Value*> values_;
  llvm::DenseSet<Id> deferred_;
  llvm::BasicBlock* prologue_ = nullptr;
  llvm::DenseMap<Id, Value*> prologue_values_;
  llvm::DenseMap<Id, llvm::Instruction*> awaited_;  ///< Stand-ins for values that a later block defines.
  std::vector<llvm::Instruction*> arrived_;         ///< Those whose operand is now the value.
};

inline unsigned lanes_of(const Type* type) {
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type);
  return vector ? vector->getNumElements() : 1;
}

/// Of a struct, an array or a vector. A scalar counts as a vector of one. part_type() is null past the end.
uint64_t part_count(const Type* type);
Type* part_type(Type* type, uint64_t index);

/// "4" for a vector of four, and nothing for a scalar.
inline std::string lane_suffix(const Type* type) { return type->isVectorTy() ? std::to_string(lanes_of(type)) : ""; }

/// The OpenCL C name of a scalar or vector type, such as "uint4".
std::string type_name(const Type* type, Sign sign);

/// "image2d_array_depth" or the like, for an OpTypeImage.
std::string image_name(const Instruction& image);

const char* rounding_suffix(uint32_t mode);

/// Empty unless `bytes` is a power of two.
llvm::MaybeAlign checked_alignment(uint64_t bytes);

/// What a variable or a by-value parameter needs.
llvm::Align alignment_of(Translator& t, Id pointer);

/// `function` is an OpFunction in its place among Binary::instructions().
llvm::SmallVector<Id> parameters_of(const Instruction& function);

Value* reject_opcode(Translator& t, const Instruction& in);

/// Whether a function's body may hold `opcode`.
bool is_operation(spv::Op opcode);
/// Whether the operation has the operands that it needs. If not, the module is invalid.
bool check_operands(Translator& t, const Instruction& in);

bool is_import(const Binary& binary, Id id);

/// The name of the LLVM intrinsic that `function` stands for, or nothing.
std::string intrinsic_of(const Binary& binary, Id function);
/// Null if it is not supported.
Value* call_intrinsic(Translator& t, llvm::StringRef name, Type* result, llvm::ArrayRef<Value*> arguments);

/// Null for an instruction that declares no type.
Type* translate_type(Translator& t, const Instruction& in);
/// It gives an instruction if LLVM has no such constant.
Value* translate_constant(Translator& t, const Instruction& in, const std::vector<protocol::SpecConstant>& chosen);
Value* translate_global(Translator& t, const Instruction& in);
/// The alignment and the initialiser, which may be declared after the variable.
void complete_global(Translator& t, const Instruction& in);
Value* declare_function(Translator& t, const Instruction& in);

/// A new, unnamed kernel that calls `function`.
llvm::Function* wrap_as_kernel(Translator& t, llvm::Function& function);
/// The same, with further arguments that repeat the pointers and integers inside its struct arguments. SYCL passes most
/// of them so, and a launch class can say of an argument what it overlaps, or what its value is.
llvm::Function* wrap_for_host(Translator& t, llvm::Function& function);

/// Makes each entry point a kernel with Clang's metadata.
void describe_kernels(Translator& t);

/// `body` runs from an OpFunction to its OpFunctionEnd.
void translate_function(Translator& t, llvm::ArrayRef<Instruction> body);

/// Any instruction but control flow, after check_operands(). One with no result gives some value that is not null.
Value* translate_operation(Translator& t, const Instruction& in);

// The kinds that translate_operation() tries. Each returns null for an instruction of another kind.
Value* translate_arithmetic(Translator& t, const Instruction& in);
Value* translate_conversion(Translator& t, const Instruction& in);
Value* translate_composite(Translator& t, const Instruction& in);
Value* translate_memory(Translator& t, const Instruction& in);
Value* translate_extended(Translator& t, const Instruction& in);
Value* translate_synchronisation(Translator& t, const Instruction& in);
Value* translate_group(Translator& t, const Instruction& in);
Value* translate_intel_sub_group(Translator& t, const Instruction& in);
Value* translate_image(Translator& t, const Instruction& in);
Value* translate_pipe(Translator& t, const Instruction& in);
Value* translate_enqueue(Translator& t, const Instruction& in);

}  // namespace heddle::compiler::spirv
