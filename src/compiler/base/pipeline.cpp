#include "compiler/base/pipeline.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Support/Format.h>

#include <chrono>

#include <llvm/ADT/StringExtras.h>
#include "compiler/base/ensure.h"
#include "compiler/base/module_io.h"

namespace heddle::compiler {
using namespace llvm;
namespace {

/// For tests of the tools that find miscompiles.
void spoil_stores(Module& module) {
  for (Function& function : module)
    for (Instruction& store : instructions(function))
      if (isa<StoreInst>(store) && store.getOperand(0)->getType()->isIntOrIntVectorTy())
        store.setOperand(0, IRBuilder<>(&store).CreateOr(store.getOperand(0), 1));
}

std::string text_of(const Module& module) {
  std::string text;
  raw_string_ostream(text) << module;
  return text;
}

}  // namespace

Expected<StageControls> StageControls::parse(StringRef text) {
  StageControls controls;
  const std::pair<StringRef, StringSet<>*> lists[] = {{"skip", &controls.skip},   {"only", &controls.only},
                                                      {"print", &controls.print}, {"stop", &controls.stop},
                                                      {"crash", &controls.crash}, {"miscompile", &controls.miscompile}};
  const std::pair<StringRef, bool*> switches[] = {
      {"list", &controls.list}, {"verify", &controls.verify}, {"plans", &controls.plans}, {"claims", &controls.claims}};
  for (const StringRef word : split(text, ' ')) {
    const auto [key, value] = word.split('=');
    const auto is_named = [&](const auto& row) { return row.first == key; };
    if (const auto* list = find_if(lists, is_named); list != std::end(lists))
      list->second->insert_range(split(value, ','));
    else if (const auto* flag = find_if(switches, is_named); flag != std::end(switches))
      *flag->second = true;
    else if (!word.empty() && (key != "limit" || value.getAsInteger(10, controls.limit)))
      return failure("'" + word + "' is not a control of the compiler's stages");
  }
  return controls;
}

Pipeline::Pipeline(const Target& target, Module& module, StageControls controls, std::string& log)
    : target(target),
      controls(std::move(controls)),
      optimiser(target.machine.get(), target.flushes_without_fail),
      log(log),
      module_(module) {}

void Pipeline::run(StringRef name, function_ref<void()> stage) { observe(name, "", stage); }

void Pipeline::optimise(StringRef name, function_ref<void()> stage) {
  const unsigned number = ++optimisations_;
  if (number <= controls.limit && !controls.skip.contains(name) &&
      (controls.only.empty() || controls.only.contains(name)))
    observe(name, Twine(number), stage);
  else if (controls.list)
    log << right_justify(std::to_string(number), 4) << " " << name << ": skipped\n";
}

void Pipeline::optimise(StringRef name, Function& function, StringRef passes) {
  optimise(name, [&] { optimiser.run(function, passes); });
}

void Pipeline::observe(StringRef name, const Twine& number, function_ref<void()> stage) {
  ensure(!controls.crash.contains(name), "stage '" + name + "' was not asked to crash");
  const std::string before = controls.list ? text_of(module_) : "";
  const auto start = std::chrono::steady_clock::now();
  stage();
  if (controls.miscompile.contains(name)) spoil_stores(module_);
  if (controls.list) {
    const std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - start;
    log << right_justify(number.str(), 4) << " " << name << (text_of(module_) == before ? ": unchanged" : ": changed")
        << llvm::format(", %.2f ms\n", took.count());
  }
  if (controls.print.contains(name) || controls.print.contains("all") || controls.stop.contains(name))
    log << "; after " << name << "\n" << module_;
  if (controls.verify)
    if (Error error = verify(module_, name)) reportFatalInternalError(std::move(error));
  if (controls.stop.contains(name)) {
    (outs() << log.str()).flush();
    std::_Exit(0);
  }
}

}  // namespace heddle::compiler
