// Ordinary bugs in kernels. The result may be an error or garbage, but the host must live on.
#include <algorithm>
#include <climits>
#include <cstdio>
#include <sstream>

#include "harness.h"

namespace {

// Runs kernel "k(global uint* out, uint n)". The result is the first error of the build, the launch or the command.
cl_int attempt(const std::string& source, cl_uint n, Words& out, size_t local = 0, const char* options = "") {
  Device device;
  Program program = device.program(source);
  step("the build");
  if (cl_int status = device.try_build(program, options)) {
    REQUIRE(!device.build_log(program).empty(), "the build returned %d with an empty log", status);
    return status;
  }
  step("the launch");
  Kernel kernel = kernel_of(program);
  Buffer buffer = device.buffer(out);
  set_args(kernel, buffer, n);
  cl_int status = device.try_run(kernel, out.size(), local);
  if (status == CL_SUCCESS) out = device.read(buffer);
  return status;
}

void expect_alive(cl_int status) {
  if (status != CL_SUCCESS) note(format("error %d", status));
  step("a new context");
  expect_working();
}

// The kernel must be refused, or else store the right value in every element.
Case right_or_refused(const std::string& name, const std::string& source, cl_uint n, cl_uint value) {
  return {name, [=] {
            Words out(64);
            cl_int status = attempt(source, n, out, 16);
            if (status == CL_SUCCESS) expect_equal(out, Words(64, value));
            expect_alive(status);
          }};
}

std::string kernel_with(const std::string& body) {
  return "kernel void k(global uint* out, uint n) {\n    uint i = get_global_id(0);\n    " + body + "\n}\n";
}

}  // namespace

// OpenCL C, "Arithmetic Operators": the value is unspecified, and there is no exception.
// Each pair of work-items has one bad division and one good one, which must still be right.
SCENARIO(integer_division, spec) {
  auto divide = [](const char* type, const char* lane, const char* least, const char* options) -> Case {
    std::string source =
        format("#define T %s\n#define FIRST(x) (x)%s\n#define LEAST (%s)\n", type, lane, least) + kernel_with(R"(
            T good = (T)(out[i]), zero = (T)(i % 2 * n), minus_one = zero - (T)(i % 2 == 0);
            T big = i % 2 ? good : (T)LEAST;
            out[i] = FIRST(good / zero + good % zero + big / minus_one + big % minus_one);)");
    return {format("%s%s", type, options), [=] {
              Words out(256, 100);
              CL(attempt(source, 7, out, 0, options));
              for (size_t i = 1; i < out.size(); i += 2) expect_equal({out[i]}, {2 * (100 / 7 + 100 % 7)});
            }};
  };
  run_cases(
      {divide("int", "", "INT_MIN", ""), divide("int", "", "INT_MIN", " -cl-opt-disable"), divide("uint", "", "0", ""),
       divide("long", "", "LONG_MIN", ""), divide("int4", ".w", "INT_MIN", ""), divide("long3", ".z", "LONG_MIN", "")},
      15);
}

// A fault is repeated, since a handler may work only once, or only on the calling thread.
SCENARIO(wild_pointers, beyond) {
  auto faulting = [](const char* name, const char* body) -> Case {
    return {name, [=] {
              for (size_t items : {1, 4096, 1, 4096}) {
                Device device;
                Kernel kernel = device.compile(
                    format("kernel void k(global uint* out, global uint* null, ulong far) { %s }", body));
                Buffer out = device.buffer(Words(4096));
                set_args(kernel, out, Buffer(), cl_ulong(1) << 53);
                step(format("a launch of %zu", items));
                Event event = launch(device.queue, kernel, items);
                cl_int waited = clWaitForEvents(1, event.address());
                REQUIRE(waited == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST && status_of(event) < 0,
                        "the wait returned %d and the command has status %d", waited, status_of(event));
                expect_alive(CL_SUCCESS);
              }
            }};
  };
  run_cases(
      {faulting("NULL write", "null[get_global_id(0)] = 1;"),
       faulting("NULL read", "out[get_global_id(0)] = null[get_global_id(0)];"),
       faulting("constant NULL", "global uint* p = 0; p[get_global_id(0)] = 1;"),
       faulting("far write", "out[far + get_global_id(0)] = 1;"),
       faulting("after a barrier", "barrier(CLK_GLOBAL_MEM_FENCE); if (get_global_id(0) == 0) atomic_inc(null);")},
      20);
}

