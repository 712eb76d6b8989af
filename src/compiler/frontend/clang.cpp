#include "compiler/frontend/clang.h"

#include <clang/Basic/DiagnosticOptions.h>
#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <clang/Sema/Sema.h>

#include "compiler/analysis/kernel_info.h"
#include "compiler/base/module_io.h"
#include "compiler/frontend/inline_ptx.h"
#include "compiler/frontend/prelude.h"
#include "compiler/frontend/source_files.h"
#include "compiler/passes/retype.h"
#include "protocol/features.h"

namespace heddle::compiler {
namespace {

constexpr size_t kMostSourceBytes = size_t{256} << 20;
constexpr uint64_t kMostMacroExpansions = 10'000'000;
constexpr unsigned kDeepestScope = 10'000;  // Each `else if` opens two. Clang's time grows with the square of this.

class MacroWatcher : public clang::PPCallbacks {
 public:
  explicit MacroWatcher(bool& cacheable) : cacheable_(cacheable) {}

  void MacroExpands(const clang::Token& name, const clang::MacroDefinition& definition, clang::SourceRange /*range*/,
                    const clang::MacroArgs* /*arguments*/) override {
    // The preprocessor cannot be stopped from inside an expansion.
    if (++expansions_ > kMostMacroExpansions)
      llvm::reportFatalUsageError("the source needs more than " + llvm::Twine(kMostMacroExpansions) +
                                  " macro expansions");
    const clang::MacroInfo* macro = definition.getMacroInfo();
    if (!macro || !macro->isBuiltinMacro()) return;
    const llvm::StringRef text = name.getIdentifierInfo()->getName();
    if (text.starts_with("__TIME") || text == "__DATE__") cacheable_ = false;
  }

 private:
  bool& cacheable_;
  uint64_t expansions_ = 0;
};

class EmitAction : public clang::EmitLLVMOnlyAction {
 public:
  EmitAction(llvm::LLVMContext& context, bool& cacheable) : EmitLLVMOnlyAction(&context), cacheable_(cacheable) {}

 protected:
  bool BeginSourceFileAction(clang::CompilerInstance& instance) override {
    instance.getPreprocessor().addPPCallbacks(std::make_unique<MacroWatcher>(cacheable_));
    instance.getPreprocessor().setTokenWatcher([&instance, ptx = InlinePtxTokens()](const clang::Token& token) mutable {
      ptx.respell(instance.getPreprocessor(), token);
      const clang::Scope* scope = instance.hasSema() ? instance.getSema().getCurScope() : nullptr;
      if (scope && scope->getDepth() > kDeepestScope)
        llvm::reportFatalUsageError("statements are nested more than " + llvm::Twine(kDeepestScope / 2) + " deep");
    });
    return EmitLLVMOnlyAction::BeginSourceFileAction(instance);
  }

