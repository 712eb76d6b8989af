// `heddle compile` and `heddle explain`: the compiler without a running program.
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <cstring>
#include <map>

#include "devices/target_features.h"
#include "protocol/binary.h"
#include "protocol/codec.h"
#include "protocol/notes.h"
#include "runtime/compile/compiler_process.h"
#include "support/file.h"
#include "support/settings.h"
#include "tools/heddle/commands.h"
#include "tools/heddle/layout.h"
#include "tools/heddle/output.h"
#include "tools/heddle/synthesize.h"

namespace heddle::command {
namespace {

namespace fs = std::filesystem;
using protocol::Request;
using protocol::Response;

constexpr const char* kCompileHelp = R"(Usage: heddle compile FILE -o OUT [OPTION...]
Compiles OpenCL C, C++ for OpenCL (.clcpp) or SPIR-V ahead of time. clCreateProgramWithBinary loads the binary on any
of Heddle's devices whose addresses are as wide: 32 bits for armv7, else 64. If the target matches, it runs with no
compiler installed.

  -o OUT          the file to write, or - for standard output
  --target T      host (the default: this very CPU), x86-64, x86-64-v2, -v3 or -v4, aarch64, armv7, rv64gc,
                  rv64gcv, rv64gcv_zvl256b or _zvl512b, a card such as sm_90, vulkan or fpga
  --emit FORM     binary (the default), llvm, asm, or verilog for fpga. A card's asm is PTX, and vulkan's is
                  one kernel's SPIR-V
  --kernel NAME   with llvm, asm or verilog: only this kernel
  -D, -I, -cl-*, -g, -w, -Werror
                  build options, as clBuildProgram takes them

Example: heddle compile filter.cl -o filter.bin --target aarch64 -DRADIUS=3
)";

constexpr const char* kExplainHelp = R"(Usage: heddle explain FILE.cl [OPTION...]
Says for each kernel how it is vectorised, and which lines make it slow, the costliest first by the compiler's estimate.
It assumes the usual launch: buffers that do not overlap, and no offset. HEDDLE_EXPLAIN=1 does the same for a running
program's own launches, and `heddle exec --profile` measures.

  --kernel NAME       only this kernel
  --local X[,Y[,Z]]   the local size that it will be launched with
  --target T          as for `heddle compile`. For fpga it gives each loop's initiation interval, and what limits it.
  --synthesize        for fpga: runs Yosys and nextpnr, and gives the size and the clock rate
  -D, -I, -cl-*       build options

Example: heddle explain filter.cl --local 16,16
)";

struct Invocation {
  bool wants_help = false;
  std::string file;
  std::string build_options;
  std::map<std::string, std::string, std::less<>> settings;
};

/// Build options are split at white space outside double quotes.
std::string quote(std::string_view word) {
  std::string quoted = "\"";
  for (const char c : word) quoted += c == '"' ? "\\\"" : std::string(1, c);
  return quoted + "\" ";
}

/// `defaults` has the command's own options. Others with one dash are build options.
Invocation parse(Arguments arguments, decltype(Invocation::settings) defaults) {
  Invocation result{.settings = std::move(defaults)};
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string_view word = arguments[i],
                           name = word.substr(0, word.starts_with("--") ? word.find('=') : word.size());
    const auto value = [&]() -> std::string_view {
      if (name != word) return word.substr(name.size() + 1);
      if (++i == arguments.size()) fail("{} needs a value", word);
      return arguments[i];
    };
    if (is_help(word)) return {.wants_help = true};
    if (const auto setting = result.settings.find(name); setting != result.settings.end())
      setting->second = name == "--synthesize" ? "yes" : value();
    else if (word.starts_with("--"))
      fail("unknown option {}; see --help", word);
    else if (word == "-D" || word == "-I" || word == "-U")
      result.build_options += quote(std::string(word).append(value()));
    else if (word.starts_with('-'))
      result.build_options += quote(word);
    else if (!std::exchange(result.file, word).empty())
      fail("give one FILE; see --help");
  }
  if (result.file.empty()) fail("give the FILE to compile; see --help");
  return result;
}

