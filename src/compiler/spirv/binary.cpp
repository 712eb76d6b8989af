#include "compiler/spirv/binary.h"

#include <cstring>

#include "compiler/base/module_io.h"

namespace heddle::compiler::spirv {
using llvm::Error;
namespace {

constexpr size_t kHeaderWords = 5;
constexpr size_t kMaxBytes = size_t{256} << 20;
constexpr uint32_t kMaxIds = 1 << 22;
constexpr uint32_t kOldestVersion = 0x10000, kNewestVersion = 0x10600;

Error invalid(const llvm::Twine& reason) { return failure("invalid SPIR-V: " + reason); }

/// Debug information, and hints that Heddle does not use.
bool is_ignored(spv::Op opcode) {
  return llvm::is_contained({spv::OpNop,
                             spv::OpSource,
                             spv::OpSourceContinued,
                             spv::OpSourceExtension,
                             spv::OpString,
                             spv::OpLine,
                             spv::OpNoLine,
                             spv::OpMemberName,
                             spv::OpModuleProcessed,
                             spv::OpCapability,
                             spv::OpMemberDecorateString,
                             spv::OpLoopMerge,
                             spv::OpSelectionMerge,
                             spv::OpLoopControlINTEL,
                             spv::OpLifetimeStart,
                             spv::OpLifetimeStop,
                             spv::OpAssumeTrueKHR,
                             spv::OpAliasDomainDeclINTEL,
                             spv::OpAliasScopeDeclINTEL,
                             spv::OpAliasScopeListDeclINTEL,
                             spv::OpRestoreMemoryINTEL,
                             kOpSubgroupBlockPrefetch,
                             kOpExtInstWithForwardRefs},
                            opcode);
}

/// SPV_INTEL_long_composites: more operands for the instruction before.
bool is_continuation(spv::Op opcode) {
  return llvm::is_contained({spv::OpTypeStructContinuedINTEL, spv::OpConstantCompositeContinuedINTEL,
                             spv::OpSpecConstantCompositeContinuedINTEL, kOpCompositeConstructContinued},
                            opcode);
}

/// Nothing if `words` is too short for the type and the result.
std::optional<Instruction> decode(spv::Op opcode, Words words) {
  bool has_result = false, has_type = false;
  spv::HasResultAndType(opcode, &has_result, &has_type);
  if (llvm::is_contained({kOpFma, kOpConvertFToBF16, kOpConvertBF16ToF, kOpArithmeticFence, kOpRoundFToTF32}, opcode))
    has_result = has_type = true;
  const size_t leading = size_t{has_type} + has_result;
  if (words.size() < leading || llvm::is_contained(words.take_front(leading), 0)) return std::nullopt;
  return Instruction{opcode, has_type ? words[0] : 0, has_result ? words[leading - 1] : 0, words.drop_front(leading)};
}

}  // namespace

llvm::StringRef literal_string(Words words) {
  const auto* text = reinterpret_cast<const char*>(words.data());
  return {text, words.empty() ? 0 : strnlen(text, 4 * words.size())};
}

llvm::Expected<Binary> Binary::parse(std::string_view bytes, unsigned address_bits) {
  if (bytes.size() < 4 * kHeaderWords || bytes.size() % 4 != 0) return invalid("the module is truncated");
  if (bytes.size() > kMaxBytes) return failure("the SPIR-V module is larger than 256 MiB");
  Binary binary;
  binary.address_bits_ = address_bits;
  std::vector<uint32_t>& words = binary.words_;
  words.resize(bytes.size() / 4);
  std::memcpy(words.data(), bytes.data(), bytes.size());
  if (words[0] == llvm::byteswap(spv::MagicNumber))
    for (uint32_t& word : words) word = llvm::byteswap(word);
  if (words[0] != spv::MagicNumber) return invalid("the magic number is wrong");
  if (words[1] < kOldestVersion || words[1] > kNewestVersion)
    return failure("the SPIR-V module has version " + llvm::Twine(words[1] >> 16) + "." +
                   llvm::Twine(words[1] >> 8 & 0xFF) + ", not 1.0 to 1.6");
  if (words[3] > kMaxIds) return failure("the SPIR-V module has more than " + llvm::Twine(kMaxIds) + " ids");
  if (Error error = binary.split()) return error;
  if (Error error = binary.locate_definitions()) return error;
  if (Error error = binary.check_layout()) return error;
  if (Error error = binary.index()) return error;
  return binary;
}

Error Binary::split() {
  llvm::SmallVector<Id> ignored_sets;
  for (llvm::MutableArrayRef rest = llvm::MutableArrayRef(words_).drop_front(kHeaderWords); !rest.empty();) {
    const auto opcode = static_cast<spv::Op>(rest[0] & spv::OpCodeMask);
    const size_t length = rest[0] >> spv::WordCountShift;
    if (length == 0 || length > rest.size()) return invalid("the module is truncated at " + name_of("Op", opcode));
    const Words words = rest.slice(1, length - 1);
    rest = rest.drop_front(length);
    if (is_ignored(opcode)) continue;
    if (is_continuation(opcode) && !instructions_.empty()) {
      Words& operands = instructions_.back().operands;
      std::memmove(const_cast<uint32_t*>(operands.end()), words.data(), 4 * words.size());
      operands = {operands.data(), operands.size() + words.size()};
      continue;
    }
    const std::optional<Instruction> in = decode(opcode, words);
    if (!in) return invalid(name_of("Op", opcode) + " lacks its result");
    if (opcode == spv::OpExtInstImport) {
      const llvm::StringRef set = literal_string(in->operands);
      if (set.starts_with("NonSemantic.") || set.contains("DebugInfo") || set == "SPIRV.debug")
        ignored_sets.push_back(in->result);
    }
    if (opcode != spv::OpExtInst || !llvm::is_contained(ignored_sets, (*in)[0])) instructions_.push_back(*in);
  }
  return Error::success();
}

Error Binary::locate_definitions() {
  definitions_.resize(words_[3]);
  for (const auto& [position, in] : llvm::enumerate(instructions_)) {
    if (in.result == 0) continue;
    if (in.result >= definitions_.size()) return invalid("an id is not below the module's bound");
    if (definitions_[in.result] != 0) return invalid("%" + llvm::Twine(in.result) + " is defined twice");
    definitions_[in.result] = position + 1;
  }
  return Error::success();
}

/// Declarations come first. Then each function has its parameters, its blocks if it has a body, and its end.
Error Binary::check_layout() const {
  enum class Place : uint8_t { Declarations, Parameters, Blocks, BetweenFunctions };
  Place place = Place::Declarations;
  for (const Instruction& in : instructions_) {
    const bool in_function = place == Place::Parameters || place == Place::Blocks;
    bool fits = in_function;
    switch (in.opcode) {
    case spv::OpFunction: fits = !in_function, place = Place::Parameters; break;
    case spv::OpFunctionParameter: fits = place == Place::Parameters; break;
    case spv::OpLabel: place = Place::Blocks; break;
    case spv::OpFunctionEnd: place = Place::BetweenFunctions; break;
    default: fits = place == Place::Declarations || place == Place::Blocks;
    }
    if (!fits) return invalid(name_of("Op", in.opcode) + " is out of place");
  }
  if (place == Place::Parameters || place == Place::Blocks) return invalid("the module is truncated in a function");
  return Error::success();
}

Error Binary::index() {
  bool has_memory_model = false;
  for (const Instruction& in : instructions_) {
    const Id target = in[0] % kMaxIds;  // The maps reserve the largest keys.
    switch (in.opcode) {
    case spv::OpMemoryModel:
      if (in[1] != spv::MemoryModelOpenCL) return failure("the SPIR-V module is a shader, not an OpenCL program");
      if (in[0] != (address_bits_ == 32 ? spv::AddressingModelPhysical32 : spv::AddressingModelPhysical64))
        return failure("the SPIR-V module does not use the device's " + llvm::Twine(address_bits_) +
                       "-bit addresses (Physical" + llvm::Twine(address_bits_) + ")");
      has_memory_model = true;
      break;
    case spv::OpName: names_[target] = literal_string(in.from(1)); break;
    case spv::OpDecorate:
    case spv::OpDecorateId:
    case spv::OpDecorateString:
      if (in.operands.size() < 2 || in[0] >= id_bound()) return invalid("a decoration has no target or no kind");
      decorations_[target].push_back(in.from(1));
      break;
    case spv::OpMemberDecorate:
      if (in[2] == spv::DecorationVolatile) volatile_members_[target].push_back(in[1]);
      break;
    case spv::OpGroupDecorate: {
      const auto group = decorations_.lookup(target);
      for (const Id member : in.from(1))
        if (definition(member).opcode != spv::OpDecorationGroup) decorations_[member % kMaxIds].append(group);
      break;
    }
    case spv::OpGroupMemberDecorate:
      for (size_t i = 1; i + 1 < in.operands.size() && decoration(target, spv::DecorationVolatile); i += 2)
        volatile_members_[in[i] % kMaxIds].push_back(in[i + 1]);
      break;
    default: break;
    }
  }
  if (!has_memory_model) return invalid("the module is truncated, or has no OpMemoryModel");
  return Error::success();
}

const Instruction& Binary::definition(Id id) const {
  static constexpr Instruction kNone;
  return id < definitions_.size() && definitions_[id] != 0 ? instructions_[definitions_[id] - 1] : kNone;
}

std::optional<Instruction> Binary::decoration(Id id, spv::Decoration kind) const {
  if (const auto found = decorations_.find(id % kMaxIds); found != decorations_.end())
    for (const Words words : found->second)
      if (words[0] == kind) return Instruction{.opcode = spv::OpDecorate, .operands = words.drop_front()};
  return std::nullopt;
}

bool Binary::has_attribute(Id id, spv::FunctionParameterAttribute attribute) const {
  return llvm::is_contained(decorations_.lookup(id), Words({spv::DecorationFuncParamAttr, attribute}));
}

bool Binary::is_volatile_member(Id structure, uint32_t member) const {
  return llvm::is_contained(volatile_members_.lookup(structure), member);
}

}  // namespace heddle::compiler::spirv
