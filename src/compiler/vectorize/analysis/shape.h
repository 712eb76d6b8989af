#pragma once
#include <llvm/IR/Instruction.h>

#include <optional>

namespace heddle::compiler {

/// How a value differs among a block of work-items: across the lanes of a row, and between rows.
struct Shape {
  enum Kind : uint8_t { Undefined, Strided, Varying };

  Kind kind = Undefined;
  int64_t stride = 0;  ///< Lane k has lane 0's value plus k * stride, modulo the type's range. Pointers count bytes.
  /// The stride is sure only for the low 32 of 64 bits, as after extending an index. It holds for all of them if that
  /// index does not wrap.
  bool wraps = false;
  bool by_row = false;
  uint8_t zeros = 0;  ///< The low bits of lane 0 that are known to be zero.

  static Shape uniform(uint8_t zeros = 0) { return {Strided, 0, false, false, zeros}; }
  static Shape strided(int64_t stride, uint8_t zeros = 0) { return {Strided, stride, false, false, zeros}; }
  static Shape varying() { return {Varying}; }

  bool is_exact() const { return kind == Strided && !wraps; }
  int64_t low_stride() const { return static_cast<int32_t>(stride); }
  /// Within each row.
  bool is_uniform() const { return is_exact() && stride == 0; }
  bool operator==(const Shape&) const = default;

  /// The shape of a value that is one or the other in all lanes alike.
  Shape join(const Shape& other) const;
};

/// "uniform", "stride 4", "varying" and so on.
llvm::raw_ostream& operator<<(llvm::raw_ostream& out, const Shape& shape);

/// The shape of a pure instruction's result, from its operands' shapes, in rows of `width` lanes.
Shape result_shape(const llvm::Instruction& instruction, llvm::ArrayRef<Shape> operands, unsigned width);

/// The shape that the result has in most blocks, where it is not always so: a bounds check gives the same answer in
/// all lanes, a clamp changes nothing, an index does not wrap. The operands must be exact. See ShapeTest.
std::optional<Shape> likely_shape(const llvm::Instruction& instruction, llvm::ArrayRef<Shape> operands, unsigned width);

}  // namespace heddle::compiler
