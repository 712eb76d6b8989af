#include "compiler/frontend/nvidia_dialect.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

#include "compiler/analysis/kernel_info.h"
#include "compiler/frontend/clang.h"
#include "compiler/frontend/inline_ptx.h"
#include "compiler/passes/unused_ids.h"

namespace heddle::compiler {
using namespace llvm;
namespace {

/// What the assembler accepts.
constexpr unsigned kLeastRegisters = 24, kMostRegistersOfAThread = 255;

void describe_kernels(Module& module, std::string& log) {
  for (Function& function : module) {
    if (!is_kernel(function)) continue;
    const protocol::KernelInfo kernel = describe_kernel(function);
    raw_string_ostream(log) << "note: kernel '" << kernel.name << "' has " << kernel.local_bytes
                            << " bytes of local variables and " << kernel.argument_bytes
                            << " of arguments; it gets its registers when it is launched\n";
  }
}

}  // namespace

bool speaks_nvidia_dialect(const protocol::Features& device) {
  return is_contained(device.extensions, "cl_nv_compiler_options");
}

Expected<NvidiaOptions> NvidiaOptions::parse(StringRef text) {
  const Regex option("(^|[[:space:]])-cl-nv-(verbose|(maxrregcount|opt-level|cstd|arch)[= ] *([^[:space:]]*))");
  NvidiaOptions options;
  for (SmallVector<StringRef> found; option.match(text, &found);
       text = text.drop_front(found[0].end() - text.begin())) {
    options.others.append(text.begin(), found[0].begin());
    const StringRef name = found[3], value = found[4];
    unsigned number = 0;
    if (name.empty()) {
      options.verbose = true;
    } else if (name == "cstd") {
      options.others += (" -cl-std=" + value).str();
    } else if (name == "arch") {
      continue;  // Code is always made for the card at hand.
    } else if (!to_integer(value, number, 10)) {
      return failure("the option '" + found[0].trim() + "' needs a whole number");
    } else if (name == "opt-level") {
      if (number == 0) options.others += " -cl-opt-disable";
    } else if (number > 0) {
      options.most_registers = std::clamp(number, kLeastRegisters, kMostRegistersOfAThread);
    }
  }
  options.others += text;
  return options;
}

std::unique_ptr<Module> compile_nvidia_source(const protocol::Request& request, BuildOptions options,
                                              const NvidiaOptions& nvidia, LLVMContext& context,
                                              protocol::Response& response) {
  append_range(options.clang_arguments, std::array{"-Dasm=__asm__", "-D__NV_CL_C_VERSION=120"});
  std::unique_ptr<Module> module = compile_source(request, options, context, response);
  if (!module) return nullptr;
  adapt_inline_ptx(*module);
  if (options.code.optimise) drop_unused_group_queries(*module);
  for (Function& function : *module)
    if (is_kernel(function) && nvidia.most_registers > 0)
      function.addFnAttr(kMostRegisters, utostr(nvidia.most_registers));
  if (nvidia.verbose) describe_kernels(*module, response.log);
  return module;
}

}  // namespace heddle::compiler
