#include "runtime/programs/program.h"

#include <algorithm>

#include "runtime/compile/compiler.h"

namespace heddle {
namespace {

using protocol::Action;
using protocol::Request;
using protocol::Response;

/// The log's first error, for a reason that fits on a line.
std::string_view headline(std::string_view log) {
  const size_t error = log.find("error");
  if (error != std::string_view::npos) log.remove_prefix(log.rfind('\n', error) + 1);
  return log.substr(0, std::min<size_t>(log.find('\n'), 400));
}

/// What a binary says of its kernels' behaviour was worked out by the release that stored it, perhaps wrongly.
Response describe_again(const Device& device, protocol::Module module) {
  Response response = compile(device, {.action = Action::Describe, .modules = {{.ir = module.ir}}});
  module.kernels = std::move(response.module.kernels);
  response.module = std::move(module);
  return response;
}

}  // namespace

Program::Program(Context& context, Origin origin, const std::vector<Ref<Device>>& devices, std::string input)
    : Object(kKind), context_(&context), origin_(origin), devices_(devices), input_(std::move(input)) {
  for (const Ref<Device>& device : devices) builds_.push_back({device});
}

std::optional<size_t> Program::index_of(const Device& device) const {
  for (const Device* part = &device; part; part = part->parent())
    if (const auto found = std::ranges::find(devices_, part, &Ref<Device>::get); found != devices_.end())
      return found - devices_.begin();
  return std::nullopt;
}

Program::Build Program::build_for(const Device& device) const {
  const std::lock_guard lock(mutex_);
  for (const Device* part = &device; part; part = part->parent())
    for (const Build& build : builds_)
      if (build.device.get() == part && (build.status != CL_BUILD_NONE || build.result)) return build;
  return {};
}

std::vector<Ref<Executable>> Program::runnable() const {
  std::vector<Ref<Executable>> all;
  const std::lock_guard lock(mutex_);
  for (const Build& build : builds_)
    if (build.is_runnable()) all.push_back(build.result);
  return all;
}

void Program::set_binary(size_t index, protocol::ProgramBinary binary) {
  const std::lock_guard lock(mutex_);
  Build& build = builds_[index];
  build.result = make<Executable>(*context_, *build.device, std::move(binary));
}

void Program::inspect_spirv() {
  Response response = heddle::compile(*devices_.front(), request_for(Action::Inspect, ""));
  require(response.status == protocol::Status::Ok, CL_INVALID_VALUE, "il is not a valid SPIR-V module: {}",
          headline(response.log));
  declared_constants_ = std::move(response.spec_constants);
}

void Program::set_spec_constant(uint32_t id, std::string_view value) {
  const std::lock_guard lock(mutex_);
  const auto declared = std::ranges::find(declared_constants_, id, &protocol::SpecConstant::id);
  require(declared != declared_constants_.end(), CL_INVALID_SPEC_ID, "the module has no specialisation constant {}",
          id);
  require(value.size() == declared->value.size(), CL_INVALID_VALUE, "spec_size is {}, but constant {} has {} bytes",
          value.size(), id, declared->value.size());
  constants_[id] = value;
}

Request Program::request_for(Action action, const std::string& options) const {
  Request request;
  request.action = action;
  request.options = options;
  request.language = origin_ == Origin::SpirV ? protocol::Language::SpirV : protocol::Language::Source;
  request.input = input_;
  const std::lock_guard lock(mutex_);
  for (const auto& [id, value] : constants_) request.spec_constants.push_back({id, value});
  return request;
}

void Program::run(std::span<const Ref<Device>> devices, const std::string& options, Failures codes, const Step& step) {
  std::map<size_t, Build> chosen;
  {
    const std::lock_guard lock(mutex_);
    require(kernel_count == 0, CL_INVALID_OPERATION, "{} kernel objects are attached to the program",
            kernel_count.load());
    for (const Ref<Device>& device : devices) {
      const size_t index = index_of(*device).value();
      require(builds_[index].status != CL_BUILD_IN_PROGRESS, CL_INVALID_OPERATION, "an earlier build has not finished");
      chosen[index] = builds_[index];
    }
    for (const auto& [index, build] : chosen) builds_[index].status = CL_BUILD_IN_PROGRESS;
  }
  std::optional<Error> failure;
  for (auto& [index, build] : chosen) {
    build.options = options;
    build.log.clear();
    try {
      if (std::optional<Response> response = step(build)) {
        build.log = std::move(response->log);
        if (response->status != protocol::Status::Ok)
          throw Error(response->status == protocol::Status::InvalidOptions ? codes.options : codes.program, "{}",
                      headline(build.log));
        // Building a binary again keeps the machine code that it brought.
        protocol::ProgramBinary binary = origin_ == Origin::Binary ? build.result->binary() : protocol::ProgramBinary();
        binary.module = std::move(response->module);
        if (binary.code.size() != binary.module.kernels.size()) binary.code.clear();
        build.result = make<Executable>(*context_, *build.device, std::move(binary));
      }
      build.status = build.result ? CL_BUILD_SUCCESS : CL_BUILD_NONE;
    } catch (...) {
      const Error error = Error::current();
      build.status = CL_BUILD_ERROR;
      if (origin_ != Origin::Binary) build.result = nullptr;
      if (build.log.empty()) build.log = format("error: {}\n", error.reason());
      if (!failure) failure = error;
    }
    const std::lock_guard lock(mutex_);
    std::swap(builds_[index], build);
  }
  if (failure) throw Error(*failure);
}

void Program::build(std::span<const Ref<Device>> devices, const std::string& options) {
  require(origin_ != Origin::Link, CL_INVALID_OPERATION, "the program was made by clLinkProgram, and cannot be built");
  run(devices, options, {CL_INVALID_BUILD_OPTIONS, CL_BUILD_PROGRAM_FAILURE},
      [&](const Build& build) -> std::optional<Response> {
        Request request = request_for(Action::Build, options);
        if (origin_ == Origin::Binary) {
          const Executable& given = *build.result;
          if (given.module().kind == protocol::ModuleKind::Executable) {
            require(compiler_available() || given.has_machine_code(), CL_INVALID_BINARY,
                    "no compiler is installed, and the binary has no machine code for this device; make one with "
                    "`heddle compile --target {}`",
                    build.device->properties().target);
            return compiler_available() ? std::optional(describe_again(*build.device, given.module())) : std::nullopt;
          }
          request.modules = {given.module()};
        }
        return heddle::compile(*build.device, std::move(request));
      });
}

void Program::compile(std::span<const Ref<Device>> devices, const std::string& options,
                      std::vector<protocol::Header> headers) {
  require(origin_ == Origin::Source || origin_ == Origin::SpirV, CL_INVALID_OPERATION,
          "the program has no source or IL to compile");
  Request request = request_for(Action::Compile, options);
  request.headers = std::move(headers);
  run(devices, options, {CL_INVALID_COMPILER_OPTIONS, CL_COMPILE_PROGRAM_FAILURE},
      [&](const Build& build) { return heddle::compile(*build.device, request); });
}

void Program::link(const std::string& options, std::span<Program* const> inputs) {
  run(devices_, options, {CL_INVALID_LINKER_OPTIONS, CL_LINK_PROGRAM_FAILURE},
      [&](const Build& build) -> std::optional<Response> {
        Request request = request_for(Action::Link, options);
        for (const Program* input : inputs) {
          const Build part = input->build_for(*build.device);
          require(part.status != CL_BUILD_IN_PROGRESS, CL_INVALID_OPERATION, "an input is still being compiled");
          if (part.result && part.result->module().kind != protocol::ModuleKind::Executable)
            request.modules.push_back(part.result->module());
        }
        // API spec, "Separate Compilation and Linking of Programs": a device gets all of the inputs or none.
        if (request.modules.empty() && devices_.size() > 1) return std::nullopt;
        require(request.modules.size() == inputs.size(), CL_INVALID_OPERATION,
                "only {} of the {} inputs are compiled objects or libraries for {}", request.modules.size(),
                inputs.size(), build.device->properties().name);
        return heddle::compile(*build.device, std::move(request));
      });
}

}  // namespace heddle
