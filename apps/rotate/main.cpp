#include <cmath>
#include <cstring>
#include <numbers>
#include <optional>

#include "common/command_line.h"
#include "common/compare.h"
#include "common/fail.h"
#include "common/image.h"
#include "kernel_source.h"
#include "rotate/reference.h"

namespace apps {
namespace {

constexpr const char* kHelp = R"(Usage: heddle rotate IN OUT --degrees D [OPTION...]
Rotates a PNG or JPEG counter-clockwise about its centre, keeping its size, channels and bit depth.

  --degrees D    the angle; a negative one turns clockwise
  --method M     bilinear (the default), nearest, or scatter (the textbook kernel, which leaves holes)
  --device D     cpu, gpu, or a part of a name that `heddle devices` lists
  --compare      also time the work as a plain C loop and on every installed device
  --demo         take no IN, and rotate a generated picture of 4288 x 3216 pixels

Example: heddle rotate photo.jpg turned.jpg --degrees 30 --compare
)";

constexpr const char* kMethodNames[] = {"bilinear", "nearest", "scatter"};

Method parse_method(const std::string& name) {
  for (const Method method : {kBilinear, kNearest, kScatter})
    if (name == kMethodNames[method]) return method;
  fail("'", name, "' is not bilinear, nearest or scatter");
}

Rotation plan_rotation(const Image& image, Method method, double degrees) {
  const double radians = std::fmod(degrees, 360) * std::numbers::pi / 180;
  // A quarter turn must copy pixels exactly, and cos(pi / 2) is not quite zero.
  const auto exact = [](double value) { return static_cast<float>(std::abs(value) < 1e-12 ? 0 : value); };
  return {method,
          image.width,
          image.height,
          image.channels,
          image.sample_bytes(),
          exact(std::sin(radians)),
          exact(std::cos(radians))};
}

std::string build_options(const Image& image) {
  return (image.depth == 16 ? "-DSAMPLE=ushort" : "-DSAMPLE=uchar") + (" -DCHANNELS=" + std::to_string(image.channels));
}

Image blank_like(const Image& image) {
  Image result(image.width, image.height, image.channels, image.depth);
  result.colour_profile = image.colour_profile;
  std::memset(result.data.get(), 0, result.bytes());
  return result;
}

/// One image on one device, ready to be rotated.
class Rotator {
 public:
  Rotator(const cl::Device& device, const Image& image, const Rotation& rotation)
      : image_(image),
        compute_(device, kKernelSource, build_options(image)),
        from_(compute_.context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, image.bytes(), image.data.get()),
        to_(compute_.context, CL_MEM_WRITE_ONLY, image.bytes()),
        kernel_(compute_.kernel(kMethodNames[rotation.method], from_, to_, image.width, image.height, rotation.sine,
                                rotation.cosine)) {
    if (rotation.method == kScatter) compute_.queue.enqueueFillBuffer(to_, cl_uchar{0}, 0, image.bytes());
  }

  void run() const {
    // A range with many divisors lets the platform choose a good group size.
    const auto round_up = [](size_t size) { return (size + 15) / 16 * 16; };
    compute_.queue.enqueueNDRangeKernel(kernel_, cl::NullRange, {round_up(image_.width), round_up(image_.height)});
    compute_.queue.finish();
  }

  Image result() const {
    Image result = blank_like(image_);
    compute_.queue.enqueueReadBuffer(to_, CL_BLOCKING, 0, result.bytes(), result.data.get());
    return result;
  }

 private:
  const Image& image_;
  Compute compute_;
  cl::Buffer from_, to_;
  cl::Kernel kernel_;
};

Image paint_demo(const cl::Device& device) {
  Image image(4288, 3216, 3, 8);
  const Compute compute(device, kKernelSource, build_options(image));
  const cl::Buffer pixels(compute.context, CL_MEM_WRITE_ONLY, image.bytes());
  compute.queue.enqueueNDRangeKernel(compute.kernel("paint", pixels, image.width, image.height), cl::NullRange,
                                     cl::NDRange(image.width, image.height));
  compute.queue.enqueueReadBuffer(pixels, CL_BLOCKING, 0, image.bytes(), image.data.get());
  return image;
}

/// Devices may round a coordinate differently, so a few samples may differ. Where `scatter` races, any value will do.
bool agrees(const Image& actual, const Image& expected, const Rotation& rotation) {
  std::vector<uint8_t> writers(expected.samples() / expected.channels);
  for (int y = 0; y < expected.height && rotation.method == kScatter; y++)
    for (int x = 0; x < expected.width; x++)
      if (const int target = scatter_target(&rotation, x, y); target >= 0) writers[target]++;
  const int tolerance = expected.depth == 16 ? 257 : 1;
  size_t wrong = 0;
  for (size_t i = 0; i < expected.samples(); i++)
    wrong += std::abs(static_cast<int>(actual.sample(i) - expected.sample(i))) > tolerance &&
             writers[i / expected.channels] < 2;
  return wrong <= expected.samples() / 200;
}

void compare_devices(const Image& image, const Rotation& rotation, const cl::Device& subject) {
  const Image expected = blank_like(image);
  std::printf("Rotating %d x %d pixels of %d channel(s), %s\n", image.width, image.height, image.channels,
              kMethodNames[rotation.method]);
  const auto prepare = [&](const cl::Device& device) -> Contender {
    const Rotator rotator(device, image, rotation);
    return {[=] { rotator.run(); }, [&, rotator] { return agrees(rotator.result(), expected, rotation); }};
  };
  compare([&] { rotate_in_c(&rotation, image.data.get(), expected.data.get()); }, prepare, subject);
}

void rotate(std::span<char*> arguments) {
  std::optional<double> degrees;
  Method method = kBilinear;
  std::string wanted_device;
  bool comparing = false, demo = false;
  const auto paths = parse_command_line(arguments, kHelp,
                                        {{"degrees", true, [&](auto& text) { degrees = parse_numbers(text, 1)[0]; }},
                                         {"method", true, [&](auto& text) { method = parse_method(text); }},
                                         {"device", true, [&](auto& text) { wanted_device = text; }},
                                         {"compare", false, [&](auto&) { comparing = true; }},
                                         {"demo", false, [&](auto&) { demo = true; }}});
  if (paths.size() != (demo ? 1 : 2)) fail(demo ? "--demo takes only OUT" : "give IN and OUT", "; see --help");
  if (!degrees) fail("give the angle with --degrees");

  const Image image = demo ? paint_demo(choose_device(wanted_device)) : read_image(paths[0]);
  check_writable(image, paths.back());
  OutputFile output(paths.back());
  const cl::Device device = choose_device(wanted_device);
  const Rotation rotation = plan_rotation(image, method, *degrees);
  if (comparing) compare_devices(image, rotation, device);
  const Rotator rotator(device, image, rotation);
  rotator.run();
  write_image(rotator.result(), output);
}

}  // namespace
}  // namespace apps

int main(int argc, char** argv) {
  return apps::run_program("heddle rotate", [&] { apps::rotate({argv, argv + argc}); });
}
