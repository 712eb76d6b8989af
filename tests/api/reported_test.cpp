// Each case is written around something that went wrong for a user of another OpenCL implementation.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstring>
#include <sstream>

#include "support/opencl_test.h"

namespace heddle::test {
namespace {

using Reported = OpenClTest;
using Sizes = std::vector<size_t>;
using Words = std::vector<cl_uint>;

void expect(const std::string& what, int64_t got, int64_t want) { EXPECT_EQ(got, want) << what; }

template <class T>
void expect(const std::string& what, const std::vector<T>& got, const std::vector<T>& want) {
  EXPECT_EQ(got, want) << what;
}

/// NaN must give NaN; zeros and infinities must match exactly, with their sign.
bool within_ulps(float got, long double want, int ulps) {
  if (std::isnan(want)) return std::isnan(got);
  if (want == 0 || std::isinf(want)) return got == want && std::signbit(got) == std::signbit(want);
  return std::fabs(got - want) <= std::ldexp(1.0L * ulps, std::ilogb(want) - 23);
}

/// The same well-mixed values on every run.
template <class T = cl_uint>
std::vector<T> noise(size_t count, cl_ulong seed = 1) {
  std::vector<T> values(count);
  for (T& value : values) value = T((seed = seed * 6364136223846793005U + 1442695040888963407U) >> 32);
  return values;
}

// Code around barriers that sit under run-time conditions in nested loops runs once per pass.
TEST_F(Reported, ConditionalBarriersInNestedLoops) {
  cl_kernel k = kernel(build(R"(
    kernel void k(global uint *data, global uint *visits, int rows, int columns, int first, int mask) {
      local uint ring[24];
      size_t me = get_local_id(0), id = get_global_id(0);
      uint v = data[id];
      for (int r = 0; r < rows; r++)
        for (int c = 0; c < columns; c++) {
          visits[id] += 1;
          if (c < first) {
            ring[me] = v;
            barrier(CLK_LOCAL_MEM_FENCE);
            v = v * 3 + ring[(me + 1) % 24];
            barrier(CLK_LOCAL_MEM_FENCE);
          }
          if (mask >> r & 1) {
            ring[me] = v;
            barrier(CLK_LOCAL_MEM_FENCE);
            v = v * 5 + ring[23 - me];
            barrier(CLK_LOCAL_MEM_FENCE);
          }
          visits[id] += 1000;
        }
      if (first) {
        ring[me] = v;
        barrier(CLK_LOCAL_MEM_FENCE);
        v = v * 7 + ring[0];
      }
      data[id] = v;
    })"));
  const size_t group = 24, n = 3 * group;
  const int settings[][4] = {{3, 4, 2, 5}, {2, 2, 0, 0}, {2, 3, 3, 3}, {0, 5, 1, 1}, {4, 1, 0, 6}};
  for (auto [rows, columns, first, mask] : settings) {
    Words want = noise(n);
    cl_mem data = buffer(want), visits = buffer(Words(n));
    run(k, {{n}, {group}}, data, visits, rows, columns, first, mask);
    auto exchange = [&](cl_uint factor, auto partner) {
      Words old = want;
      for (size_t i = 0; i < n; i++) want[i] = old[i] * factor + old[i - i % group + partner(i % group)];
    };
    for (int r = 0; r < rows; r++)
      for (int c = 0; c < columns; c++) {
        if (c < first) exchange(3, [&](size_t me) { return (me + 1) % group; });
        if (mask >> r & 1) exchange(5, [&](size_t me) { return group - 1 - me; });
      }
    if (first) exchange(7, [](size_t) { return 0; });
    expect("visits", read<cl_uint>(visits), Words(n, rows * columns * 1001));
    expect("data", read<cl_uint>(data), want);
  }
}

// The returns look divergent to a compiler, but every work-group takes them whole or not at all.
TEST_F(Reported, WholeGroupsReturnBeforeBarrier) {
  cl_kernel k = kernel(build(R"(
    kernel void k(global uint *data, global const uint *stop, local uint *tile, ulong limit) {
      size_t id = get_global_id(0), me = get_local_id(0), size = get_local_size(0);
      if (id >= limit) return;
      tile[me] = data[id];
      if (stop[id] == 1) return;
      barrier(CLK_LOCAL_MEM_FENCE);
      data[id] = tile[size - 1 - me] + (uint)id;
      if (stop[id] == 2) return;
      barrier(CLK_LOCAL_MEM_FENCE);
      data[id] += 3 * tile[(me + 1) % size];
    })"));
  for (size_t group : {2, 19, 64}) {
    const size_t n = 8 * group, limit = 6 * group;
    Words in = noise(n), stop(n), want = in;
    for (size_t i = 0; i < limit; i++) {
      size_t me = i % group, base = i - me;
      stop[i] = i / group % 3;
      if (stop[i] != 1) want[i] = in[base + group - 1 - me] + i;
      if (stop[i] == 0) want[i] += 3 * in[base + (me + 1) % group];
    }
    cl_mem data = buffer(in);
    run(k, {{n}, {group}}, data, buffer(stop), Local{group * 4}, cl_ulong(limit));
    expect("data, groups of " + std::to_string(group), read<cl_uint>(data), want);
  }
}

// 2 KiB per work-item stays live across a barrier, at the group size the kernel says it can take.
TEST_F(Reported, PrivateArrayAcrossBarrierInLargestGroup) {
  cl_kernel k = kernel(build(R"(
    kernel void k(global uint *data, global uint *mail) {
      size_t id = get_global_id(0);
      uint table[512], v = data[id];
      for (int i = 0; i < 512; i++) table[i] = v = v * 69069 + 1;
      mail[id] = v;
      barrier(CLK_GLOBAL_MEM_FENCE);
      uint at = mail[id - get_local_id(0) + (get_local_id(0) + 1) % get_local_size(0)];
      for (int i = 0; i < 8; i++) at += table[at >> 23];
      data[id] = at;
    })"));
  size_t group = 0, widest[16] = {};
  check(clGetKernelWorkGroupInfo(k, device, CL_KERNEL_WORK_GROUP_SIZE, sizeof group, &group, nullptr));
  check(clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof widest, widest, nullptr));
  group = std::min(group, widest[0]);
  const size_t n = 2 * group;
  Words in = noise(n), want(n);
  auto entry = [&](size_t id, cl_uint index) {
    cl_uint v = in[id];
    for (cl_uint i = 0; i <= index; i++) v = v * 69069 + 1;
    return v;
  };
  for (size_t id = 0; id < n; id++) {
    want[id] = entry(id - id % group + (id + 1) % group, 511);
    for (int i = 0; i < 8; i++) want[id] += entry(id, want[id] >> 23);
  }
  cl_mem data = buffer(in);
  run(k, {{n}, {group}}, data, buffer(Words(n)));
  expect("data", read<cl_uint>(data), want);
}

// Structs that a C calling convention would split, pack or spill. Each work-item owns its copy.
TEST_F(Reported, StructsByValue) {
  struct Pair {
    cl_int a, b;
  };
  struct Bytes {
    cl_uchar b[3];
  };
  struct Mixed {
    cl_float f;
    cl_long l;
  };
  struct Padded {
    cl_char c;
    cl_float4 v;
    cl_short s;
  };
  struct Table {
    cl_int t[9];
  };
  cl_kernel k = kernel(build(R"(
    typedef struct { int a, b; } Pair;
    typedef struct { uchar b[3]; } Bytes;
    typedef struct { float f; long l; } Mixed;
    typedef struct { char c; float4 v; short s; } Padded;
    typedef struct { int t[9]; } Table;
    kernel void k(char lead, Pair pair, Bytes bytes, Mixed mixed, short gap, Padded padded, int3 three,
                    Table table, global long *out) {
      int id = get_global_id(0);
      table.t[id % 9] += id;
      pair.b += id;
      long sum = 0;
      for (int i = 0; i < 9; i++) sum += table.t[i] * (i + 1);
      long fields[12] = {lead, pair.a, pair.b, bytes.b[id % 3], mixed.f, mixed.l,
                         gap, padded.c, padded.v.w, padded.s, three.z, sum};
      for (int i = 0; i < 12; i++) out[id * 12 + i] = fields[i];
    })"));
  cl_uint arguments = 0;
  check(clGetKernelInfo(k, CL_KERNEL_NUM_ARGS, sizeof arguments, &arguments, nullptr));
  expect("CL_KERNEL_NUM_ARGS", arguments, 9);

  const int n = 64;
  const cl_long big = -0x123456789abL;
  std::vector<cl_long> want;
  for (int id = 0; id < n; id++)
    want.insert(want.end(), {-3, 11, 12 + id, 200 + id % 3, 21, big, -300, -7, 34, 999, 43, 285 + id * (id % 9 + 1)});
  cl_mem out = buffer(std::vector<cl_long>(want.size()));
  run(k, {{n}, {16}}, cl_char(-3), Pair{11, 12}, Bytes{{200, 201, 202}}, Mixed{21, big}, cl_short(-300),
      Padded{-7, {{31, 32, 33, 34}}, 999}, cl_int3{{41, 42, 43}}, Table{{1, 2, 3, 4, 5, 6, 7, 8, 9}}, out);
  expect("fields", read<cl_long>(out), want);
  run(k, {{n}, {16}});  // The first launch must have left the stored arguments alone.
  expect("fields, second launch", read<cl_long>(out), want);
}

// vload3 and vstore3 touch three elements, and idle work-items none: the page after the data is closed.
TEST_F(Reported, Vec3AtEndOfHostMemory) {
  cl_kernel k = kernel(build(R"(
    kernel void k(global const uint *in, global uint *out, uint count) {
      size_t id = get_global_id(0);
      if (id >= count) return;
      uint3 v = vload3(id, in);
      if (id % 4 != 2) vstore3(v.zxy + (uint3)(1, 2, 3), id, out);
    })"));
  const size_t page = sysconf(_SC_PAGESIZE), bytes = 3 * page, words = bytes / 4, count = words / 3;
  auto fenced = [&](const Words& data) {
    char* host =
        static_cast<char*>(mmap(nullptr, bytes + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    EXPECT_EQ(mprotect(host + bytes, page, PROT_NONE), 0);
    memcpy(host, data.data(), bytes);
    return buffer_of(host, bytes, CL_MEM_USE_HOST_PTR);
  };
  Words in = noise(words), want = noise(words, 2);
  cl_mem out = fenced(want);
  run(k, {{(count / 60 + 1) * 60}, {60}}, fenced(in), out, cl_uint(count));
  for (size_t i = 0; i < words; i++)
    if (i / 3 % 4 != 2) want[i] = in[i - i % 3 + (i + 2) % 3] + i % 3 + 1;
  expect("out", read<cl_uint>(out), want);
}

// A huge argument must not spoil its neighbours, in the same vector or in the next work-item.
TEST_F(Reported, TrigWithMixedMagnitudes) {
  const char* text = R"(
    kernel void k(global const T *x, global T *s, global T *c, global T *t) {
      size_t id = get_global_id(0);
      s[id] = sin(x[id]);
      c[id] = cos(x[id]);
      t[id] = tan(x[id]);
    })";
  const float pool[] = {3e-30f, 7e9f, -2e-7f, 0.6f, -4e37f, 5e-12f, -0.0f, INFINITY, 355.0f, 9e-6f, 2e7f, NAN, -40.5f};
  const size_t n = 256;
  std::vector<float> x;
  for (cl_uint pick : noise(n)) x.push_back(pool[pick % std::size(pool)]);
  for (auto [width, options] : {std::pair{1, "-DT=float"}, {4, "-DT=float4"}, {16, "-DT=float16"}}) {
    cl_mem s = buffer(x), c = buffer(x), t = buffer(x);
    run(kernel(build(text, options)), {{n / width}}, buffer(x), s, c, t);
    auto compare = [&, width = width](const char* name, cl_mem result, long double (*reference)(long double),
                                      int ulps) {
      std::vector<float> got = read<float>(result);
      for (size_t i = 0; i < n; i++)
        ASSERT_TRUE(within_ulps(got[i], reference(x[i]), ulps))
            << name << "(" << x[i] << ") at width " << width << " is " << got[i];
    };
    compare("sin", s, sinl, 4);
    compare("cos", c, cosl, 4);
    compare("tan", t, tanl, 5);
  }
}

// Vectors of every size class through printf, from one work-item of many, in two launches.
// The specification leaves the stream open; users expect standard output.
TEST_F(Reported, PrintfVectorsAndFlags) {
  cl_kernel k = kernel(build(R"(
    kernel void k(int chosen) {
      int id = get_global_id(0);
      if (id != chosen) return;
      printf("%v2hhd %v3hhu %d\n", (char2)(-4, 9), (uchar3)(250, 0, 7), id);
      printf("%v2hd %#v4hx\n", (short2)(-600, 5), (ushort4)(1, 171, 4096, 65535));
      printf("%.2v2hlf %.1v3hlf %.3e\n", (float2)(1.25f, -8.5f), (float3)(0.5f, 2, 64), 1536.0f);
      printf("%v3ld %v2lx\n", (long3)(-5000000000L, 0, 6), (ulong2)(0xfedcba9876543210UL, 15));
      printf("%v8hld %s\n", (int8)(1, 2, 3, 4, 5, 6, 7, 8) * -2, "end");
      printf("%02v16hhx\n", (uchar16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 255));
      printf("[%-5d][%+05d][%6.2s][%c][%%]\n", 42, 42, "loom", 'w');
    })"));
  for (int chosen : {5, 30}) {
    std::istringstream printed(captured_output([&] {
      run(k, {{32}, {16}}, chosen);
      check(clFinish(queue));
    }));
    const std::vector<std::string> lines = {"-4,9 250,0,7 " + std::to_string(chosen),
                                            "-600,5 0x1,0xab,0x1000,0xffff",
                                            "1.25,-8.50 0.5,2.0,64.0 1.536e+03",
                                            "-5000000000,0,6 fedcba9876543210,f",
                                            "-2,-4,-6,-8,-10,-12,-14,-16 end",
                                            "00,01,02,03,04,05,06,07,08,09,0a,0b,0c,0d,0e,ff",
                                            "[42   ][+0042][    lo][w][%]"};
    std::string got;
    for (const std::string& want : lines) {
      std::getline(printed, got);
      EXPECT_EQ(got, want);
    }
    EXPECT_FALSE(std::getline(printed, got)) << got;
  }
}

// Boxes that interleave in one buffer without sharing a byte may be copied; boxes that share one may
// not. The verdicts are those of the specification's appendix "Checking for Memory Copy Overlap".
TEST_F(Reported, RectCopyWithinOneBuffer) {
  struct Copy {
    const char* name;
    size_t from[3], to[3], region[3], row_pitch, slice_pitch;
    cl_int status;
  };
  const Copy copies[] = {
      {"columns side by side", {1, 0, 0}, {9, 1, 0}, {5, 3, 4}, 16, 96, CL_SUCCESS},
      {"rows in the gap between slices", {0, 0, 1}, {0, 6, 0}, {8, 4, 5}, 0, 96, CL_SUCCESS},
      {"both pitches left to default", {0, 0, 0}, {0, 0, 9}, {7, 3, 2}, 0, 0, CL_SUCCESS},
      {"one shared column", {1, 0, 0}, {5, 1, 1}, {5, 3, 4}, 16, 96, CL_MEM_COPY_OVERLAP},
      {"origin past the row pitch", {0, 1, 0}, {30, 1, 1}, {4, 3, 5}, 0, 64, CL_SUCCESS},
  };
  for (const Copy& c : copies) {
    std::vector<cl_uchar> want = noise<cl_uchar>(640);
    cl_mem memory = buffer(want);
    expect(std::string("status for ") + c.name,
           clEnqueueCopyBufferRect(queue, memory, memory, c.from, c.to, c.region, c.row_pitch, c.slice_pitch,
                                   c.row_pitch, c.slice_pitch, 0, nullptr, nullptr),
           c.status);
    size_t row = c.row_pitch ? c.row_pitch : c.region[0], slice = c.slice_pitch ? c.slice_pitch : row * c.region[1];
    for (size_t z = 0; c.status == CL_SUCCESS && z < c.region[2]; z++)
      for (size_t y = 0; y < c.region[1]; y++) {
        auto at = [&](const size_t* origin) {
          return &want[(origin[2] + z) * slice + (origin[1] + y) * row + origin[0]];
        };
        std::copy_n(at(c.from), c.region[0], at(c.to));
      }
    expect(c.name, read<cl_uchar>(memory), want);
  }
}

// A format without alpha reads with alpha 1, inside the image and on its border; RGBA's border is all 0.
TEST_F(Reported, ImageBorderAndMissingChannels) {
  cl_program program = build(R"(
    constant sampler_t fixed = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
    int2 place(void) { return (int2)(get_global_id(0), get_global_id(1)) - 1; }
    size_t slot(void) { return get_global_id(1) * get_global_size(0) + get_global_id(0); }
    kernel void floats(read_only image2d_t image, global float4 *out, sampler_t given) {
      out[slot()] = read_imagef(image, given, place());
    }
    kernel void integers(read_only image2d_t image, global float4 *out) {
      out[slot()] = convert_float4(read_imageui(image, fixed, place()));
    })");
  const cl_sampler_properties properties[] = {CL_SAMPLER_NORMALIZED_COORDS, CL_FALSE, CL_SAMPLER_ADDRESSING_MODE,
                                              CL_ADDRESS_CLAMP, 0};
  cl_sampler sampler = keep(clCreateSamplerWithProperties(context, properties, nullptr), clReleaseSampler);
  const int width = 6, height = 3;
  for (int channels : {4, 1})
    for (bool is_float : {true, false}) {
      std::vector<cl_uchar> bytes = noise<cl_uchar>(width * height * channels);
      std::vector<float> floats(bytes.begin(), bytes.end()), want;
      for (int y = -1; y <= height; y++)
        for (int x = -1; x <= width; x++)
          for (int c = 0; c < 4; c++) {
            bool inside = x >= 0 && x < width && y >= 0 && y < height;
            want.push_back(c >= channels ? c == 3 : inside ? floats[(y * width + x) * channels + c] : 0);
          }
      cl_image_format format = {cl_uint(channels == 4 ? CL_RGBA : CL_R),
                                cl_uint(is_float ? CL_FLOAT : CL_UNSIGNED_INT8)};
      cl_image_desc shape = {};
      shape.image_type = CL_MEM_OBJECT_IMAGE2D;
      shape.image_width = width;
      shape.image_height = height;
      void* pixels = is_float ? static_cast<void*>(floats.data()) : bytes.data();
      cl_mem image = OpenClTest::image(format, shape, pixels, CL_MEM_READ_ONLY);
      cl_mem out = buffer(std::vector<float>(want.size(), -1));
      if (is_float)
        run(kernel(program, "floats"), {{width + 2, height + 2}}, image, out, sampler);
      else
        run(kernel(program, "integers"), {{width + 2, height + 2}}, image, out);
      expect(std::string(channels == 4 ? "RGBA" : "R") + (is_float ? " float" : " uint8"), read<float>(out), want);
    }
}

// A link that fails says so at link time and still returns a program, which holds the log.
TEST_F(Reported, LinkLibraryThenMissingSymbol) {
  cl_program header = program_from("#define SCALE 37u\nuint weave(uint v);\n");
  auto compile = [&](const char* text) {
    const char* name = "loom/weave.h";
    cl_program program = program_from(text);
    check(clCompileProgram(program, 1, &device, "", 1, &header, &name, nullptr, nullptr));
    return program;
  };
  cl_program callee = compile(R"(
    #include "loom/weave.h"
    static uint twist(uint v) { return v ^ 0x55u; }
    uint weave(uint v) { return twist(v) * SCALE + (uint)get_local_id(0); })");
  cl_program caller = compile(R"(
    #include "loom/weave.h"
    static uint twist(uint v) { return v + SCALE; }
    kernel void k(global uint *data) { data[get_global_id(0)] = weave(twist(data[get_global_id(0)])); })");

  cl_program parts[] = {
      caller, keep(clLinkProgram(context, 1, &device, "-create-library", 1, &callee, nullptr, nullptr, nullptr),
                   clReleaseProgram)};
  Words want = noise(40);
  cl_mem data = buffer(want);
  run(kernel(keep(clLinkProgram(context, 1, &device, "", 2, parts, nullptr, nullptr, nullptr), clReleaseProgram)),
      {{40}, {8}}, data);
  for (size_t i = 0; i < want.size(); i++) want[i] = ((want[i] + 37) ^ 0x55) * 37 + i % 8;
  expect("data", read<cl_uint>(data), want);

  cl_int status = CL_SUCCESS;
  cl_program broken = clLinkProgram(context, 1, &device, "", 1, &caller, nullptr, nullptr, &status);
  expect("status of a link without the library", status, CL_LINK_PROGRAM_FAILURE);
  ASSERT_TRUE(keep(broken, clReleaseProgram)) << "the failed link returned no program to read the log from";
  cl_build_status state = CL_BUILD_NONE;
  check(clGetProgramBuildInfo(broken, device, CL_PROGRAM_BUILD_STATUS, sizeof state, &state, nullptr));
  expect("CL_PROGRAM_BUILD_STATUS", state, CL_BUILD_ERROR);
}

// No global size is a multiple of its local size, so groups come in eight shapes; each counts itself.
TEST_F(Reported, NonUniformGroupsWithBarrier) {
  cl_kernel k = kernel(build(R"(
    kernel void k(global uint *out) {
      local uint present;
      if (get_local_linear_id() == 0) present = 0;
      barrier(CLK_LOCAL_MEM_FENCE);
      atomic_inc(&present);
      barrier(CLK_LOCAL_MEM_FENCE);
      out += 14 * get_global_linear_id();
      for (uint d = 0; d < 3; d++) {
        *out++ = get_local_size(d);
        *out++ = get_enqueued_local_size(d);
        *out++ = get_group_id(d);
        *out++ = get_num_groups(d);
      }
      *out++ = present;
      *out++ = get_local_linear_id();
    })",
                             "-cl-std=CL3.0"));
  const Sizes global = {23, 7, 5}, local = {10, 3, 2};
  Words want;
  for (size_t i = 0; i < global[0] * global[1] * global[2]; i++) {
    size_t rest = i, present = 1, linear = 0;
    for (int d = 0; d < 3; rest /= global[d++]) {
      size_t id = rest % global[d], group = id / local[d], size = std::min(local[d], global[d] - group * local[d]);
      for (size_t v : {size, local[d], group, global[d] / local[d] + 1}) want.push_back(v);
      linear += id % local[d] * present;
      present *= size;
    }
    for (size_t v : {present, linear}) want.push_back(v);
  }
  cl_mem out = buffer(Words(want.size()));
  run(k, {global, local}, out);
  expect("out", read<cl_uint>(out), want);
}

// Each step waits for a user event that the previous step's callback completes, while the host
// thread sits in clFinish.
TEST_F(Reported, CallbacksReleaseLaterCommands) {
  cl_kernel k = kernel(build("kernel void k(global uint *v, uint add) { *v = *v * 31 + add; }"));
  struct Step {
    cl_event gate;
    cl_uint copied, seen;
    std::atomic<int> calls;
  };
  static Step steps[20];
  auto on_read = [](cl_event, cl_int, void* data) {
    Step& step = *static_cast<Step*>(data);
    step.seen = step.copied;
    step.calls++;
    clSetUserEventStatus(step.gate, CL_COMPLETE);
  };

  cl_mem value = buffer(Words{1});
  cl_event start = keep(clCreateUserEvent(context, nullptr), clReleaseEvent), read = nullptr;
  check(clEnqueueBarrierWithWaitList(queue, 1, &start, nullptr));
  for (cl_uint i = 0; i < std::size(steps); i++) {
    steps[i].gate = keep(clCreateUserEvent(context, nullptr), clReleaseEvent);
    set_arguments(k, value, i);
    check(enqueue(k, {{1}}));
    check(clEnqueueReadBuffer(queue, value, CL_FALSE, 0, 4, &steps[i].copied, 0, nullptr, &read));
    check(clSetEventCallback(read, CL_COMPLETE, on_read, &steps[i]));
    check(clReleaseEvent(read));
    check(clEnqueueBarrierWithWaitList(queue, 1, &steps[i].gate, nullptr));
  }
  check(clFlush(queue));
  usleep(50000);
  expect("callbacks before the start", steps[0].calls, 0);
  check(clSetUserEventStatus(start, CL_COMPLETE));
  check(clFinish(queue));

  cl_uint want = 1;
  for (cl_uint i = 0; i < std::size(steps); i++) {
    expect("callbacks of step " + std::to_string(i), steps[i].calls, 1);
    expect("value seen by step " + std::to_string(i), steps[i].seen, want = want * 31 + i);
  }
}

}  // namespace
}  // namespace heddle::test