Response ask(const Request& request) {
  Response response = ask_compiler(request);
  const bool ok = response.status == protocol::Status::Ok;
  if (!ok || !request.explain) std::fputs(response.log.c_str(), stderr);
  if (!ok) fail("{} could not be compiled", request.input_name);
  return response;
}

/// Builds the file, and returns a request to generate one of its kernels.
Request build(const Invocation& invocation, bool line_tables) {
  if (settings::kCompiler.text().empty()) setenv(settings::kCompiler.name, find_program("compiler").c_str(), 1);
  if (installed_compiler().path.empty()) fail("{} is not a program", settings::kCompiler.text());
  const fs::path path = invocation.file;
  const std::optional<std::string> text = read_file(path);
  if (!text)
    fail("cannot read {}: {}", invocation.file,
         access(path.c_str(), R_OK) ? std::strerror(errno) : "it is not a regular file");
  Request request;
  request.target = invocation.settings.at("--target");
  request.features = features_of_target(request.target);
  request.directory = fs::current_path();
  request.input = *text;
  request.input_name = path;
  request.line_tables = line_tables;
  if (text->starts_with("\x03\x02\x23\x07") || text->starts_with("\x07\x23\x02\x03"))
    request.language = protocol::Language::SpirV;
  if (path.extension() == ".clcpp" && invocation.build_options.find("-cl-std=") == std::string::npos)
    request.options = "-cl-std=CLC++2021 ";
  request.options +=
      quote("-I" + (path.has_parent_path() ? path.parent_path().string() : ".")) + invocation.build_options;
  request.modules = {ask(request).module};
  request.action = protocol::Action::Generate;
  request.input.clear();
  return request;
}

std::vector<protocol::KernelInfo> chosen_kernels(const Invocation& invocation, const Request& request) {
  std::vector<protocol::KernelInfo> kernels = request.modules[0].kernels;
  const std::string& name = invocation.settings.at("--kernel");
  std::erase_if(kernels, [&](const auto& kernel) { return kernel.internal || (!name.empty() && kernel.name != name); });
  if (kernels.empty()) fail("{} has no kernel{}", invocation.file, name.empty() ? "" : format(" named '{}'", name));
  return kernels;
}

/// Each kernel is a module of its own. PTX modules can be joined into one, under the header of the newest version.
std::string join_modules(const std::vector<std::string>& modules, bool is_ptx) {
  std::string header, body;
  for (const std::string& text : modules) {
    const size_t start = is_ptx ? text.find('\n', text.find(".address_size")) + 1 : 0;
    header = std::max(header, text.substr(0, start));
    body += text.substr(start);
  }
  return header + body;
}

std::array<uint32_t, 3> parse_local_size(const std::string& text) {
  std::array<uint32_t, 3> size{1, 1, 1};
  const char *next = text.data(), *const end = next + text.size();
  for (uint32_t& extent : size) {
    const auto [stop, error] = std::from_chars(next, end, extent);
    if (error != std::errc() || extent == 0 || uint64_t{size[0]} * size[1] * size[2] > 4096) break;
    if (stop == end) return size;
    if (*stop != ',') break;
    next = stop + 1;
  }
  fail("--local: '{}' is not a size such as 16,16, of at most 4096 work-items", text);
}

protocol::LaunchClass usual_launch(const protocol::KernelInfo& kernel, const std::string& local_size) {
  protocol::LaunchClass launch;
  launch.zero_offset = launch.small_ids = launch.small_buffers = launch.aligned_buffers = true;
  for (size_t set = 1; set <= kernel.arguments.size(); ++set) launch.alias_sets.push_back(set);
  const std::array<uint32_t, 3> size = local_size.empty() ? kernel.required_local_size : parse_local_size(local_size);
  launch.row_multiple = 64;
  if (!kernel.observes_groups) return launch;  // The device cuts such a range as it likes.
  launch.local_size = size;
  while (size[0] % launch.row_multiple != 0) launch.row_multiple /= 2;
  return launch;
}

}  // namespace

