#include "compiler/spirv/binary.h"

#include <llvm/ADT/DenseSet.h>
#include <spirv/unified1/OpenCL.std.h>

#include <cstring>
#include <spirv-tools/libspirv.hpp>

#include "compiler/base/module_io.h"

namespace heddle::compiler::spirv {
using llvm::Error;
namespace {

constexpr size_t kHeaderWords = 5;
constexpr size_t kMaxBytes = size_t{256} << 20;
constexpr uint32_t kMaxIds = 1 << 22;
constexpr size_t kMostListedVariables = 1024;
constexpr uint32_t kVersion14 = 0x10400;
constexpr spv_target_env kEnvironment = SPV_ENV_UNIVERSAL_1_6;

Error invalid(const llvm::Twine& reason) { return failure("invalid SPIR-V: " + reason); }

/// Clang 22 writes a null event with one word too many.
void trim_null_constants(std::vector<uint32_t>& words) {
  constexpr uint32_t kOneWord = 1 << spv::WordCountShift, kLongNull = 4 * kOneWord | spv::OpConstantNull;
  std::vector<uint32_t> kept(words.begin(), words.begin() + kHeaderWords);
  for (Words rest = Words(words).drop_front(kHeaderWords); !rest.empty();) {
    const Words instruction = rest.take_front(std::max(rest[0] / kOneWord, 1U));
    rest = rest.drop_front(instruction.size());
    if (instruction[0] == kLongNull && instruction.size() == 4)
      kept.insert(kept.end(), {kLongNull - kOneWord, instruction[1], instruction[2]});
    else
      llvm::append_range(kept, instruction);
  }
  words = std::move(kept);
}

/// llvm-spirv lists a predecessor once for each case of a switch that leads from it.
void append_distinct_parents(std::vector<uint32_t>& words, const Instruction& phi) {
  llvm::SmallDenseSet<uint64_t> seen;
  for (size_t i = 0; i < phi.operands.size(); i += 2)
    if (seen.insert(uint64_t{phi[i] % kMaxIds} << 32 | phi[i + 1]).second || phi[i] >= kMaxIds)
      words.insert(words.end(), {phi[i], phi[i + 1]});
}

}  // namespace

llvm::StringRef literal_string(Words words) {
  const auto* text = reinterpret_cast<const char*>(words.data());
  return {text, words.empty() ? 0 : strnlen(text, 4 * words.size())};
}

llvm::Expected<Binary> Binary::parse(std::string_view bytes) {
  if (bytes.size() < 4 * kHeaderWords || bytes.size() % 4 != 0) return invalid("the module is truncated");
  if (bytes.size() > kMaxBytes) return failure("the SPIR-V module is larger than 256 MiB");
  Binary binary;
  std::vector<uint32_t>& words = binary.words_;
  words.resize(bytes.size() / 4);
  std::memcpy(words.data(), bytes.data(), bytes.size());
  if (words[0] == llvm::byteswap(spv::MagicNumber))
    for (uint32_t& word : words) word = llvm::byteswap(word);
  if (words[3] > kMaxIds) return failure("the SPIR-V module has more than " + llvm::Twine(kMaxIds) + " ids");
  trim_null_constants(words);
  if (Error error = binary.split()) return error;
  if (Error error = binary.locate_definitions()) return error;
  if (Error error = binary.validate()) return error;
  if (Error error = binary.index()) return error;
  return binary;
}

Error Binary::split() {
  struct State {
    Binary& binary;
    size_t next = kHeaderWords;
    llvm::SmallVector<Id> ignored_sets;
  } state{*this};
  const auto add = [](void* opaque, const spv_parsed_instruction_t* parsed) {
    auto& [binary, next, ignored_sets] = *static_cast<State*>(opaque);
    const size_t leading = 1 + (parsed->type_id != 0) + (parsed->result_id != 0);
    const Instruction instruction{static_cast<spv::Op>(parsed->opcode), parsed->type_id, parsed->result_id,
                                  Words(binary.words_).slice(next + leading, parsed->num_words - leading)};
    next += parsed->num_words;
    if (instruction.opcode == spv::OpExtInstImport) {
      const llvm::StringRef set = literal_string(instruction.operands);
      if (set.starts_with("NonSemantic.") || set.contains("DebugInfo")) ignored_sets.push_back(instruction.result);
    }
    if (instruction.opcode != spv::OpExtInst || !llvm::is_contained(ignored_sets, instruction[0]))
      binary.instructions_.push_back(instruction);
    return SPV_SUCCESS;
  };
  spvtools::Context context(kEnvironment);
  spv_diagnostic diagnostic = nullptr;
  const spv_result_t status =
      spvBinaryParse(context.CContext(), &state, words_.data(), words_.size(), nullptr, add, &diagnostic);
  const std::string problem = diagnostic ? diagnostic->error : "the module cannot be parsed";
  spvDiagnosticDestroy(diagnostic);
  return status == SPV_SUCCESS ? Error::success() : invalid(problem);
}

/// The validator refuses some of what Clang and llvm-spirv emit. It is shown harmless stand-ins, and the translator
/// checks the rest.
Instruction Binary::as_validated(const Instruction& in) const {
  static constexpr uint32_t kZeros[2] = {};
  const bool is_printf = in.opcode == spv::OpExtInst && in[1] == OpenCLLIB::Printf;  // Its format is an array.
  if (is_printf || in.opcode == spv::OpAny || in.opcode == spv::OpAll)               // Their operands are integers.
    return {spv::OpUndef, in.type, in.result};
  if (const Instruction& type = definition(in.type); in.opcode == spv::OpConstantNull && type.opcode == spv::OpTypeInt)
    return {spv::OpConstant, in.type, in.result, Words(kZeros, type[0] > 32 ? 2 : 1)};  // It indexes structs.
  if (in.opcode == spv::OpAtomicCompareExchangeWeak)  // It is no longer part of SPIR-V 1.4.
    return {spv::OpAtomicCompareExchange, in.type, in.result, in.operands};
  if (llvm::is_contained({spv::OpFConvert, spv::OpUConvert, spv::OpSConvert}, in.opcode) &&
      definition(in[0]).type == in.type)
    return {spv::OpCopyObject, in.type, in.result, in.operands};
  return in;
}

Error Binary::validate() const {
  std::vector<uint32_t> words(words_.begin(), words_.begin() + kHeaderWords);
  // llvm-spirv leaves variables out of an entry point's interface, which a kernel does not need. So all are listed.
  std::vector<Id> variables;
  for (const Instruction& in : instructions_)
    if (in.opcode == spv::OpVariable &&
        (words_[1] >= kVersion14 ? in[0] != spv::StorageClassFunction : in[0] == spv::StorageClassInput))
      variables.push_back(in.result);
  for (const Instruction& original : instructions_) {
    const Instruction instruction = as_validated(original);
    const size_t start = words.size();
    words.push_back(instruction.opcode);
    for (const Id id : {instruction.type, instruction.result})
      if (id != 0) words.push_back(id);
    if (instruction.opcode == spv::OpEntryPoint && variables.size() <= kMostListedVariables) {
      llvm::append_range(words, instruction.operands.take_front(3 + literal_string(instruction.from(2)).size() / 4));
      llvm::append_range(words, variables);
    } else if (instruction.opcode == spv::OpPhi) {
      append_distinct_parents(words, instruction);
    } else {
      llvm::append_range(words, instruction.operands);
    }
    words[start] |= (words.size() - start) << spv::WordCountShift;
  }
  spvtools::SpirvTools tools(kEnvironment);
  std::string problem;
  tools.SetMessageConsumer([&](spv_message_level_t level, const char*, const spv_position_t&, const char* message) {
    if (level <= SPV_MSG_ERROR && problem.empty()) problem = message;
  });
  return tools.Validate(words) ? Error::success() : invalid(llvm::StringRef(problem).rtrim());
}

Error Binary::locate_definitions() {
  definitions_.resize(words_[3]);
  for (const auto& [position, instruction] : llvm::enumerate(instructions_)) {
    if (instruction.result >= definitions_.size()) return invalid("an id is not below the module's bound");
    if (instruction.result != 0) definitions_[instruction.result] = position + 1;
  }
  return Error::success();
}

Error Binary::index() {
  for (const Instruction& instruction : instructions_) {
    switch (instruction.opcode) {
    case spv::OpMemoryModel:
      if (instruction[1] != spv::MemoryModelOpenCL)
        return failure("the SPIR-V module is a shader, not an OpenCL program");
      if (instruction[0] != spv::AddressingModelPhysical64)
        return failure("the SPIR-V module does not use the device's 64-bit addresses (Physical64)");
      break;
    case spv::OpName: names_[instruction[0]] = literal_string(instruction.from(1)); break;
    case spv::OpDecorate:
    case spv::OpDecorateId: decorations_[instruction[0]].push_back(instruction.from(1)); break;
    case spv::OpGroupDecorate: {
      const auto group = decorations_.lookup(instruction[0]);
      for (const Id target : instruction.from(1)) decorations_[target].append(group);
      break;
    }
    default: break;
    }
  }
  return Error::success();
}

const Instruction& Binary::definition(Id id) const {
  static constexpr Instruction kNone;
  return id < definitions_.size() && definitions_[id] != 0 ? instructions_[definitions_[id] - 1] : kNone;
}

std::optional<Words> Binary::decoration(Id id, spv::Decoration kind) const {
  if (const auto found = decorations_.find(id); found != decorations_.end())
    for (const Words words : found->second)
      if (words[0] == kind) return words.drop_front();
  return std::nullopt;
}

bool Binary::has_attribute(Id id, spv::FunctionParameterAttribute attribute) const {
  return llvm::any_of(decorations_.lookup(id),
                      [&](Words words) { return words[0] == spv::DecorationFuncParamAttr && words[1] == attribute; });
}

}  // namespace heddle::compiler::spirv
