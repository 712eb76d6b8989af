#include "compiler/compile.h"

#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/FileSystem.h>

#include "compiler/analysis/kernel_info.h"
#include "compiler/base/module_io.h"
#include "compiler/frontend/clang.h"
#include "compiler/frontend/executable.h"
#include "compiler/frontend/interface.h"
#include "compiler/frontend/nvidia_dialect.h"
#include "compiler/spirv/read_spirv.h"
#include "compiler/targets/cpu/cpu.h"
#include "compiler/targets/fpga/fpga.h"
#include "compiler/targets/nvptx/nvptx.h"
#include "compiler/targets/vulkan/vulkan.h"
#include "protocol/fpga_abi.h"
#include "protocol/gpu_abi.h"
#include "protocol/vulkan_abi.h"

namespace heddle::compiler {
using namespace llvm;
using protocol::Action;
using protocol::Status;
namespace {

class Job {
 public:
  explicit Job(const protocol::Request& request) : request_(request) {
    context_.setDiagnosticHandlerCallBack(
        [](const DiagnosticInfo* info, void* job) { static_cast<Job*>(job)->note(*info); }, this, true);
  }

  protocol::Response run() {
    response_.status = Status::Ok;
    handleAllErrors(dispatch(), [&](const ErrorInfoBase& error) {
      response_.log += "error: " + error.message() + "\n";
      if (response_.status == Status::Ok) response_.status = Status::Failed;
    });
    return std::move(response_);
  }

 private:
  void note(const DiagnosticInfo& info) {
    if (info.getSeverity() != DS_Error) return;
    response_.status = Status::Failed;
    raw_string_ostream log(response_.log);
    DiagnosticPrinterRawOStream printer(log);
    info.print(printer << "error: ");
    log << "\n";
  }

  Error dispatch() {
    if (request_.version != protocol::kProtocolVersion)
      return failure("heddle-compiler and the driver are from different releases");
    if (request_.action == Action::Inspect)
      return inspect_spirv(request_.input, request_.features.address_bits).moveInto(response_.spec_constants);
    if (request_.action == Action::Generate) return generate();
    if (request_.action == Action::Describe) return describe();

    const bool linking = request_.action == Action::Link;
    auto options = read_options(linking ? OptionSet::Link : OptionSet::Compile);
    if (!options) {
      response_.status = Status::InvalidOptions;
      return options.takeError();
    }
    response_.log = options->warnings;
    const bool to_executable = request_.action != Action::Compile && !options->create_library;
    auto module = request_.modules.empty()                        ? translate(*options)
                  : request_.modules.size() == 1 && to_executable ? read_lazily(request_.modules[0].ir, context_)
                                                                  : link();
    if (!module) return module.takeError();
    if (!*module) {
      response_.status = Status::Failed;
      return Error::success();
    }
    Module& program = keep(std::move(*module));
    if (to_executable) {
      if (Error error = make_executable(program, request_.features).moveInto(response_.module)) return error;
      describe_interface(program, response_.module);
      return protocol::is_fpga_target(request_.target) ? check_builds_as_circuits(response_.module) : Error::success();
    }
    response_.module = {linking ? protocol::ModuleKind::Library : protocol::ModuleKind::Object, write_module(program)};
    response_.module.address_bits = address_bits(program);
    return Error::success();
  }

  /// Freeing a module takes a while, and can wait until the answer has gone.
  Module& keep(std::unique_ptr<Module> module) { return *(kept_ = std::move(module)); }

  Expected<BuildOptions> read_options(OptionSet set) {
    if (!speaks_nvidia_dialect(request_.features)) return parse_options(request_.options, set);
    if (Error error = NvidiaOptions::parse(request_.options).moveInto(nvidia_)) return error;
    return parse_options(nvidia_->others, set);
  }

  /// Null if the log already says why not.
  Expected<std::unique_ptr<Module>> translate(const BuildOptions& options) {
    // Staying where the last request left us could find the wrong headers.
    if (!request_.directory.empty() && sys::fs::set_current_path(request_.directory))
      if (const std::error_code error = sys::fs::set_current_path("/")) return errorCodeToError(error);
    auto module = request_.language == protocol::Language::SpirV
                      ? read_spirv(request_.input, request_.features.address_bits, request_.spec_constants, context_)
                  : nvidia_ ? compile_nvidia_source(request_, options, *nvidia_, context_, response_)
                            : compile_source(request_, options, context_, response_);
    if (!module || !*module) return module;
    options.code.store(**module);
    if (options.uniform_groups)
      for (Function& function : **module)
        if (is_kernel(function)) function.addFnAttr("uniform-work-group-size", "true");
    return module;
  }

  Expected<std::unique_ptr<Module>> link() {
    std::unique_ptr<Module> whole;
    for (const protocol::Module& part : request_.modules) {
      auto module = read_module(part.ir, context_);
      if (!module) return module;
      if (!whole)
        whole = std::move(*module);
      else if (Linker::linkModules(*whole, std::move(*module)))
        return nullptr;
    }
    return whole;
  }

  Error describe() {
    auto module = link();
    if (!module) return module.takeError();
    if (!*module) return failure("the request has no program");
    for (Function& function : **module)
      if (is_kernel(function)) response_.module.kernels.push_back(describe_kernel(function));
    describe_interface(**module, response_.module);
    if (!protocol::is_fpga_target(request_.target)) return Error::success();
    return check_builds_as_circuits({.ir = request_.modules.front().ir, .kernels = response_.module.kernels});
  }

  Error generate() {
    if (request_.modules.empty()) return failure("the request has no program");
    auto module = read_kernel(request_.modules.front().ir, request_.kernel, context_);
    if (!module) return module.takeError();
    Function& kernel = *keep(std::move(*module)).getFunction(request_.kernel);
    auto controls = StageControls::parse(request_.stages);
    if (!controls) return controls.takeError();
    if (protocol::is_fpga_target(request_.target))
      return generate_circuit(kernel, request_, *controls, response_.log).moveInto(response_.code);
    if (protocol::is_vulkan_target(request_.target))
      return generate_vulkan_code(kernel, request_, *controls, response_.log).moveInto(response_.code);
    const auto generate_code = protocol::is_ptx_target(request_.target) ? generate_ptx : generate_cpu_code;
    return generate_code(kernel, request_, *controls, response_.log).moveInto(response_.code);
  }

  const protocol::Request& request_;
  protocol::Response response_;
  std::optional<NvidiaOptions> nvidia_;
  LLVMContext context_;
  std::unique_ptr<Module> kept_;
};

}  // namespace

void answer(const protocol::Request& request, function_ref<void(protocol::Response)> deliver) {
  if (request.line_tables || !protocol::is_fpga_target(request.target)) return deliver(Job(request).run());
  // What cannot become a circuit is refused with its line.
  protocol::Request with_lines = request;
  with_lines.line_tables = true;
  deliver(Job(with_lines).run());
}

protocol::Response answer(const protocol::Request& request) {
  protocol::Response response;
  answer(request, [&](protocol::Response made) { response = std::move(made); });
  return response;
}

}  // namespace heddle::compiler
