// What programs hand to the API: source text, build options, binaries, sizes and handles, good and bad.
#include <algorithm>
#include <cstdint>

#include "harness.h"

namespace {

using namespace std::string_literals;

std::string repeated(const std::string& text, size_t times) {
  std::string all;
  while (times--) all += text;
  return all;
}

Case builds(const std::string& name, const std::string& source, const std::string& options = "") {
  return {name, [=] {
            Device device;
            device.expect_ramp(device.compile(source, options), 7);
          }};
}

Case with_options(const std::string& options, const std::string& offset = "X") {
  return builds(options, ramp_source(offset), options);
}

// The build must fail with a log, or else give the right kernel. Either way the next build works.
Case builds_or_explains(const std::string& name, const std::string& source, const std::string& options = "") {
  return {name, [=] {
            Device device;
            Program program = device.program(source);
            if (cl_int status = device.try_build(program, options)) {
              REQUIRE(!device.build_log(program).empty(), "error %d with an empty log", status);
              note("refused");
            } else {
              device.expect_ramp(kernel_of(program), 7);
            }
            step("the next build");
            expect_working(8);
          }};
}

using Loader = cl_program (*)(const Device&, const std::string& bytes, cl_int* status);

cl_program from_binary(const Device& device, const std::string& bytes, cl_int* status) {
  const auto* data = reinterpret_cast<const unsigned char*>(bytes.data());
  size_t size = bytes.size();
  return clCreateProgramWithBinary(device.context, 1, &device.id, &size, &data, nullptr, status);
}

cl_program from_il(const Device& device, const std::string& bytes, cl_int* status) {
  return clCreateProgramWithIL(device.context, bytes.data(), bytes.size(), status);
}

// Returns nothing if the bytes are refused, which must happen with a fitting code.
Program load(const Device& device, Loader loader, const std::string& bytes) {
  cl_int status;
  Program program = loader(device, bytes, &status);
  if (status == CL_SUCCESS) status = device.try_build(program);
  if (status == CL_SUCCESS) return program;
  REQUIRE(status == CL_INVALID_BINARY || status == CL_INVALID_VALUE || status == CL_BUILD_PROGRAM_FAILURE,
          "refused with the unfitting code %d", status);
  return {};
}

std::string saved_binary() {
  in_child("saving a binary", [] {
    Device device;
    Program program = device.build(device.program(ramp_source("7")));
    size_t size;
    CL(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr));
    std::string bytes(size, '\0');
    char* data = bytes.data();
    CL(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof data, &data, nullptr));
    write_file("binary", bytes);
  });
  return read_file("binary");
}

// Loads the intact bytes, then 64 shortened copies and 64 with one bit flipped.
// A copy that is accepted must run correctly, unless a flip may have made it a valid but different program.
void damage(Loader loader, const std::string& intact, bool flips_may_be_valid) {
  auto series = [&](const char* name, bool run, std::function<std::string(size_t at, int bit)> spoil) -> Case {
    return {name, [=] {
              Device device;
              int refused = 0;
              for (size_t i = 0; i < 64; ++i) {
                size_t at = i < 8 ? 3 * i + 1 : intact.size() * (i - 7) / 57;  // The header, then all over.
                step(format("byte %zu of %zu", at, intact.size()));
                Program program = load(device, loader, spoil(at, i % 8));
                if (program && run) device.expect_ramp(kernel_of(program), 7);
                refused += !program;
              }
              note(format("%d of 64 refused", refused));
            }};
  };
  auto flipped = [=](size_t at, int bit) { return std::string(intact).replace(at, 1, 1, intact[at] ^ 1 << bit); };
  in_child("the intact bytes", [&] {
    Device device;
    Program program = load(device, loader, intact);
    REQUIRE(program, "they were refused");
    device.expect_ramp(kernel_of(program), 7);
  });
  run_cases({series("truncated", true, [=](size_t at, int) { return intact.substr(0, at); }),
             series("one bit flipped", !flips_may_be_valid, flipped)},
            40);
}

// One valid object of each kind, for calls that get a single argument wrong.
struct Objects {
  Device device;
  cl_context context = device.context;
  cl_command_queue queue = device.queue;
  Program program = device.build(device.program(
      ramp_source("7") +
      "kernel void scratch(global uint* out, local uint* a, local uint* b) {"
      "    a[get_local_id(0)] = b[get_local_id(0)] = 1; barrier(CLK_LOCAL_MEM_FENCE); *out = *a + *b; }"));
  Kernel kernel = kernel_of(program);
  Buffer buffer = device.buffer(Words(1024));
  char host[4096] = {};
  size_t zero[3] = {0, 0, 0}, one[3] = {1, 1, 1};
  cl_int status = CL_SUCCESS;