// The indices are known only at run time, so the array cannot be optimised away. Few of its pages are touched.
SCENARIO(huge_private_array, beyond) {
  const std::string source = kernel_with(R"(
        volatile uint a[LENGTH];
        ulong stride = LENGTH / n;
        for (uint j = 0; j < n; ++j) a[j * stride + i] = j;
        if (WAIT) barrier(CLK_LOCAL_MEM_FENCE);
        for (uint j = 0; j < n; ++j) out[i] += a[j * stride + i];)");
  auto array = [&](const char* name, int log2_length, bool wait) {
    std::string defines = format("#define LENGTH (1UL << %d)\n#define WAIT %d\n", log2_length, wait);
    return right_or_refused(name, defines + source, 8, 28);
  };
  run_cases({array("1 MiB", 18, false), array("64 MiB", 24, false), array("4 MiB across a barrier", 20, true),
             array("16 GiB", 32, false)},
            20);
}

// OpenCL C has no recursion. A driver that runs it anyway must get it right or report the overflow.
SCENARIO(recursion, beyond) {
  const std::string call = kernel_with("out[i] = f(n + out[i]);");
  const std::string mutual =
      "uint f(uint n);\nuint g(uint n) { uint x = f(n); return (x ^ (x >> 7)) * 40503u + 1; }\n"
      "uint f(uint n) { return n ? g(n - 1) : 1; }\n";
  run_cases({right_or_refused("direct", "uint f(uint n) { return n < 2 ? n : f(n - 1) + f(n - 2); }\n" + call, 10, 55),
             right_or_refused("mutual", mutual + call, 10, churned(1, 10)),
             right_or_refused("deeper than any stack", mutual + call, 50000000, churned(1, 50000000)),
             right_or_refused("a kernel calls itself", kernel_with("if (n) k(out, n - 1), out[i] += 2;"), 3, 6)},
            20);
}

SCENARIO(divergent_barrier, beyond) {
  auto diverging = [](const char* name, const char* body) -> Case {
    std::string source = "#define SYNC barrier(CLK_GLOBAL_MEM_FENCE)\n" + kernel_with(body);
    return {name, [=] {
              Words out(256);
              expect_alive(attempt(source, 100, out, 64));
            }};
  };
  run_cases(
      {diverging("an early return", "if (i >= n) return; out[i] = 1; SYNC; out[i] += out[i ^ 1];"),
       diverging("in one branch", "if (i % 2) { out[i] = 1; SYNC; } out[i] += n;"),
       diverging("one in each branch", "if (i % 3) { out[i] = 1; SYNC; out[i] += n; } else { SYNC; out[i] = 2; }"),
       diverging("uneven loop counts", "for (uint j = i; j < n; j += 7) { out[i] += j; SYNC; }"),
       diverging("a reduction", "for (uint s = 32; s > i % 64; s /= 2) { out[i] += out[i + s]; SYNC; }")},
      15);
}

// About 35 MB, far more than a printf buffer holds. Lines may be dropped but not mixed, and the next launch prints.
SCENARIO(printf_flood, beyond) {
  constexpr cl_uint items = 1 << 20;
  Device device;
  Kernel kernel = device.compile(kernel_with(R"(printf("item %u of the flood is %u\n", i, i ^ n); out[i] = n;)"));
  Buffer out = device.buffer(Words(items));
  set_args(kernel, out, cl_uint(5));
  step("the flood");
  std::istringstream output(captured_output([&] { device.run(kernel, items); }));
  expect_equal(device.read(out), Words(items, 5));

  size_t whole = 0, other = 0;
  for (std::string line; getline(output, line);) {
    cl_uint i = 0;
    sscanf(line.c_str(), "item %u", &i);
    ++(line == format("item %u of the flood is %u", i, i ^ 5) ? whole : other);
  }
  REQUIRE(whole > 0 && other <= 2, "%zu whole lines and %zu others", whole, other);  // A cut line and a warning.
  std::string next = captured_output([&] { device.run(kernel, 1); });
  REQUIRE(next == "item 0 of the flood is 5\n", "the next launch printed '%.60s'", next.c_str());
  note(format("%zu of %u lines", whole, items));
}
