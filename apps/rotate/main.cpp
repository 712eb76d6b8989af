#include <algorithm>
#include <cmath>
#include <filesystem>
#include <numbers>
#include <optional>

#include "common/command_line.h"
#include "common/compare.h"
#include "common/fail.h"
#include "common/picture.h"
#include "kernel_source.h"
#include "rotate/reference.h"

namespace apps {
namespace {

constexpr const char* kHelp = R"(Usage: heddle rotate IN OUT --degrees D [OPTION...]
Rotates a PNG or JPEG counter-clockwise about its centre, keeping its size, channels, bit depth, frames and metadata.

  --degrees D    the angle; a negative one turns clockwise
  --method M     bilinear (the default), nearest, or scatter (the textbook kernel, which leaves holes)
  --device D     cpu, gpu, or a part of a name that `heddle devices` lists
  --compare      also time the work as a plain C loop and on every installed device
  --demo         take no IN, and rotate a generated picture of 4288 x 3216 pixels; OUT must be new, or an earlier demo

Example: heddle rotate photo.jpg turned.jpg --degrees 30 --compare
)";

constexpr const char* kDemoComment = "Painted by heddle rotate --demo";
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
          image.is_cmyk,
          exact(std::sin(radians)),
          exact(std::cos(radians))};
}

std::string build_options(const Image& image) {
  return (image.depth == 16 ? "-DSAMPLE=ushort" : "-DSAMPLE=uchar") +
         (" -DCHANNELS=" + std::to_string(image.channels)) + (image.is_cmyk ? " -DCMYK" : "");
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

  /// Takes another image of the same size and format.
  void load(const Image& image) const {
    compute_.queue.enqueueWriteBuffer(from_, CL_BLOCKING, 0, image.bytes(), image.data.get());
  }

  Image result() const {
    Image result = image_.with_size(image_.width, image_.height);
    compute_.queue.enqueueReadBuffer(to_, CL_BLOCKING, 0, result.bytes(), result.data.get());
    return result;
  }

 private:
  const Image& image_;
  Compute compute_;
  cl::Buffer from_, to_;
  cl::Kernel kernel_;
};

/// `--demo photo.jpg` looks as if it read the photo, so only an earlier demo may be replaced.
void check_demo_may_write(const std::string& path) {
  if (std::error_code absent; !std::filesystem::is_regular_file(path, absent) || std::filesystem::is_empty(path))
    return;
  const auto is_demo = [&] {
    try {
      return std::ranges::count(read_picture(path).metadata.texts, kDemoComment, &Text::value) > 0;
    } catch (const std::runtime_error&) {
      return false;
    }
  };
  if (!is_demo()) fail(path, " exists, and --demo would replace it with a generated picture; give a new name");
}

Picture paint_demo(const cl::Device& device) {
  Picture picture;
  picture.metadata.texts.push_back({kCommentKey, kDemoComment});
  const Image& image = picture.images.emplace_back(4288, 3216, 3, 8);
  const Compute compute(device, kKernelSource, build_options(image));
  const cl::Buffer pixels(compute.context, CL_MEM_WRITE_ONLY, image.bytes());
  compute.queue.enqueueNDRangeKernel(compute.kernel("paint", pixels, image.width, image.height), cl::NullRange,
                                     cl::NDRange(image.width, image.height));
  compute.queue.enqueueReadBuffer(pixels, CL_BLOCKING, 0, image.bytes(), image.data.get());
  return picture;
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
  const Image expected = image.blank();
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

  if (demo) check_demo_may_write(paths[0]);
  Picture picture = demo ? paint_demo(choose_device(wanted_device)) : read_picture(paths[0]);
  const Image& image = picture.images[0];
  check_writable(image, paths.back());
  OutputFile output(paths.back());
  const cl::Device device = choose_device(wanted_device);
  const Rotation rotation = plan_rotation(image, method, *degrees);
  if (comparing) compare_devices(image, rotation, device);
  const Rotator rotator(device, image, rotation);
  for (Image& frame : picture.images) {
    if (&frame != &image) rotator.load(frame);
    rotator.run();
    frame = rotator.result();
  }
  for (const std::string& loss : write_picture(std::move(picture), output))
    std::fprintf(stderr, "heddle rotate: note: %s\n", loss.c_str());
}

}  // namespace
}  // namespace apps

int main(int argc, char** argv) {
  return apps::run_program("heddle rotate", [&] { apps::rotate({argv, argv + argc}); });
}
