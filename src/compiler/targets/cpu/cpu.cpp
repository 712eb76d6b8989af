#include "compiler/targets/cpu/cpu.h"

#include <llvm/IR/InstIterator.h>

#include "compiler/explain/explainer.h"
#include "compiler/passes/alignment.h"
#include "compiler/passes/flushing.h"
#include "compiler/targets/back_end.h"
#include "compiler/targets/cpu/half_routines.h"
#include "compiler/targets/cpu/line_table.h"
#include "compiler/targets/cpu/machine.h"
#include "compiler/targets/cpu/missing_instructions.h"
#include "compiler/targets/cpu/objects.h"
#include "compiler/targets/cpu/outline.h"
#include "compiler/targets/cpu/reference.h"
#include "compiler/targets/cpu/shared_object.h"
#include "compiler/targets/cpu/sink_addresses.h"
#include "compiler/targets/cpu/stack_alignment.h"
#include "compiler/targets/cpu/stacked_vectors.h"
#include "compiler/vectorize/vectorize.h"
#include "protocol/codec.h"
#include "protocol/launch_abi.h"

namespace heddle::compiler {
using namespace llvm;
namespace {

/// OpenCL lets a device flush `float`, but not `double`. Ask before the library is linked: where its routines for
/// `float` use doubles, those are never subnormal.
bool needs_subnormals(const Module& module) {
  const auto is_double = [](const Value* value) { return value->getType()->getScalarType()->isDoubleTy(); };
  return !CodeOptions::of(module).denormals_are_zero && any_of(module, [&](const Function& function) {
    return any_of(instructions(function), [&](const Instruction& each) {
      return is_double(&each) || any_of(each.operand_values(), is_double);
    });
  });
}

/// Profilers and debuggers name code by its symbol, so the entry point is only a weak alias.
void name_after_kernel(Function& entry, StringRef kernel, size_t plan, const char* symbol) {
  entry.setName("kernel." + kernel + (plan > 0 ? ".plan" + Twine(plan + 1) : Twine()));
  entry.setUWTableKind(UWTableKind::Default);
  GlobalAlias::create(GlobalValue::WeakAnyLinkage, symbol, &align_stack_for(entry));
}

Error emit(Module& module, const protocol::Request& request, Pipeline& pipeline, protocol::KernelCode& code) {
  // The processor reorders anyway. A second scheduling, and a wide choice in the first, each take a twentieth of the
  // time.
  if (module.getTargetTriple().isX86()) {
    set_llvm_option("enable-post-misched", "false");
    set_llvm_option("misched-limit", "16");
  }
  if (request.output == protocol::Output::LlvmText) return llvm_text(module).moveInto(code.image);
  if (request.output == protocol::Output::Assembly)
    return run_back_end(module, CodeGenFileType::AssemblyFile, pipeline).moveInto(code.image);
  auto objects = emit_objects(module, request.cores, pipeline);
  if (!objects) return objects.takeError();
  code.stack_bytes = objects->stack_bytes;
  return link_shared_object(objects->files).moveInto(code.image);
}

/// For code that is finished.
Error add_notes(const Explainer& explainer, const protocol::Request& request, Pipeline& pipeline,
                protocol::KernelCode& code) {
  protocol::KernelNotes notes = explainer.explain(pipeline.remarks);
  if (request.explain) {
    pipeline.log << "kernel " << request.kernel << ":\n";
    for (const std::string& decision : notes.decisions) pipeline.log << "  " << decision << "\n";
    pipeline.log << notes.describe_remarks();
  }
  if (request.profile && request.output == protocol::Output::Code) {
    explainer.add_source(notes);
    if (Error error = read_line_table(code.image, notes)) return error;
  }
  code.notes = protocol::encode(notes);
  return Error::success();
}

}  // namespace

Expected<protocol::KernelCode> generate_cpu_code(Function& kernel, const protocol::Request& request,
                                                 const StageControls& controls, std::string& log) {
  Module& module = *kernel.getParent();
  auto target = cpu_target(request.target, request.cpu_features, needs_subnormals(module));
  if (!target) return target.takeError();
  if (const unsigned bits = target->machine->getPointerSizeInBits(0); bits != address_bits(module))
    return failure("the program has " + Twine(address_bits(module)) + "-bit addresses, and target '" + request.target +
                   "' has " + Twine(bits) + "-bit ones");
  if (target->machine->getTargetTriple().isX86()) assume_aligned_stack(module);
  Pipeline pipeline(*target, module, controls, log);
  std::optional<Explainer> explainer;
  if (request.explain || request.profile) explainer.emplace(module);
  const bool as_reference = request.launch_class.reference;
  auto prepared = (as_reference ? link_kernel : prepare_kernel)(kernel, request.launch_class, pipeline);
  if (!prepared) return prepared.takeError();
  if (explainer) explainer->weigh(*prepared->function, pipeline.optimiser);

  protocol::KernelCode code;
  code.checks = prepared->checks;
  code.flushes_subnormals = target->flushes_floats;
  auto entries = as_reference ? std::vector{&make_reference(*prepared, pipeline, code)}
                              : vectorize_kernel(*prepared, request.scale, pipeline, code);
  if (!entries) return entries.takeError();
  keep_only_reachable(SmallVector<GlobalValue*>(entries->begin(), entries->end()));
  for (const auto [plan, entry] : enumerate(*entries))
    name_after_kernel(*entry, request.kernel, plan,
                      plan < code.plans ? protocol::kPlanEntryPoints[plan] : protocol::kSoloEntryPoint);
  pipeline.run("missing-instructions", [&] {
    for (Function& function : module)
      if (expand_missing_instructions(function, *target) && prepared->options.optimise)
        pipeline.optimiser.run(function, "early-cse,loop-mssa(licm)");
  });
  if (target->flushes_without_fail) pipeline.run("restore-flushes", [&] { for_each(module, restore_flushes); });
  if (!target->has_half_conversions) pipeline.run("half-routines", [&] { define_half_routines(module); });
  pipeline.run("forget-alignment", [&] {
    for (Function& function : module) forget_alignment(function);
  });
  if (misaligns_stacked_vectors(module)) {  // So no parts, which take many.
    pipeline.run("stacked-vectors", [&] { pass_vectors_as_integers(module); });
  } else if (prepared->options.optimise) {
    pipeline.optimise("sink-addresses", [&] { for_each(module, sink_addresses); });
    pipeline.optimise("outline-parts", [&] { outline_parts(module, pipeline.optimiser); });
  }
  if (!prepared->options.optimise) target->machine->setOptLevel(CodeGenOptLevel::None);
  if (prepared->options.optimise) fill_missing_lines(module);
  settle_line_table(module);
  if (Error error = emit(module, request, pipeline, code)) return error;
  if (explainer)
    if (Error error = add_notes(*explainer, request, pipeline, code)) return error;
  return code;
}

}  // namespace heddle::compiler
