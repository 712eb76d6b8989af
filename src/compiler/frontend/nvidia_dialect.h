#pragma once
#include <llvm/IR/Module.h>

#include "compiler/frontend/options.h"
#include "protocol/request.h"

/// What NVIDIA's compiler accepts beyond OpenCL C, and programs that see its vendor id count on.
namespace heddle::compiler {

/// A kernel's attribute, from -cl-nv-maxrregcount.
inline constexpr const char* kMostRegisters = "heddle.most-registers";

bool speaks_nvidia_dialect(const protocol::Features& device);

/// The options of cl_nv_compiler_options.
struct NvidiaOptions {
  unsigned most_registers = 0;
  bool verbose = false;
  std::string others;  ///< For parse_options(), with those that have a standard form in that form.

  /// The error names the option at fault.
  static llvm::Expected<NvidiaOptions> parse(llvm::StringRef text);
};

/// compile_source(), with inline PTX.
std::unique_ptr<llvm::Module> compile_nvidia_source(const protocol::Request& request, BuildOptions options,
                                                    const NvidiaOptions& nvidia, llvm::LLVMContext& context,
                                                    protocol::Response& response);

}  // namespace heddle::compiler