  cl_int created(const void* object) const { return object ? CL_SUCCESS : status; }

  cl_int image(cl_mem_object_type type, size_t width, size_t height, size_t depth) {
    REQUIRE(device.info<cl_bool>(CL_DEVICE_IMAGE_SUPPORT), "cannot test: the device has no images");
    cl_image_format pixel{CL_RGBA, CL_FLOAT};
    cl_image_desc shape{type, width, height, depth, depth, 0, 0, 0, 0, {}};
    return created(clCreateImage(context, 0, &pixel, &shape, nullptr, &status));
  }

  cl_int with_local(size_t first, size_t second) {
    Kernel scratch = kernel_of(program, "scratch");
    set_args(scratch, buffer);
    cl_int result = clSetKernelArg(scratch, 1, first, nullptr);
    if (result == CL_SUCCESS) result = clSetKernelArg(scratch, 2, second, nullptr);
    return result ? result : device.try_run(scratch, 1);
  }

  cl_int sub_buffer(cl_buffer_region region) {
    return created(clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &status));
  }

  cl_int read_rect(std::vector<size_t> origin, std::vector<size_t> region, size_t row_pitch) {
    return clEnqueueReadBufferRect(queue, buffer, CL_TRUE, origin.data(), zero, region.data(), row_pitch, 0, 0, 0, host,
                                   0, nullptr, nullptr);
  }
};

Case refusal(const char* name, std::vector<cl_int> codes, std::function<cl_int(Objects&)> call) {
  return {name, [=] {
            Objects objects;
            cl_int status = call(objects);
            REQUIRE(std::count(codes.begin(), codes.end(), status), "returned %d, expected %d", status, codes[0]);
            step("the next launch");
            objects.device.expect_ramp(objects.kernel, 7);
          }};
}

// The call, which names the objects as "o", must return one of the codes that follow it.
#define REFUSED(name, call, ...) refusal(name, {__VA_ARGS__}, [=]([[maybe_unused]] Objects& o) { return call; })

// The same calls with NULL for a handle, or with a live object of another kind.
std::vector<Case> bad_handles(bool null) {
  auto bad = [=](void* other) { return null ? nullptr : other; };
  auto wait_list = [](Objects& o, cl_event event) { return clEnqueueMarkerWithWaitList(o.queue, 1, &event, nullptr); };
  return {
      REFUSED("context", o.created(clCreateBuffer(cl_context(bad(o.queue)), 0, 4, nullptr, &o.status)),
              CL_INVALID_CONTEXT),
      REFUSED(
          "device",
          o.created(clCreateCommandQueueWithProperties(o.context, cl_device_id(bad(o.context)), nullptr, &o.status)),
          CL_INVALID_DEVICE),
      REFUSED("queue", clFinish(cl_command_queue(bad(o.context))), CL_INVALID_COMMAND_QUEUE),
      REFUSED("buffer", clEnqueueReadBuffer(o.queue, cl_mem(bad(o.kernel)), CL_TRUE, 0, 4, o.host, 0, nullptr, nullptr),
              CL_INVALID_MEM_OBJECT),
      REFUSED("releasing a buffer", clReleaseMemObject(cl_mem(bad(o.program))), CL_INVALID_MEM_OBJECT),
      REFUSED("program", o.created(clCreateKernel(cl_program(bad(o.kernel)), "k", &o.status)), CL_INVALID_PROGRAM),
      REFUSED(
          "kernel",
          clEnqueueNDRangeKernel(o.queue, cl_kernel(bad(o.program)), 1, nullptr, o.one, nullptr, 0, nullptr, nullptr),
          CL_INVALID_KERNEL),
      REFUSED("event", wait_list(o, cl_event(bad(o.buffer))), CL_INVALID_EVENT_WAIT_LIST),
  };
}

}  // namespace

// API, "Creating Program Objects": a length of zero, or no lengths at all, means "up to the NUL".
SCENARIO(source_strings, spec) {
  auto pieces = [](const char* name, std::vector<const char*> strings, std::vector<size_t> lengths) -> Case {
    return {name, [=]() mutable {
              Device device;
              cl_int status;
              Program program = clCreateProgramWithSource(device.context, strings.size(), strings.data(),
                                                          lengths.empty() ? nullptr : lengths.data(), &status);
              check(status, "clCreateProgramWithSource");
              device.expect_ramp(kernel_of(device.build(std::move(program))), 7);
            }};
  };
  const char* rest = "nel void k(global uint* out) { uint i = get_global_id(0); out[i] = 3 * i + 7; }\n";
  run_cases({pieces("no lengths", {"ker", "", rest}, {}), pieces("zero lengths", {"ker", rest}, {0, 0}),
             pieces("text beyond the length", {"ker#error", rest, "\n#error"}, {3, 0, 1})});
}

