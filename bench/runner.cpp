// Times one kernel, or the launch path, on the first device that the ICD loader offers.
// `yardstick` builds and drives this program; each result is a line "NAME MILLISECONDS".
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <functional>
#include <sstream>
#include <string>
#include <vector>

namespace {

using Words = std::vector<std::string>;

[[noreturn]] void fail(const std::string& why) {
  std::fprintf(stderr, "%s\n", why.c_str());
  std::_Exit(1);
}

void check(cl_int status, const char* call) {
  if (status != CL_SUCCESS) fail(std::string(call) + " returned " + std::to_string(status));
}

Words split(const std::string& text, char separator) {
  Words words;
  std::istringstream stream(text);
  for (std::string word; std::getline(stream, word, separator);) words.push_back(word);
  return words;
}

double milliseconds(const std::function<void()>& work) {
  auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

// The median of at least three runs, and of as many more as fit in the budget.
double median(const std::function<void()>& work, double budget_ms) {
  std::vector<double> times;
  for (double spent = 0; times.size() < 3 || spent < budget_ms; spent += times.back())
    times.push_back(milliseconds(work));
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

struct Device {
  cl_device_id id = nullptr;
  cl_context context = nullptr;
  cl_command_queue queue = nullptr;

  explicit Device(cl_device_type type) {
    cl_platform_id platform;
    cl_int status;
    check(clGetPlatformIDs(1, &platform, nullptr), "clGetPlatformIDs");
    check(clGetDeviceIDs(platform, type, 1, &id, nullptr), "clGetDeviceIDs");
    context = clCreateContext(nullptr, 1, &id, nullptr, nullptr, &status);
    check(status, "clCreateContext");
    queue = clCreateCommandQueue(context, id, 0, &status);
    check(status, "clCreateCommandQueue");
  }

  cl_kernel build(const std::string& source, const std::string& options = "") const {
    const char* text = source.c_str();
    cl_int status;
    cl_program program = clCreateProgramWithSource(context, 1, &text, nullptr, &status);
    check(status, "clCreateProgramWithSource");
    if (clBuildProgram(program, 1, &id, options.c_str(), nullptr, nullptr) != CL_SUCCESS) {
      std::string log(1 << 16, '\0');
      clGetProgramBuildInfo(program, id, CL_PROGRAM_BUILD_LOG, log.size(), log.data(), nullptr);
      fail("build failed: " + log);
    }
    cl_kernel kernel = clCreateKernel(program, "run", &status);
    check(status, "clCreateKernel");
    return kernel;
  }

  cl_mem buffer(std::vector<char> bytes) const {
    cl_int status;
    cl_mem memory = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes.size(), bytes.data(), &status);
    check(status, "clCreateBuffer");
    return memory;
  }
};

size_t size_of(const std::string& type) { return type == "uchar" ? 1 : type == "double" ? 8 : 4; }

void store(char* place, const std::string& type, double value) {
  auto put = [place](auto typed) { std::memcpy(place, &typed, sizeof typed); };
  if (type == "float")
    put(static_cast<float>(value));
  else if (type == "double")
    put(value);
  else if (type == "uchar")
    put(static_cast<uint8_t>(value));
  else
    put(static_cast<uint32_t>(static_cast<int64_t>(value)));
}

// Values in [low, high): an even ramp, or the same pseudo-random ones on every run.
std::vector<char> values(const std::string& type, size_t count, double low, double high, bool ramp) {
  static uint64_t state = 1;
  const size_t size = size_of(type);
  std::vector<char> bytes(count * size);
  for (size_t i = 0; i < count; ++i) {
    state = state * 6364136223846793005u + 1442695040888963407u;
    double unit = ramp ? double(i) / double(count) : double(state >> 11) * 0x1p-53;
    store(&bytes[i * size], type, low + unit * (high - low));
  }
  return bytes;
}

cl_mem random_image(const Device& device, size_t width, size_t height, const std::string& type) {
  const bool grey_floats = type == "float";
  cl_image_format format = grey_floats ? cl_image_format{CL_R, CL_FLOAT} : cl_image_format{CL_RGBA, CL_UNORM_INT8};
  cl_image_desc shape{};
  shape.image_type = CL_MEM_OBJECT_IMAGE2D;
  shape.image_width = width;
  shape.image_height = height;
  auto pixels =
      grey_floats ? values("float", width * height, 0, 1, false) : values("uchar", width * height * 4, 0, 256, false);
  cl_int status;
  cl_mem image =
      clCreateImage(device.context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, &format, &shape, pixels.data(), &status);
  check(status, "clCreateImage");
  return image;
}

struct Output {
  cl_mem memory = nullptr;
  size_t bytes = 0;
};

Output set_arguments(const Device& device, cl_kernel kernel, const Words& arguments) {
  Output output;
  for (cl_uint index = 0; index < arguments.size(); ++index) {
    Words word = split(arguments[index], ':');
    auto set = [&](size_t size, const void* value) {
      check(clSetKernelArg(kernel, index, size, value), "clSetKernelArg");
    };
    cl_mem memory = nullptr;
    if (word[0] == "random" || word[0] == "ramp") {
      memory = device.buffer(
          values(word[1], std::stoul(word[2]), std::stod(word[3]), std::stod(word[4]), word[0] == "ramp"));
    } else if (word[0] == "out") {
      output.bytes = std::stoul(word[2]) * size_of(word[1]);
      memory = output.memory = device.buffer(std::vector<char>(output.bytes));
    } else if (word[0] == "image") {
      memory = random_image(device, std::stoul(word[1]), std::stoul(word[2]), word.back());
    } else if (word[0] == "local") {
      set(std::stoul(word[1]), nullptr);
    } else {
      char scalar[8];
      store(scalar, word[0], std::stod(word[1]));
      set(size_of(word[0]), scalar);
    }
    if (memory) set(sizeof memory, &memory);
  }
  return output;
}

std::vector<size_t> sizes(const std::string& text) {
  std::vector<size_t> result;
  if (text != "-")
    for (const auto& word : split(text, ':')) result.push_back(std::stoul(word));
  return result;
}

std::string options_in(const std::string& source) {
  const std::string mark = "//! options ";
  for (const std::string& line : split(source, '\n'))
    if (line.rfind(mark, 0) == 0) return line.substr(mark.size());
  return "";
}

// words: SOURCE RESULT_FILE GLOBAL LOCAL ARGUMENT...
void time_kernel(const Device& device, const Words& words) {
  std::stringstream source;
  source << std::ifstream(words[0]).rdbuf();
  cl_kernel kernel;
  double build = milliseconds([&] { kernel = device.build(source.str(), options_in(source.str())); });
  Output output = set_arguments(device, kernel, Words(words.begin() + 4, words.end()));
  auto global = sizes(words[2]), local = sizes(words[3]);
  // Under `instructions`, this system call marks each launch's beginning and end.
  const bool counted = std::getenv("COUNT_INSTRUCTIONS");
  auto launch = [&] {
    if (counted) getppid();
    check(clEnqueueNDRangeKernel(device.queue, kernel, global.size(), nullptr, global.data(),
                                 local.empty() ? nullptr : local.data(), 0, nullptr, nullptr),
          "clEnqueueNDRangeKernel");
    check(clFinish(device.queue), "clFinish");
    if (counted) getppid();
  };
  double first = milliseconds(launch);

  std::vector<char> result(output.bytes);
  check(clEnqueueReadBuffer(device.queue, output.memory, CL_TRUE, 0, result.size(), result.data(), 0, nullptr, nullptr),
        "clEnqueueReadBuffer");
  double run = median(launch, 200);
  std::ofstream(words[1], std::ios::binary).write(result.data(), result.size());
  std::printf("run %g\nbuild %g\n", run, build + std::max(0.0, first - run));
}

void time_launch_path(const Device& device, double open_ms) {
  constexpr int batch = 1000;
  constexpr size_t items = 64;
  cl_mem counts = device.buffer(std::vector<char>(items * sizeof(int)));
  cl_kernel kernel;
  int launches = 0;
  auto enqueue = [&] {
    check(clEnqueueNDRangeKernel(device.queue, kernel, 1, nullptr, &items, nullptr, 0, nullptr, nullptr),
          "clEnqueueNDRangeKernel");
    ++launches;
  };
  auto finish = [&] { check(clFinish(device.queue), "clFinish"); };
  double first = milliseconds([&] {
    kernel = device.build("kernel void run(global int* count) { ++count[get_global_id(0)]; }");
    check(clSetKernelArg(kernel, 0, sizeof counts, &counts), "clSetKernelArg");
    enqueue();
    finish();
  });
  double round_trip = median([&] { enqueue(), finish(); }, 200);
  double queued = median(
                      [&] {
                        for (int i = 0; i < batch; ++i) enqueue();
                        finish();
                      },
                      200) /
                  batch;

  int counted = 0;
  check(clEnqueueReadBuffer(device.queue, counts, CL_TRUE, 0, sizeof counted, &counted, 0, nullptr, nullptr),
        "clEnqueueReadBuffer");
  if (counted != launches) fail("ran " + std::to_string(counted) + " of " + std::to_string(launches) + " launches");
  std::printf("start %g\nround-trip %g\nqueued-launch %g\n", open_ms + first, round_trip, queued);
}

}  // namespace

// runner cpu|gpu [SOURCE RESULT_FILE GLOBAL LOCAL ARGUMENT...]
int main(int argc, char** argv) {
  Words words(argv + 1, argv + argc);
  if (words.empty()) fail("run this through yardstick");
  auto start = std::chrono::steady_clock::now();
  Device device(words[0] == "gpu" ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU);
  std::chrono::duration<double, std::milli> open = std::chrono::steady_clock::now() - start;
  if (words.size() == 1)
    time_launch_path(device, open.count());
  else
    time_kernel(device, Words(words.begin() + 1, words.end()));
}
