#pragma once
#include <span>

#include "protocol/request.h"
#include "runtime/programs/executable.h"

namespace heddle {

class Program final : public Object {
 public:
  using ApiHandle = cl_program;
  static constexpr Kind kKind = Kind::Program;

  enum class Origin : uint8_t { Source, SpirV, Binary, Link };

  /// The state for one device.
  struct Build {
    Ref<Device> device;
    cl_build_status status = CL_BUILD_NONE;
    std::string options;
    std::string log;
    Ref<Executable> result;  ///< Of the last build, compile or link, or the binary that was given.

    bool is_runnable() const {
      return status == CL_BUILD_SUCCESS && result->module().kind == protocol::ModuleKind::Executable;
    }
  };

  Program(Context& context, Origin origin, const std::vector<Ref<Device>>& devices, std::string input);

  Context& context() const { return *context_; }
  Origin origin() const { return origin_; }
  /// The source or the SPIR-V.
  const std::string& input() const { return input_; }
  const std::vector<Ref<Device>>& devices() const { return devices_; }
  /// Also true for a sub-device of one of the devices.
  bool has_device(const Device& device) const { return index_of(device).has_value(); }
  /// Snapshots. A sub-device with no build of its own has its parent's.
  Build build_for(const Device& device) const;
  std::vector<Ref<Executable>> runnable() const;

  /// For devices()[index].
  void set_binary(size_t index, protocol::ProgramBinary binary);
  /// Asks the compiler whether the SPIR-V is valid and which constants it has. Throws Error.
  void inspect_spirv();
  void set_spec_constant(uint32_t id, std::string_view value);

  /// These try each device, and then throw the first Error.
  void build(std::span<const Ref<Device>> devices, const std::string& options);
  void compile(std::span<const Ref<Device>> devices, const std::string& options, std::vector<protocol::Header> headers);
  void link(const std::string& options, std::span<Program* const> inputs);

  /// Kernel objects. While there are any, the program cannot be built again.
  std::atomic<uint32_t> kernel_count{0};

 private:
  struct Failures {
    cl_int options;
    cl_int program;
  };
  /// Returns nothing to leave the device as it is.
  using Step = std::function<std::optional<protocol::Response>(const Build&)>;

  std::optional<size_t> index_of(const Device& device) const;
  protocol::Request request_for(protocol::Action action, const std::string& options) const;
  void run(std::span<const Ref<Device>> devices, const std::string& options, Failures codes, const Step& step);

  const Ref<Context> context_;
  const Origin origin_;
  const std::vector<Ref<Device>> devices_;
  const std::string input_;

  mutable std::mutex mutex_;  ///< Guards what follows. Not held while compiling.
  std::vector<Build> builds_;
  std::vector<protocol::SpecConstant> declared_constants_;
  std::map<uint32_t, std::string> constants_;
};

}  // namespace heddle