int compile(Arguments arguments) {
  const Invocation invocation =
      parse(arguments, {{"-o", ""}, {"--target", "host"}, {"--emit", "binary"}, {"--kernel", ""}});
  if (invocation.wants_help) return std::fputs(kCompileHelp, stdout) < 0;
  const std::string &output = invocation.settings.at("-o"), &form = invocation.settings.at("--emit");
  if (output.empty()) fail("give the output with -o");
  const bool is_fpga = protocol::is_fpga_target(invocation.settings.at("--target"));
  if (form == "verilog" && !is_fpga) fail("--emit verilog needs --target fpga");
  if (form != "binary" && form != "llvm" && form != "asm" && form != "verilog")
    fail("--emit: '{}' is not binary, llvm, asm or verilog", form);
  if (form == "binary" && !invocation.settings.at("--kernel").empty())
    fail("a binary holds every kernel, so --kernel needs --emit");
  if (std::error_code absent; fs::equivalent(output, invocation.file, absent)) fail("{} is the input file", output);
  // As when a wildcard follows -o.
  for (const char* extension : {".cl", ".clcpp", ".h", ".spv"})
    if (std::error_code absent; output.ends_with(extension) && fs::exists(output, absent))
      fail("{} exists and is a source file, which would be replaced", output);

  Request request = build(invocation, false);
  const auto generate = [&](const protocol::KernelInfo& kernel) {
    request.kernel = kernel.name;
    if (is_fpga && form != "binary") request.launch_class = protocol::usual_fpga_launch(kernel.arguments.size());
    return ask(request).code;
  };
  if (form == "binary") {
    protocol::ProgramBinary binary{request.modules[0], request.target};
    for (const protocol::KernelInfo& kernel : binary.module.kernels) binary.code.push_back(generate(kernel));
    write_output(output, protocol::write_binary(binary));
    return 0;
  }
  request.output = form == "llvm" ? protocol::Output::LlvmText : protocol::Output::Assembly;
  std::vector<std::string> modules;
  for (const protocol::KernelInfo& kernel : chosen_kernels(invocation, request))
    modules.push_back(generate(kernel).image);
  if (form == "asm" && protocol::is_vulkan_target(request.target) && modules.size() > 1)
    fail("a SPIR-V module for Vulkan holds one kernel; choose it with --kernel");
  write_output(output, join_modules(modules, form == "asm" && protocol::is_ptx_target(request.target)));
  return 0;
}

int explain(Arguments arguments) {
  const Invocation invocation =
      parse(arguments, {{"--target", "host"}, {"--kernel", ""}, {"--local", ""}, {"--synthesize", ""}});
  if (invocation.wants_help) return std::fputs(kExplainHelp, stdout) < 0;
  const bool synthesizes = !invocation.settings.at("--synthesize").empty();
  if (synthesizes && !protocol::is_fpga_target(invocation.settings.at("--target")))
    fail("--synthesize needs --target fpga");
  Request request = build(invocation, true);
  request.explain = true;
  std::multimap<double, std::string, std::greater<>> by_cost;
  for (const protocol::KernelInfo& kernel : chosen_kernels(invocation, request)) {
    request.kernel = kernel.name;
    request.launch_class = usual_launch(kernel, invocation.settings.at("--local"));
    const Response response = ask(request);
    by_cost.emplace(
        protocol::decode<protocol::KernelNotes>(response.code.notes).value_or(protocol::KernelNotes()).cycles,
        response.log + (synthesizes ? synthesize(response.code.image) : ""));
  }
  for (const auto& [cycles, text] : by_cost) std::fputs(text.c_str(), stdout);
  return 0;
}

}  // namespace heddle::command
