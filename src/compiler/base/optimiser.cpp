#include "compiler/base/optimiser.h"

#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Target/TargetMachine.h>

namespace heddle::compiler {
using namespace llvm;

struct Optimiser::State {
  explicit State(TargetMachine* machine) : builder(machine) {}

  PassBuilder builder;
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager components;
  ModuleAnalysisManager modules;
  StringMap<FunctionPassManager> pipelines;
  bool flushes_floats = false;
};

Optimiser::Optimiser(TargetMachine* machine, bool flushes_floats) : state_(std::make_unique<State>(machine)) {
  state_->flushes_floats = flushes_floats;
  // Kernels have no C library: a user's function called `exp` or `free` is only that.
  TargetLibraryInfoImpl library(machine ? machine->getTargetTriple() : Triple());
  library.disableAllFunctions();
  state_->functions.registerPass([&] { return TargetLibraryAnalysis(library); });
  PassBuilder& builder = state_->builder;
  builder.registerModuleAnalyses(state_->modules);
  builder.registerCGSCCAnalyses(state_->components);
  builder.registerFunctionAnalyses(state_->functions);
  builder.registerLoopAnalyses(state_->loops);
  builder.crossRegisterProxies(state_->loops, state_->functions, state_->components, state_->modules);
}

Optimiser::~Optimiser() = default;

void set_llvm_option(StringRef name, StringRef value) {
  cl::Option& option = *cl::getRegisteredOptions().at(name);
  if (option.getNumOccurrences() == 0) option.addOccurrence(0, name, value);
}

void Optimiser::run(Function& function, StringRef pipeline) {
  auto [entry, is_new] = state_->pipelines.try_emplace(pipeline);
  if (is_new)
    if (Error error = state_->builder.parsePassPipeline(entry->second, pipeline))
      reportFatalInternalError(std::move(error));
  if (state_->flushes_floats) function.addFnAttr("denormal-fp-math-f32", "preserve-sign,preserve-sign");
  entry->second.run(function, fresh_analyses());
  fresh_analyses();
}

FunctionAnalysisManager& Optimiser::fresh_analyses() {
  state_->functions.clear();
  return state_->functions;
}

}  // namespace heddle::compiler
