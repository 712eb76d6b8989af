#include "compiler/spirv/read_spirv.h"

#include <llvm/IR/Verifier.h>

#include "compiler/base/module_io.h"
#include "compiler/spirv/translator.h"

namespace heddle::compiler {
namespace {

using namespace spirv;

/// What may stand outside a function, besides types and operations.
constexpr spv::Op kDeclarations[] = {spv::OpExtension,      spv::OpExtInstImport,      spv::OpMemoryModel,
                                     spv::OpEntryPoint,     spv::OpExecutionMode,      spv::OpExecutionModeId,
                                     spv::OpName,           spv::OpDecorate,           spv::OpDecorateId,
                                     spv::OpDecorateString, spv::OpMemberDecorate,     spv::OpDecorationGroup,
                                     spv::OpGroupDecorate,  spv::OpGroupMemberDecorate};

void translate_declaration(Translator& t, const Instruction& in, const std::vector<protocol::SpecConstant>& constants) {
  if (llvm::is_contained(kDeclarations, in.opcode)) return;
  if (in.opcode == spv::OpTypeForwardPointer) {  // LLVM's pointers do not say what they point to.
    const Instruction& pointer = t.binary().definition(in[0]);
    if (pointer.opcode == spv::OpTypePointer) t.define(in[0], translate_type(t, pointer));
  } else if (in.type == 0) {
    if (Type* type = translate_type(t, in))
      t.define(in.result, type);
    else
      reject_opcode(t, in);
  } else if (in.opcode == spv::OpVariable) {
    if (!t.binary().decoration(in.result, spv::DecorationBuiltIn)) t.define(in.result, translate_global(t, in));
  } else if (Value* value = translate_constant(t, in, constants); value->getType() != t.type(in.type)) {
    t.invalid("constant %" + llvm::Twine(in.result) + " has the wrong type");
  } else if (isa<llvm::Constant>(value)) {
    t.define(in.result, value);
  } else {
    t.defer(in.result);
  }
}

/// An instruction that the headers do not know hides its result, so it is named before a use of that is blamed.
void refuse_unknown_operations(Translator& t, llvm::ArrayRef<Instruction> functions) {
  for (const Instruction& in : functions)
    if (!is_operation(in.opcode) &&
        !llvm::is_contained({spv::OpFunction, spv::OpFunctionParameter, spv::OpLabel, spv::OpFunctionEnd}, in.opcode))
      t.reject(name_of("Op", in.opcode) + " is not supported");
}

void translate_module(Translator& t, const std::vector<protocol::SpecConstant>& constants) {
  const llvm::ArrayRef<Instruction> all = t.binary().instructions();
  const auto declarations = all.take_until([](const Instruction& in) { return in.opcode == spv::OpFunction; });
  // Constants are folded by the code that translates operations, which needs somewhere to put what does not fold.
  auto* scratch = llvm::Function::Create(llvm::FunctionType::get(t.getVoidTy(), false), llvm::Function::InternalLinkage,
                                         "", t.module());
  t.enter(*scratch, *llvm::BasicBlock::Create(t.getContext(), "", scratch));
  for (const Instruction& in : declarations)
    if (t.problem().empty()) translate_declaration(t, in, constants);
  for (const Instruction& in : declarations)
    if (t.problem().empty() && in.opcode == spv::OpVariable &&
        !t.binary().decoration(in.result, spv::DecorationBuiltIn))
      complete_global(t, in);
  refuse_unknown_operations(t, all.drop_front(declarations.size()));

  std::vector<llvm::ArrayRef<Instruction>> functions;
  const Instruction* start = nullptr;
  for (const Instruction& in : all.drop_front(declarations.size())) {
    if (in.opcode == spv::OpFunction) start = &in;
    if (in.opcode == spv::OpFunctionEnd) functions.emplace_back(start, &in + 1);
  }
  for (const auto body : functions)
    if (t.problem().empty()) t.define(body.front().result, declare_function(t, body.front()));
  if (t.problem().empty()) describe_kernels(t);
  t.leave();
  scratch->eraseFromParent();
  for (const auto body : functions)
    if (t.problem().empty()) translate_function(t, body);
}

struct Translation {
  std::unique_ptr<llvm::Module> module;
  std::string problem;
  bool is_invalid = false;
};

Translation translate(const Binary& binary, const std::vector<protocol::SpecConstant>& constants,
                      llvm::LLVMContext& context) {
  auto module = std::make_unique<llvm::Module>("<spirv>", context);
  const llvm::Triple triple(ir_triple(binary.address_bits()));
  module->setTargetTriple(triple);
  // LLVM's layout for `spir`, unlike Clang's, leaves the size of a pointer out.
  module->setDataLayout(triple.computeDataLayout() + (binary.address_bits() == 32 ? "-p:32:32" : ""));
  Translator t(binary, *module);
  translate_module(t, constants);
  std::string complaint;
  llvm::raw_string_ostream stream(complaint);
  if (t.problem().empty() && llvm::verifyModule(*module, &stream)) t.invalid(llvm::StringRef(complaint).rtrim());
  if (t.problem().empty()) return {std::move(module)};
  return {nullptr, (t.is_invalid() ? "invalid SPIR-V: " : "cannot translate the SPIR-V module: ") + t.problem(),
          t.is_invalid()};
}

}  // namespace

llvm::Expected<std::vector<protocol::SpecConstant>> inspect_spirv(std::string_view bytes, unsigned address_bits) {
  llvm::Expected<Binary> binary = Binary::parse(bytes, address_bits);
  if (!binary) return binary.takeError();
  llvm::LLVMContext context;
  if (const Translation trial = translate(*binary, {}, context); trial.is_invalid) return failure(trial.problem);
  std::vector<protocol::SpecConstant> constants;
  for (const Instruction& in : binary->instructions())
    if (const auto id = binary->decoration(in.result, spv::DecorationSpecId)) {
      const size_t size = in.opcode == spv::OpSpecConstant ? llvm::divideCeil(binary->definition(in.type)[0], 8) : 1;
      constants.push_back({(*id)[0], std::string(std::min<size_t>(size, 16), '\0')});
    }
  return constants;
}

llvm::Expected<std::unique_ptr<llvm::Module>> read_spirv(std::string_view bytes, unsigned address_bits,
                                                         const std::vector<protocol::SpecConstant>& constants,
                                                         llvm::LLVMContext& context) {
  llvm::Expected<Binary> binary = Binary::parse(bytes, address_bits);
  if (!binary) return binary.takeError();
  Translation result = translate(*binary, constants, context);
  if (!result.module) return failure(result.problem);
  return std::move(result.module);
}

}  // namespace heddle::compiler
