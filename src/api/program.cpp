#include "runtime/programs/program.h"

#include <algorithm>

#include "api/call.h"
#include "runtime/compile/compiler.h"

using namespace heddle;
using namespace heddle::api;

namespace {

using Notify = void(CL_CALLBACK*)(cl_program, void*);
using Origin = Program::Origin;

constexpr size_t kLargestInput = size_t{256} << 20;

/// The devices named, each of which must pass `belongs`; or else `all`.
template <class Belongs>
std::vector<Ref<Device>> chosen_devices(Call& call, cl_uint count, const cl_device_id* handles,
                                        const std::vector<Ref<Device>>& all, Belongs belongs) {
  require((count == 0) == !handles, CL_INVALID_VALUE, "num_devices is {}, but device_list is {}NULL", count,
          handles ? "not " : "");
  if (!handles) return all;
  std::vector<Ref<Device>> devices;
  for (cl_device_id handle : std::span(handles, count)) {
    auto& device = call.unwrap<Device>(handle);
    require(belongs(device), CL_INVALID_DEVICE, "{} is not one of the devices here", device.properties().name);
    devices.emplace_back(&device);
  }
  return devices;
}

std::vector<Ref<Device>> devices_in(Call& call, const Context& context, cl_uint count, const cl_device_id* handles) {
  return chosen_devices(call, count, handles, context.devices(),
                        [&](const Device& each) { return context.contains(each); });
}

std::vector<Ref<Device>> devices_in(Call& call, const Program& program, cl_uint count, const cl_device_id* handles) {
  return chosen_devices(call, count, handles, program.devices(),
                        [&](const Device& each) { return program.has_device(each); });
}

void check_callback(Notify notify, const void* user_data) {
  require(notify || !user_data, CL_INVALID_VALUE, "user_data is given without pfn_notify");
}

/// Builds happen within the call, so the callback comes at its end, whether the build worked or not.
template <class Build>
void build_then_notify(Program& program, Notify notify, void* user_data, Build build) {
  const Ref<Program> alive(&program);
  try {
    build();
  } catch (const Error& error) {
    if (notify && error.code() != CL_INVALID_OPERATION) notify(wrap(&program), user_data);
    throw;
  }
  if (notify) notify(wrap(&program), user_data);
}

std::string binary_of(const Program& program, const Device& device) {
  const Program::Build build = program.build_for(device);
  return build.result ? protocol::write_binary(build.result->binary()) : "";
}

void write_binary_sizes(const Program& program, InfoWriter& out) {
  std::vector<size_t> sizes;
  for (const Ref<Device>& device : program.devices()) sizes.push_back(binary_of(program, *device).size());
  out.write_array<size_t>(sizes);
}

void write_binaries(const Program& program, InfoWriter& out) {
  auto** targets = static_cast<char**>(out.reserve(program.devices().size() * sizeof(char*)));
  for (size_t i = 0; targets && i < program.devices().size(); ++i)
    if (targets[i]) std::ranges::copy(binary_of(program, *program.devices()[i]), targets[i]);
}

std::vector<std::string> kernel_names(const Program& program) {
  const std::vector<Ref<Executable>> built = program.runnable();
  require(!built.empty(), CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built");
  return built.front()->kernel_names();
}

std::string joined_kernel_names(const Program& program) {
  std::string text;
  for (const std::string& name : kernel_names(program)) text += (text.empty() ? "" : ";") + name;
  return text;
}

void query(const Program& program, cl_program_info name, InfoWriter out) {
  const auto input_if = [&](Origin origin) {
    return program.origin() == origin ? std::string_view(program.input()) : "";
  };
  switch (name) {
  case CL_PROGRAM_REFERENCE_COUNT: return out.write<cl_uint>(program.reference_count());
  case CL_PROGRAM_CONTEXT: return out.write<cl_context>(wrap(&program.context()));
  case CL_PROGRAM_NUM_DEVICES: return out.write<cl_uint>(program.devices().size());
  case CL_PROGRAM_DEVICES: return out.write_handles(program.devices());
  case CL_PROGRAM_SOURCE: return out.write_text(input_if(Origin::Source));
  case CL_PROGRAM_IL: return out.write_array<char>(input_if(Origin::SpirV));
  case CL_PROGRAM_BINARY_SIZES: return write_binary_sizes(program, out);
  case CL_PROGRAM_BINARIES: return write_binaries(program, out);
  case CL_PROGRAM_NUM_KERNELS: return out.write<size_t>(kernel_names(program).size());
  case CL_PROGRAM_KERNEL_NAMES: return out.write_text(joined_kernel_names(program));
  case CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT:
  case CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT: return out.write<cl_bool>(CL_FALSE);
  default: refuse_query(name, "a program");
  }
}

cl_program_binary_type binary_type(const Program::Build& build) {
  if (!build.result) return CL_PROGRAM_BINARY_TYPE_NONE;
  switch (build.result->module().kind) {
  case protocol::ModuleKind::Object: return CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT;
  case protocol::ModuleKind::Library: return CL_PROGRAM_BINARY_TYPE_LIBRARY;
  default: return CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
  }
}

void query(const Program::Build& build, cl_program_build_info name, InfoWriter out) {
  switch (name) {
  case CL_PROGRAM_BUILD_STATUS: return out.write<cl_build_status>(build.status);
  case CL_PROGRAM_BUILD_OPTIONS: return out.write_text(build.options);
  case CL_PROGRAM_BUILD_LOG: return out.write_text(build.log);
  case CL_PROGRAM_BINARY_TYPE: return out.write<cl_program_binary_type>(binary_type(build));
  case CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE:
    return out.write<size_t>(build.result ? build.result->module().global_bytes : 0);
  default: refuse_query(name, "a build");
  }
}

}  // namespace

cl_program CL_API_CALL clCreateProgramWithSource(cl_context handle, cl_uint count, const char** strings,
                                                 const size_t* lengths, cl_int* errcode_ret) {
  return api_create(__func__, errcode_ret, [&](Call& call) {
    auto& context = call.unwrap<Context>(handle);
    require(strings && count > 0, CL_INVALID_VALUE, "no source is given");
    std::string source;
    for (cl_uint i = 0; i < count; ++i) {
      require(strings[i], CL_INVALID_VALUE, "strings[{}] is NULL", i);
      const size_t length = lengths && lengths[i] ? lengths[i] : std::strlen(strings[i]);
      require(length <= kLargestInput - source.size(), CL_OUT_OF_RESOURCES, "the source is past the limit of {} MiB",
              kLargestInput >> 20);
      // Programs often count the closing NUL in, or give the size of a whole array. What follows a NUL in the last
      // string may be more code, which the front end finds out.
      const std::string_view part(strings[i], length);
      source += part.substr(0, i + 1 < count ? part.find('\0') : part.find_last_not_of('\0') + 1);
    }
    return hand_over(make<Program>(context, Origin::Source, context.devices(), std::move(source)));
  });
}

cl_program CL_API_CALL clCreateProgramWithIL(cl_context handle, const void* il, size_t length, cl_int* errcode_ret) {
  return api_create(__func__, errcode_ret, [&](Call& call) {
    auto& context = call.unwrap<Context>(handle);
    require(compiler_available(), CL_INVALID_OPERATION, "SPIR-V needs heddle-compiler, which is not installed");
    require(il && length > 0, CL_INVALID_VALUE, "no module is given");
    require(length <= kLargestInput, CL_OUT_OF_RESOURCES, "the module is past the limit of {} MiB",
            kLargestInput >> 20);
    const Ref<Program> program =
        make<Program>(context, Origin::SpirV, context.devices(), std::string(static_cast<const char*>(il), length));
    program->inspect_spirv();
    return hand_over(program);
  });
}

cl_program CL_API_CALL clCreateProgramWithBinary(cl_context handle, cl_uint num_devices,
                                                 const cl_device_id* device_list, const size_t* lengths,
                                                 const unsigned char** binaries, cl_int* binary_status,
                                                 cl_int* errcode_ret) {
  return api_create(__func__, errcode_ret, [&](Call& call) {
    auto& context = call.unwrap<Context>(handle);
    require(device_list && num_devices > 0, CL_INVALID_VALUE, "no device is given");
    const std::vector<Ref<Device>> devices = devices_in(call, context, num_devices, device_list);
    require(lengths && binaries, CL_INVALID_VALUE, "lengths or binaries is NULL");
    const Ref<Program> program = make<Program>(context, Origin::Binary, devices, "");
    std::optional<Error> failure;
    for (cl_uint i = 0; i < num_devices; ++i) {
      const bool given = binaries[i] && lengths[i] > 0;
      std::string problem = "it is empty";
      std::optional<protocol::ProgramBinary> binary;
      if (given) binary = protocol::read_binary({reinterpret_cast<const char*>(binaries[i]), lengths[i]}, problem);
      if (const uint32_t bits = devices[i]->properties().features.address_bits;
          binary && binary->module.address_bits != bits) {
        problem = format(
            "it was compiled for {}-bit addresses, and the device has {}-bit ones; compile the source again, as with "
            "`heddle compile --target {}`",
            binary->module.address_bits, bits, devices[i]->properties().target);
        binary.reset();
      }
      const cl_int code = given ? CL_INVALID_BINARY : CL_INVALID_VALUE;
      if (binary_status) binary_status[i] = binary ? CL_SUCCESS : code;
      if (binary) program->set_binary(i, std::move(*binary));
      if (!binary && !failure) failure = Error(code, "binaries[{}] cannot be used: {}", i, problem);
    }
    if (failure) throw Error(*failure);
    return hand_over(program);
  });
}

cl_program CL_API_CALL clCreateProgramWithBuiltInKernels(cl_context handle, cl_uint num_devices,
                                                         const cl_device_id* device_list, const char* /*names*/,
                                                         cl_int* errcode_ret) {
  return api_create(__func__, errcode_ret, [&](Call& call) -> cl_program {
    devices_in(call, call.unwrap<Context>(handle), num_devices, device_list);
    throw Error(CL_INVALID_VALUE, "no device has built-in kernels");
  });
}

cl_int CL_API_CALL clRetainProgram(cl_program handle) {
  return api_call(__func__, [&](Call& call) { call.retain<Program>(handle); });
}

cl_int CL_API_CALL clReleaseProgram(cl_program handle) {
  return api_call(__func__, [&](Call& call) { call.release<Program>(handle); });
}

cl_int CL_API_CALL clSetProgramReleaseCallback(cl_program handle, Notify /*notify*/, void* /*user_data*/) {
  return api_call(__func__, [&](Call& call) {
    call.unwrap<Program>(handle);
    throw Error(CL_INVALID_OPERATION, "no device runs destructors of program-scope variables");
  });
}

cl_int CL_API_CALL clSetProgramSpecializationConstant(cl_program handle, cl_uint id, size_t size, const void* value) {
  return api_call(__func__, [&](Call& call) {
    auto& program = call.unwrap<Program>(handle);
    require(program.origin() == Origin::SpirV, CL_INVALID_PROGRAM, "the program was not made from SPIR-V");
    require(value, CL_INVALID_VALUE, "spec_value is NULL");
    program.set_spec_constant(id, {static_cast<const char*>(value), size});
  });
}

cl_int CL_API_CALL clBuildProgram(cl_program handle, cl_uint num_devices, const cl_device_id* device_list,
                                  const char* options, Notify notify, void* user_data) {
  return api_call(__func__, [&](Call& call) {
    auto& program = call.unwrap<Program>(handle);
    const std::vector<Ref<Device>> devices = devices_in(call, program, num_devices, device_list);
    check_callback(notify, user_data);
    build_then_notify(program, notify, user_data, [&] { program.build(devices, options ? options : ""); });
  });
}

cl_int CL_API_CALL clCompileProgram(cl_program handle, cl_uint num_devices, const cl_device_id* device_list,
                                    const char* options, cl_uint num_headers, const cl_program* header_programs,
                                    const char** header_names, Notify notify, void* user_data) {
  return api_call(__func__, [&](Call& call) {
    auto& program = call.unwrap<Program>(handle);
    const std::vector<Ref<Device>> devices = devices_in(call, program, num_devices, device_list);
    require((num_headers == 0) == !header_programs && (num_headers == 0) == !header_names, CL_INVALID_VALUE,
            "num_input_headers is {}, which does not agree with the two lists", num_headers);
    check_callback(notify, user_data);
    std::vector<protocol::Header> headers;
    for (cl_uint i = 0; i < num_headers && program.origin() == Origin::Source; ++i) {
      const auto& header = call.unwrap<Program>(header_programs[i]);
      require(header.origin() == Origin::Source, CL_INVALID_OPERATION, "input_headers[{}] has no source", i);
      require(header_names[i], CL_INVALID_VALUE, "header_include_names[{}] is NULL", i);
      // API spec, "Separate Compilation and Linking of Programs": of two with one name, the first counts.
      if (std::ranges::find(headers, header_names[i], &protocol::Header::name) == headers.end())
        headers.push_back({header_names[i], header.input()});
    }
    build_then_notify(program, notify, user_data,
                      [&] { program.compile(devices, options ? options : "", std::move(headers)); });
  });
}

cl_program CL_API_CALL clLinkProgram(cl_context handle, cl_uint num_devices, const cl_device_id* device_list,
                                     const char* options, cl_uint num_inputs, const cl_program* input_programs,
                                     Notify notify, void* user_data, cl_int* errcode_ret) {
  Ref<Program> program;
  const cl_int code = api_call(__func__, [&](Call& call) {
    auto& context = call.unwrap<Context>(handle);
    const std::vector<Ref<Device>> devices = devices_in(call, context, num_devices, device_list);
    require(input_programs && num_inputs > 0, CL_INVALID_VALUE, "no input program is given");
    check_callback(notify, user_data);
    std::vector<Program*> inputs;
    for (cl_program input : std::span(input_programs, num_inputs)) inputs.push_back(&call.unwrap<Program>(input));
    require(compiler_available(), CL_LINKER_NOT_AVAILABLE, "heddle-compiler is not installed");
    program = make<Program>(context, Origin::Link, devices, "");
    program->retain();
    build_then_notify(*program, notify, user_data, [&] { program->link(options ? options : "", inputs); });
  });
  if (errcode_ret) *errcode_ret = code;
  // A failed link still gives a program, which holds the log.
  if (code == CL_SUCCESS || code == CL_LINK_PROGRAM_FAILURE) return wrap(program.get());
  if (program) program->release();
  return nullptr;
}

cl_int CL_API_CALL clGetProgramInfo(cl_program handle, cl_program_info name, size_t size, void* value,
                                    size_t* size_ret) {
  return api_call(__func__, [&](Call& call) { query(call.unwrap<Program>(handle), name, {size, value, size_ret}); });
}

cl_int CL_API_CALL clGetProgramBuildInfo(cl_program handle, cl_device_id device_handle, cl_program_build_info name,
                                         size_t size, void* value, size_t* size_ret) {
  return api_call(__func__, [&](Call& call) {
    const auto& program = call.unwrap<Program>(handle);
    const auto& device = call.unwrap<Device>(device_handle);
    require(program.context().contains(device), CL_INVALID_DEVICE, "the device is not one of the program's");
    query(program.build_for(device), name, {size, value, size_ret});
  });
}