 private:
  bool& cacheable_;
};

/// The language that a source is read in.
struct Dialect {
  std::string standard;
  /// It stands in for OpenCL C 1.2: the program sees that version, and its groups are uniform.
  bool extends_default = false;
  llvm::ArrayRef<llvm::StringLiteral> withheld_features;
};

// With these, a pointer that names no address space is no longer private, which breaks some OpenCL C 1.2.
constexpr llvm::StringLiteral kGenericFeatures[] = {"__opencl_c_generic_address_space", "__opencl_c_pipes",
                                                    "__opencl_c_device_enqueue"};

/// With no -cl-std, the language is OpenCL C 1.2. But many functions of the device's extensions, and their types, exist
/// only in later versions, and other drivers let programs use them. What is not valid in 1.2 has no meaning to change.
std::vector<Dialect> dialects_for(const BuildOptions& options) {
  if (!options.standard.empty()) return {{options.standard}};
  return {{"CL1.2"},
          {.standard = "CL3.0", .extends_default = true, .withheld_features = kGenericFeatures},
          {.standard = "CL3.0", .extends_default = true}};
}

void add_features(const protocol::Request& request, const Dialect& dialect, std::vector<std::string>& arguments) {
  std::string enabled = "-cl-ext=-all";
  // Clang defines the macros only of those that it knows.
  const auto define = [&](const std::string& name) { arguments.push_back("-D" + name + "=1"); };
  for (const std::string& extension : request.features.extensions) {
    enabled += ",+" + extension;
    define(extension);
  }
  for (const std::string& feature : request.features.language) {
    if (llvm::is_contained(dialect.withheld_features, feature)) continue;
    enabled += ",+" + feature;
    if (dialect.standard >= "CL2.0") define(feature);
  }
  arguments.push_back(enabled);
}

/// Several parts of one program may include the same `inline` function, or `extern inline` one, and none need define
/// it.
void allow_repeated_inline_functions(llvm::Module& module) {
  for (llvm::Function& function : module) {
    const bool is_inline =
        function.hasFnAttribute(llvm::Attribute::InlineHint) || function.hasFnAttribute(llvm::Attribute::AlwaysInline);
    if (function.hasAvailableExternallyLinkage() ||
        (is_inline && function.hasExternalLinkage() && !function.isDeclaration() && !is_kernel(function)))
      function.setLinkage(llvm::GlobalValue::WeakODRLinkage);
  }
}

std::vector<std::string> cc1_arguments(const protocol::Request& request, const BuildOptions& options,
                                       const Dialect& dialect) {
  std::vector<std::string> arguments = {
      "-triple", ir_triple(request.features.address_bits), "-finclude-default-header", "-fdeclare-opencl-builtins",
      "-nostdsysteminc", "-nobuiltininc", "-isystem", kSystemFolder, "-O2", "-disable-llvm-passes",
      "-disable-llvm-verifier", "-ffp-contract=on", "-cl-kernel-arg-info", "-fno-builtin", "-ferror-limit", "50",
      "-fbracket-depth", "1024",
      // Real kernels read memory through any type. The launch class tells us more than types could.
      "-relaxed-aliasing",
      // Older compilers took these, and programs still ship them.
      "-Wno-error=incompatible-pointer-types", "-Wno-error=int-conversion", "-Wno-error=implicit-int",
      "-Wno-unsafe-buffer-usage", "-Wno-builtin-macro-redefined", "-D__OPENCL_VERSION__=310", "-DCL_VERSION_3_1=310",
      "-D__HEDDLE__=1", "-U__SPIR__", "-U__SPIR64__", "-U__SPIR", "-U__SPIR64", "-U__SPIR32__", "-U__SPIR32"};
  const auto add = [&](std::initializer_list<std::string> more) { arguments.insert(arguments.end(), more); };
  if (dialect.standard == "CL3.1")
    add({"-cl-std=CL3.0", "-U__OPENCL_C_VERSION__", "-D__OPENCL_C_VERSION__=310"});
  else
    add({"-cl-std=" + dialect.standard});
  if (dialect.standard.starts_with("CLC++"))  // Nothing could observe a program-scope destructor.
    add({"-x", "clcpp", "-fc++-static-destructors=none"});
  else  // `inline` with no external definition is common in kernels, which have no linker to complain.
    add({"-x", "cl", "-fgnu89-inline"});
  add_features(request, dialect, arguments);
  if (dialect.extends_default) add({"-cl-uniform-work-group-size", "-D__HEDDLE_EXTENDS_1_2"});
  add({"-include", kPreludeName});
  if (options.debug_info)
    add({"-debug-info-kind=limited", "-dwarf-version=5"});
  else if (request.line_tables)
    add({"-debug-info-kind=line-tables-only", "-dwarf-version=5"});
  else
    add({"-discard-value-names"});
  if (options.debug_info || request.line_tables) add({"-gembed-source", "-main-file-name", request.input_name});
  if (!request.headers.empty()) add({"-I", kHeaderFolder});
  arguments.insert(arguments.end(), options.clang_arguments.begin(), options.clang_arguments.end());
  add({"-I", "."});
  return arguments;
}

struct Attempt {
  std::unique_ptr<llvm::Module> module;
  std::string log;
  unsigned errors = 0;
};

Attempt compile_text(llvm::StringRef source, const std::vector<std::string>& arguments,
                     const protocol::Request& request, llvm::LLVMContext& context, protocol::Response& response) {
  Attempt attempt;
  llvm::raw_string_ostream log(attempt.log);
  std::vector<const char*> pointers;
  pointers.reserve(arguments.size());
  for (const std::string& argument : arguments) pointers.push_back(argument.c_str());

  clang::CompilerInstance instance;
  {
    clang::DiagnosticOptions plain;
    clang::DiagnosticsEngine diagnostics(clang::DiagnosticIDs::create(), plain,
                                         new clang::TextDiagnosticPrinter(log, plain));
    if (!clang::CompilerInvocation::CreateFromArgs(instance.getInvocation(), pointers, diagnostics)) return attempt;
  }
  auto& inputs = instance.getFrontendOpts().Inputs;
  inputs = {clang::FrontendInputFile(request.input_name, inputs.front().getKind())};
  clang::PreprocessorOptions& preprocessor = instance.getPreprocessorOpts();
  preprocessor.addRemappedFile(request.input_name,
                               llvm::MemoryBuffer::getMemBufferCopy(source, request.input_name).release());
  preprocessor.addRemappedFile(kPreludeName, llvm::MemoryBuffer::getMemBuffer(kPrelude).release());
  instance.setVirtualFileSystem(source_files(request, response.dependencies));
  instance.createDiagnostics(new clang::TextDiagnosticPrinter(log, instance.getDiagnosticOpts()));
  instance.setVerboseOutputStream(log);

  EmitAction action(context, response.cacheable);
  if (instance.ExecuteAction(action)) attempt.module = action.takeModule();
  attempt.errors = instance.getDiagnosticClient().getNumErrors();
  return attempt;
}

/// Declaring Intel's functions takes a third of a small build, so it waits for a source that names one. The name may
/// come from a header or a macro, and then a call of it is an error that says so.
Attempt compile_as(const Dialect& dialect, llvm::StringRef text, const protocol::Request& request,
                   const BuildOptions& options, llvm::LLVMContext& context, protocol::Response& response) {
  constexpr llvm::StringLiteral kIntelPrefix = "intel_sub_group_";
  std::vector<std::string> arguments = cc1_arguments(request, options, dialect);
  if (!text.contains(kIntelPrefix)) {
    Attempt attempt = compile_text(text, arguments, request, context, response);
    if (attempt.module || !llvm::StringRef(attempt.log).contains(kIntelPrefix)) return attempt;
  }
  arguments.emplace_back("-D__HEDDLE_INTEL_SUB_GROUPS");
  return compile_text(text, arguments, request, context, response);
}

/// The first reading of the source that compiles, or else the one with the fewest errors.
Attempt compile_best(const protocol::Request& request, const BuildOptions& options, llvm::LLVMContext& context,
                     protocol::Response& response) {
  llvm::SmallVector<llvm::StringRef, 2> texts{llvm::StringRef(request.input).rtrim('\0')};
  // A length may reach past the closing NUL, into what an earlier use left in the array. But in UTF-16 the first
  // character is followed by a NUL too.
  constexpr size_t kLongestWideCharacter = 4;
  if (const size_t end = texts[0].find('\0'); end != llvm::StringRef::npos && end >= kLongestWideCharacter)
    texts.push_back(texts[0].take_front(end));
  std::optional<Attempt> best;
  for (const Dialect& dialect : dialects_for(options))
    for (const llvm::StringRef text : texts) {
      Attempt attempt = compile_as(dialect, text, request, options, context, response);
      if (attempt.module && text.size() < texts[0].size())
        attempt.log +=
            "warning: ignoring what follows the NUL at byte " + std::to_string(text.size()) + " of the source\n";
      if (attempt.module) return attempt;
      if (!best || attempt.errors < best->errors) best = std::move(attempt);
    }
  return std::move(best).value_or(Attempt());
}

}  // namespace

std::unique_ptr<llvm::Module> compile_source(const protocol::Request& request, const BuildOptions& options,
                                             llvm::LLVMContext& context, protocol::Response& response) {
  if (request.input.size() > kMostSourceBytes) {
    response.log += "error: the source is larger than " + std::to_string(kMostSourceBytes >> 20) + " MiB\n";
    return nullptr;
  }
  Attempt attempt = compile_best(request, options, context, response);
  response.log += attempt.log;
  if (!attempt.module) return nullptr;
  replace_opaque_types(*attempt.module);
  allow_repeated_inline_functions(*attempt.module);
  return std::move(attempt.module);
}

}  // namespace heddle::compiler
