// Runs one of Heddle's passes on LLVM IR, or the whole compiler on OpenCL C, and prints the result. For tests and for
// working on the compiler: unlike the driver, it takes any launch class, and a debugger can follow it.
#include <llvm/IRReader/IRReader.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Signals.h>
#include <llvm/Support/SourceMgr.h>

#include "compiler/base/module_io.h"
#include "compiler/compile.h"
#include "compiler/passes/counters.h"
#include "compiler/passes/legalise.h"
#include "compiler/passes/magnitudes.h"
#include "compiler/passes/retype.h"
#include "compiler/passes/unroll.h"
#include "compiler/vectorize/rewrite/split_vectors.h"
#include "compiler/vectorize/widen/wide_masks.h"
#include "devices/target_features.h"
#include "protocol/codec.h"

namespace {
using namespace llvm;
using namespace heddle;
using namespace heddle::compiler;

constexpr StringLiteral kUsage =
    "usage: heddle-opt FILE.ll pass=NAME\n"
    "       heddle-opt FILE.cl|FILE.spv [SETTING=VALUE...] [CONTROL...]\n"
    "       heddle-opt FILE.request [emit=FORM] [target=NAME] [CONTROL...]\n"
    "settings: kernel options target emit=llvm|asm|code|ir|remarks|none local=X,Y,Z dimensions width multiple\n"
    "          fix=INDEX,VALUE checked=1 streaming=1 reference=1 general=1 (else: small distinct buffers, no offset)\n"
    "          cores threads merged=X global=X,Y,Z scale=ITEMS,ARGUMENT,... (a draft will do for such a launch)\n"
    "controls: list plans verify claims print=STAGE,... stop=STAGE skip=STAGE,... only=STAGE,... limit=N\n"
    "          crash=STAGE miscompile=STAGE\n";

constexpr StringLiteral kSettings[] = {"pass",  "kernel",   "options", "target",  "emit",      "local",   "dimensions",
                                       "width", "multiple", "fix",     "checked", "streaming", "general", "reference",
                                       "scale", "global",   "threads", "merged",  "cores"};

struct Pass {
  StringLiteral name;
  void (*run)(Function&, Optimiser&);
};

constexpr Pass kPasses[] = {
    {"guard-division", [](Function& function, Optimiser&) { guard_division(function); }},
    {"drop-unsafe-assumptions", [](Function& function, Optimiser&) { drop_unsafe_assumptions(function, {}); }},
    {"fix-contraction", [](Function& function, Optimiser&) { fix_contraction(function, {}); }},
    {"unroll-small-loops", [](Function& function, Optimiser& optimiser) { unroll_small_loops(function, optimiser); }},
    {"narrow-counters", [](Function& function, Optimiser&) { narrow_counters(function); }},
    {"fold-huge-tests", [](Function& function, Optimiser&) { fold_tests_for_huge_values(function, {}); }},
    {"split-vectors", split_vectors},
    {"carry-masks-wide", [](Function& function, Optimiser&) { carry_masks_wide(function); }},
};

using Settings = std::vector<std::pair<StringRef, StringRef>>;

StringRef setting(const Settings& settings, StringRef name, StringRef otherwise = "") {
  // The last one counts.
  const auto found =
      std::find_if(settings.rbegin(), settings.rend(), [&](const auto& each) { return each.first == name; });
  return found == settings.rend() ? otherwise : found->second;
}

uint64_t number(StringRef list, unsigned index = 0) {
  for (; index > 0; --index) list = list.split(',').second;
  return std::strtoull(list.str().c_str(), nullptr, 0);
}

int run_pass(MemoryBufferRef text, StringRef name) {
  LLVMContext context;
  SMDiagnostic problem;
  const std::unique_ptr<Module> module = parseIR(text, problem, context);
  if (!module) return problem.print("heddle-opt", errs()), 1;
  Optimiser optimiser(nullptr);
  const auto* pass = find_if(kPasses, [&](const Pass& each) { return each.name == name; });
  if (name == "replace-opaque-types")
    replace_opaque_types(*module);
  else if (name == "flatten-address-spaces")
    renumber_address_spaces(*module, {});
  else if (pass == std::end(kPasses))
    return errs() << "no pass is named '" << name << "'\n", 2;
  else
    for (Function& function : *module)
      if (!function.isDeclaration()) pass->run(function, optimiser);
  ExitOnError()(verify(*module, name));
  outs() << *module;
  return 0;
}

protocol::LaunchClass launch_class(const Settings& settings, size_t arguments) {
  protocol::LaunchClass launch;
  for (unsigned d = 0; d < 3 && !setting(settings, "local").empty(); ++d) {
    launch.local_size[d] = std::max<uint32_t>(1, number(setting(settings, "local"), d));
    if (d == 0 || launch.local_size[d] > 1) launch.dimensions = d + 1;
  }
  for (unsigned d = 0; d < 3 && !setting(settings, "global").empty(); ++d)
    launch.global_size[d] = std::max<uint64_t>(1, number(setting(settings, "global"), d));
  if (const uint32_t dimensions = number(setting(settings, "dimensions"))) launch.dimensions = dimensions;
  launch.row_multiple = number(setting(settings, "multiple", "1"));
  launch.width = number(setting(settings, "width"));
  launch.threads = number(setting(settings, "threads", "8"));
  if (const uint32_t merged = number(setting(settings, "merged"))) launch.merged_size = {merged, 1, 1};
  launch.checked = number(setting(settings, "checked"));
  launch.reference = number(setting(settings, "reference"));
  launch.streaming = number(setting(settings, "streaming"));
  for (const auto& [name, value] : settings)
    if (name == "fix") launch.fixed.push_back({static_cast<uint32_t>(number(value)), number(value, 1)});
  if (number(setting(settings, "general"))) return launch;
  launch.zero_offset = launch.small_ids = launch.aligned_buffers = launch.small_buffers = launch.unwatched = true;
  for (size_t i = 1; i <= arguments; ++i) launch.alias_sets.push_back(i);
  return launch;
}

int generate(protocol::Request request, const Settings& settings) {
  const StringRef emit = setting(settings, "emit", "llvm");
  request.action = protocol::Action::Generate;
  request.target = setting(settings, "target", request.target);
  request.cores = number(setting(settings, "cores", "1"));
  request.explain = emit == "remarks";
  request.output = emit == "llvm"  ? protocol::Output::LlvmText
                   : emit == "asm" ? protocol::Output::Assembly
                                   : protocol::Output::Code;
  if (const StringRef scale = setting(settings, "scale"); !scale.empty()) {
    request.scale.items = number(scale);
    for (size_t index = 1; index <= scale.count(','); ++index) request.scale.integers.push_back(number(scale, index));
  }
  request.stages.clear();
  for (const auto& [name, value] : settings)
    if (!is_contained(kSettings, name)) request.stages += (name + "=" + value + " ").str();
  const protocol::Response generated = answer(request);
  if (generated.status != protocol::Status::Ok) return errs() << generated.log, 1;
  outs() << generated.log << (emit == "remarks" || emit == "none" ? "" : generated.code.image);
  outs().flush();
  return 0;
}

int replay(MemoryBufferRef bytes, const Settings& settings) {
  auto request = protocol::decode<protocol::Request>(bytes.getBuffer());
  if (!request) return errs() << "heddle-opt: this is not a saved request\n", 1;
  if (const uint32_t width = number(setting(settings, "width"))) request->launch_class.width = width;
  return generate(*request, settings);
}

int compile(MemoryBufferRef text, const Settings& settings) {
  const StringRef emit = setting(settings, "emit");
  protocol::Request request;
  request.input = text.getBuffer();
  if (text.getBufferIdentifier().ends_with(".spv")) request.language = protocol::Language::SpirV;
  request.options = setting(settings, "options");
  request.target = setting(settings, "target", "host");
  request.features = features_of_target(request.target);
  request.line_tables = emit == "remarks" || !setting(settings, "checked").empty();
  const protocol::Response built = answer(request);
  errs() << built.log;
  if (built.status != protocol::Status::Ok) return 1;
  if (emit == "ir") {
    LLVMContext context;
    outs() << *ExitOnError()(read_module(built.module.ir, context));
    return 0;
  }
  request.modules = {built.module};
  for (const protocol::KernelInfo& kernel : built.module.kernels) {
    if (setting(settings, "kernel", kernel.name) != kernel.name) continue;
    request.kernel = kernel.name;
    request.launch_class = launch_class(settings, kernel.arguments.size());
    if (const int status = generate(request, settings)) return status;
  }
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2) return errs() << kUsage, 2;
  sys::PrintStackTraceOnErrorSignal(argv[0]);
  const auto text = ExitOnError("heddle-opt: ")(errorOrToExpected(MemoryBuffer::getFileOrSTDIN(argv[1])));
  Settings settings;
  for (const char* word : ArrayRef(argv + 2, argv + argc)) settings.push_back(StringRef(word).split('='));
  const StringRef pass = setting(settings, "pass");
  if (!pass.empty()) return run_pass(*text, pass);
  return StringRef(argv[1]).ends_with(".request") ? replay(*text, settings) : compile(*text, settings);
}
