#pragma once
#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Error.h>

#include <optional>
#include <string_view>
#include <vector>

#include "compiler/spirv/names.h"

namespace heddle::compiler::spirv {

using Id = uint32_t;
using Words = llvm::ArrayRef<uint32_t>;

struct Instruction {
  spv::Op opcode = spv::OpNop;
  Id type = 0;
  Id result = 0;
  Words operands;  ///< What follows the type and the result.

  /// Zero, which is no id, past the end.
  uint32_t operator[](size_t index) const { return index < operands.size() ? operands[index] : 0; }
  Words from(size_t index) const { return operands.drop_front(std::min(index, operands.size())); }
};

/// The literal string at the start of `words`. It takes size() / 4 + 1 words.
llvm::StringRef literal_string(Words words);

/// A SPIR-V module for OpenCL, less its debug information and unused hints, indexed by id. Its layout is sound;
/// the translator checks the operands.
class Binary {
 public:
  static llvm::Expected<Binary> parse(std::string_view bytes, unsigned address_bits);

  unsigned address_bits() const { return address_bits_; }
  llvm::ArrayRef<Instruction> instructions() const { return instructions_; }
  size_t id_bound() const { return definitions_.size(); }

  /// An OpNop if `id` has no definition.
  const Instruction& definition(Id id) const;
  const Instruction& type_of(Id value) const { return definition(definition(value).type); }
  llvm::StringRef name(Id id) const { return names_.lookup(id); }

  /// The first such decoration of `id`, with the operands that follow its kind.
  std::optional<Instruction> decoration(Id id, spv::Decoration kind) const;
  bool has_attribute(Id id, spv::FunctionParameterAttribute attribute) const;
  bool is_volatile_member(Id structure, uint32_t member) const;

 private:
  llvm::Error split();
  llvm::Error locate_definitions();
  llvm::Error check_layout() const;
  llvm::Error index();

  unsigned address_bits_ = 0;
  std::vector<uint32_t> words_;  ///< In the host's byte order.
  std::vector<Instruction> instructions_;
  std::vector<uint32_t> definitions_;  ///< For each id, one more than its instruction's index, or zero.
  llvm::DenseMap<Id, llvm::StringRef> names_;
  llvm::DenseMap<Id, llvm::SmallVector<Words, 2>> decorations_;
  llvm::DenseMap<Id, llvm::SmallVector<uint32_t>> volatile_members_;
};

}  // namespace heddle::compiler::spirv