// Each form is tried as the program's own text and as an included file.
SCENARIO(source_as_saved, beyond) {
  auto lines = [](const std::string& end) {
    return "// a comment" + end + "#define X 3 + \\" + end + " 4" + end +
           "kernel void k(global uint* out) { out[get_global_id(0)] = 3 * get_global_id(0) + X; }" + end;
  };
  auto commented = [&](const std::string& text) { return "/* " + text + " */ // " + text + "\n" + lines("\n"); };
  const std::pair<std::string, std::string> forms[] = {
      {"UTF-8 BOM", "\xef\xbb\xbf" + lines("\r\n")},
      {"CRLF", lines("\r\n")},
      {"CR", lines("\r")},
      {"no final newline", lines("\n") + "// the end"},
      {"UTF-8", commented("gr\xc3\xbcn \xe4\xb8\xad\xe6\x96\x87 \xf0\x9f\x99\x82")},
      {"Latin-1", commented("gr\xfcn \xa9 caf\xe9")},
      {"GBK", commented("\xd6\xd0\xce\xc4\xd7\xa2\xca\xcd")},
      {"trailing NUL", lines("\n") + "\0"s}};
  std::vector<Case> cases;
  for (const auto& [name, text] : forms) {
    std::string header = format("form%zu.h", cases.size());
    write_file(header, text);
    cases.push_back(builds(name, text));
    cases.push_back(builds(name + " included", "#include \"" + header + "\"\n", "-I ."));
  }
  run_cases(cases, 15);
}

// API, "Compiler Options": the directory after -I may be in double quotes.
SCENARIO(options_standard, spec) {
  write_file(make_directory("my kernels") + "/x.h", "#define X 7\n");
  run_cases(
      {with_options("-D X=7"), with_options("-D X", "X + 6"), with_options("-w -D X=3 -cl-mad-enable -D Y=4", "X + Y"),
       builds("a quoted path", "#include \"x.h\"\n" + ramp_source("X"), "-I \"" + make_directory("my kernels") + "\""),
       REFUSED("an unknown option", o.device.try_build(o.device.program(ramp_source("7")), "-cl-no-such-option"),
               CL_INVALID_BUILD_OPTIONS)});
}

SCENARIO(options_as_typed, beyond) {
  write_file(make_directory("my kernels") + "/x.h", "#define X 7\n");
  const std::string including = "#include \"x.h\"\n" + ramp_source("X");
  auto explained = [](const char* options, const char* culprit) -> Case {
    return {options, [=] {
              Device device;
              Program program = device.program(ramp_source("7"));
              cl_int status = device.try_build(program, options);
              REQUIRE(status == CL_INVALID_BUILD_OPTIONS, "returned %d", status);
              REQUIRE(device.build_log(program).find(culprit) != std::string::npos, "the log does not name it");
            }};
  };
  run_cases({with_options("-DX=7"), with_options("-D X=", "7 X"), with_options("-D X= -D Y=7", "X Y"),
             with_options("-D X=\"3 + 4\""), with_options("-D \"X=3 + 4\""), with_options("-DF(a,b)=a+b", "F(3, 4)"),
             builds("tabs and newlines", ramp_source("X + Y"), "  -D\tX=3\r\n\t-D  Y=4\n"),
             builds("-I\"my kernels\"", including, "-I\"my kernels\""),
             builds("-I of a missing directory", including, "-I missing -I \"my kernels/\""),
             builds_or_explains("-D X = 7", ramp_source("X"), "-D X = 7"),
             builds_or_explains("an unclosed quote", including, "-I \"my kernels"),
             explained("-cl-no-such-option", "no-such-option"), explained("-w -I", "-I")},
            15);
}

SCENARIO(damaged_binary, beyond) { damage(from_binary, saved_binary(), false); }

SCENARIO(damaged_spirv, beyond) {
  std::string module = read_file(built_file("triple.spv"));
  REQUIRE(!module.empty(), "cannot test: spirv-as did not make the module");
  damage(from_il, module, true);
}

SCENARIO(deep_nesting, beyond) {
  constexpr size_t depth = 100000;
  write_file("self.h", "#include \"self.h\"\n");
  run_cases({builds_or_explains("parentheses", ramp_source(repeated("(", depth) + "7" + repeated(")", depth))),
             builds_or_explains("unary operators", ramp_source(repeated("~", depth) + "7")),
             builds_or_explains("a long sum", ramp_source("7" + repeated(" + i - i", depth))),
             builds_or_explains("else if",
                                "void f(uint n) { " + repeated("if (n) {} else ", depth) + "{} }\n" + ramp_source("7")),
             builds_or_explains("a header that includes itself", "#include \"self.h\"\n" + ramp_source("7"), "-I .")},
            15);
}

