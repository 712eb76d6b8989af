#include "compiler/spirv/read_spirv.h"

#include <llvm/IR/Verifier.h>

#include "compiler/base/module_io.h"
#include "compiler/spirv/translator.h"

namespace heddle::compiler {
namespace {

using namespace spirv;

void translate_declaration(Translator& t, const Instruction& in, const std::vector<protocol::SpecConstant>& constants) {
  if (in.opcode == spv::OpTypeForwardPointer) {  // LLVM's pointers do not say what they point to.
    t.define(in[0], translate_type(t, {spv::OpTypePointer, 0, in[0], in.from(1)}));
  } else if (in.type == 0) {
    if (Type* type = translate_type(t, in)) t.define(in.result, type);
  } else if (in.opcode == spv::OpVariable) {
    if (!t.binary().decoration(in.result, spv::DecorationBuiltIn)) t.define(in.result, translate_global(t, in));
  } else {
    t.define(in.result, translate_constant(t, in, constants));
  }
}

void translate_module(Translator& t, const std::vector<protocol::SpecConstant>& constants) {
  const llvm::ArrayRef<Instruction> all = t.binary().instructions();
  const auto declarations = all.take_until([](const Instruction& in) { return in.opcode == spv::OpFunction; });
  for (const Instruction& in : declarations)
    if (t.problem().empty()) translate_declaration(t, in, constants);

  std::vector<llvm::ArrayRef<Instruction>> functions;
  const Instruction* start = nullptr;
  for (const Instruction& in : all.drop_front(declarations.size())) {
    if (in.opcode == spv::OpFunction) start = &in;
    if (in.opcode == spv::OpFunctionEnd) functions.emplace_back(start, &in + 1);
  }
  for (const auto body : functions)
    if (t.problem().empty()) t.define(body.front().result, declare_function(t, body.front()));
  if (t.problem().empty()) describe_kernels(t);
  for (const auto body : functions)
    if (t.problem().empty()) translate_function(t, body);
}

}  // namespace

llvm::Expected<std::vector<protocol::SpecConstant>> inspect_spirv(std::string_view bytes) {
  llvm::Expected<Binary> binary = Binary::parse(bytes);
  if (!binary) return binary.takeError();
  std::vector<protocol::SpecConstant> constants;
  for (const Instruction& in : binary->instructions())
    if (const auto id = binary->decoration(in.result, spv::DecorationSpecId)) {
      const size_t size = in.opcode == spv::OpSpecConstant ? binary->definition(in.type)[0] / 8 : 1;
      constants.push_back({id->front(), std::string(std::min<size_t>(size, 8), '\0')});
    }
  return constants;
}

llvm::Expected<std::unique_ptr<llvm::Module>> read_spirv(std::string_view bytes,
                                                         const std::vector<protocol::SpecConstant>& constants,
                                                         llvm::LLVMContext& context) {
  llvm::Expected<Binary> binary = Binary::parse(bytes);
  if (!binary) return binary.takeError();
  auto module = std::make_unique<llvm::Module>("<spirv>", context);
  const llvm::Triple triple("spir64-unknown-unknown");
  module->setTargetTriple(triple);
  module->setDataLayout(triple.computeDataLayout());
  Translator translator(*binary, *module);
  translate_module(translator, constants);

  // SPIRV-Tools' validator does not check every operand's type, but LLVM's verifier does.
  std::string problem = translator.problem();
  llvm::raw_string_ostream stream(problem);
  if (!problem.empty() || llvm::verifyModule(*module, &stream))
    return failure("cannot translate the SPIR-V module: " + llvm::StringRef(problem).rtrim());
  return module;
}

}  // namespace heddle::compiler