// Forty doublings. Expanding to nothing they need endless time; passed as arguments, endless memory.
SCENARIO(exponential_macro, beyond) {
  std::string macros = "#define TWICE(x) x x\n#define M0\n";
  for (int i = 1; i <= 40; ++i) macros += format("#define M%d M%d M%d\n", i, i - 1, i - 1);
  std::string nested = repeated(" TWICE(", 40) + "+ 0" + repeated(")", 40);
  run_cases({builds_or_explains("no tokens", macros + ramp_source("7 M40")),
             builds_or_explains("many tokens", macros + ramp_source("7" + nested))});
}

SCENARIO(absurd_sizes, spec) {
  constexpr size_t big = size_t(1) << 32;
  auto buffer = [](Objects& o, size_t size) {
    return o.created(clCreateBuffer(o.context, 0, size, nullptr, &o.status));
  };
  run_cases({REFUSED("the largest buffer", buffer(o, SIZE_MAX), CL_INVALID_BUFFER_SIZE),
             REFUSED("one byte too many", buffer(o, o.device.info<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE) + 1),
                     CL_INVALID_BUFFER_SIZE),
             REFUSED("a 2D image", o.image(CL_MEM_OBJECT_IMAGE2D, big, big, 0), CL_INVALID_IMAGE_SIZE,
                     CL_INVALID_IMAGE_DESCRIPTOR),
             REFUSED("a 3D image", o.image(CL_MEM_OBJECT_IMAGE3D, 2, 2, SIZE_MAX), CL_INVALID_IMAGE_SIZE,
                     CL_INVALID_IMAGE_DESCRIPTOR),
             REFUSED("local memory", o.with_local(big << 8, 4), CL_OUT_OF_RESOURCES, CL_MEM_OBJECT_ALLOCATION_FAILURE,
                     CL_INVALID_ARG_SIZE)},
            15);
}

// Out of bounds, but in bounds to a check that adds or multiplies in 32 or 64 bits.
SCENARIO(wrapping_sizes, spec) {
  constexpr size_t half = size_t(1) << 63;
  run_cases(
      {REFUSED("read", clEnqueueReadBuffer(o.queue, o.buffer, CL_TRUE, -size_t(8), 16, o.host, 0, nullptr, nullptr),
               CL_INVALID_VALUE),
       REFUSED("fill", clEnqueueFillBuffer(o.queue, o.buffer, o.host, 4, -size_t(8), 16, 0, nullptr, nullptr),
               CL_INVALID_VALUE),
       REFUSED("sub-buffer", o.sub_buffer({-size_t(4096), 4100}), CL_INVALID_VALUE),
       REFUSED("rectangle row 2^32", o.read_rect({0, size_t(1) << 32, 0}, {4, 1, 1}, 16), CL_INVALID_VALUE),
       REFUSED("rectangle row 2^63", o.read_rect({0, half, 0}, {4, 1, 1}, 16), CL_INVALID_VALUE),
       REFUSED("rectangle pitch", o.read_rect({0, 0, 0}, {4, 3, 1}, half), CL_INVALID_VALUE),
       REFUSED("local memory", o.with_local(half, half), CL_OUT_OF_RESOURCES, CL_MEM_OBJECT_ALLOCATION_FAILURE,
               CL_INVALID_ARG_SIZE)},
      15);
}

SCENARIO(null_arguments, spec) {
  std::vector<Case> cases = bad_handles(true);
  cases.insert(
      cases.end(),
      {REFUSED("host pointer", clEnqueueReadBuffer(o.queue, o.buffer, CL_TRUE, 0, 4, nullptr, 0, nullptr, nullptr),
               CL_INVALID_VALUE),
       REFUSED("source", o.created(clCreateProgramWithSource(o.context, 1, nullptr, nullptr, &o.status)),
               CL_INVALID_VALUE),
       REFUSED("kernel name", o.created(clCreateKernel(o.program, nullptr, &o.status)), CL_INVALID_VALUE),
       REFUSED("wait list", clEnqueueMarkerWithWaitList(o.queue, 1, nullptr, nullptr), CL_INVALID_EVENT_WAIT_LIST),
       REFUSED("image format", o.created(clCreateImage(o.context, 0, nullptr, nullptr, nullptr, &o.status)),
               CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, CL_INVALID_IMAGE_DESCRIPTOR)});
  run_cases(cases, 15);
}

SCENARIO(wrong_handles, beyond) {
  std::vector<Case> cases = bad_handles(false);
  cases.push_back(
      REFUSED("kernel argument", clSetKernelArg(o.kernel, 0, sizeof(cl_mem), &o.queue), CL_INVALID_MEM_OBJECT));
  run_cases(cases, 15);
}
