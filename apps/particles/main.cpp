#include <algorithm>
#include <cmath>
#include <optional>

#include "common/command_line.h"
#include "common/compare.h"
#include "common/fail.h"
#include "common/npy.h"
#include "common/progress.h"
#include "particles/gl_view.h"
#include "particles/screen.h"
#include "particles/simulation.h"
#include "particles/swarm.h"

namespace apps {
namespace {

constexpr const char* kHelp = R"(Usage: heddle particles IMAGE [OPTION...]
Turns each pixel of a PNG or JPEG that is not black or transparent into a particle, and moves them under forces.
Shows them in a window (Esc closes it) unless another output is given. Under mpirun the ranks share the particles.

  --attract X,Y,AMPLITUDE,ORDER  add a pull of AMPLITUDE / distance^ORDER towards X,Y; ORDER is from 0 to 16
  --push DX,DY                   add a uniform force. Both repeat. With neither, a default set applies.
  --screen WxH                   the screen's size (1024x768)
  --steps N                      stop after N steps
  --output FILE                  with --steps: every frame (.gif), the last frame (.png), or the state (.npy: a
                                 float32 row of x, y, vx, vy for each particle)
  --framebuffer DEVICE           draw on a Linux framebuffer of 16 or 32 bits, such as /dev/fb0
  --gl                           draw with OpenGL, from a vertex buffer that the device shares; for one rank
  --device D                     cpu, gpu, or a part of a name that `heddle devices` lists
  --compare                      time one step as a plain C loop and on every installed device

Example: heddle particles logo.png --attract 512,384,40,1 --push 0,0.02 --steps 200 --output swirl.gif
)";

constexpr long kMaxSide = 8192;
constexpr size_t kMaxAttractors = 4096;  ///< They fill the least constant memory that a device may have.

struct Settings {
  std::string image, output, framebuffer, device;
  int width = 1024, height = 768;
  std::vector<Attractor> attractors;
  double push_x = 0, push_y = 0;
  bool has_forces = false, comparing = false, with_gl = false;
  std::optional<size_t> steps;

  void attract(const std::string& text) {
    const std::vector<double> numbers = parse_numbers(text, 4);
    if (numbers[3] < 0 || numbers[3] > 16) fail("ORDER is ", numbers[3], ", not from 0 to 16");
    if (attractors.size() == kMaxAttractors) fail("there can be at most ", kMaxAttractors);
    const std::vector<float> values(numbers.begin(), numbers.end());
    if (std::isnormal(values[2])) attractors.push_back({values[0], values[1], values[2], values[3]});  // No 0 / 0.
    has_forces = true;
  }

  void push(const std::string& text) {
    const std::vector<double> numbers = parse_numbers(text, 2);
    push_x += numbers[0];
    push_y += numbers[1];
    has_forces = true;
  }

  void set_screen(const std::string& text) {
    const size_t cross = text.find_first_of("xX");
    if (cross == std::string::npos) fail("'", text, "' is not of the form 1024x768");
    width = static_cast<int>(parse_integer(text.substr(0, cross), 1, kMaxSide));
    height = static_cast<int>(parse_integer(text.substr(cross + 1), 1, kMaxSide));
  }

  void use_default_forces() {
    const auto w = static_cast<float>(width), h = static_cast<float>(height), pull = w * h / 60000;
    attractors = {{0.3F * w, 0.4F * h, pull, 1}, {0.72F * w, 0.35F * h, pull, 1}, {0.55F * w, 0.75F * h, pull, 1}};
  }

  World world() const {
    const auto finite = [](double force) { return static_cast<float>(std::clamp(force, -1e20, 1e20)); };
    return {width, height, finite(push_x), finite(push_y), attractors.data(), static_cast<int>(attractors.size())};
  }
};

Settings parse_settings(std::span<char*> arguments) {
  Settings s;
  const auto paths =
      parse_command_line(arguments, kHelp,
                         {{"attract", true, [&](auto& text) { s.attract(text); }},
                          {"push", true, [&](auto& text) { s.push(text); }},
                          {"screen", true, [&](auto& text) { s.set_screen(text); }},
                          {"steps", true, [&](auto& text) { s.steps = parse_integer(text, 0, 1 << 30); }},
                          {"output", true, [&](auto& text) { s.output = text; }},
                          {"framebuffer", true, [&](auto& text) { s.framebuffer = text; }},
                          {"gl", false, [&](auto&) { s.with_gl = true; }},
                          {"device", true, [&](auto& text) { s.device = text; }},
                          {"compare", false, [&](auto&) { s.comparing = true; }}});
  if (paths.size() != 1) fail("give one IMAGE; see --help");
  s.image = paths[0];
  if (!s.has_forces) s.use_default_forces();
  if (s.output.empty()) return s;
  if (!s.steps) fail("--output needs --steps");
  if (!s.framebuffer.empty()) fail("give either --output or --framebuffer, not both");
  const std::string type = extension_of(s.output);
  if (type != ".gif" && type != ".png" && type != ".npy")
    fail("cannot write ", s.output, ": the name must end in .gif, .png or .npy");
  if (s.with_gl && type == ".npy") fail("--gl draws frames, and a .npy file has none");
  return s;
}

/// Motion near an attractor is chaotic, so devices are checked on one step from a common state.
void compare_devices(const World& world, std::vector<Particle> start, const cl::Device& subject) {
  const int count = static_cast<int>(start.size());
  std::vector<unsigned> offsets(count);
  for (int step = 0; step < 10; step++) advance_in_c(&world, start.data(), offsets.data(), count);
  std::vector<Particle> expected = start, timed = start;
  advance_in_c(&world, expected.data(), offsets.data(), count);
  std::printf("One step of %d particles under %d attractor(s)\n", count, world.attractor_count);
  const auto is_right = [&](const Simulation& simulation) {
    std::vector<Particle> actual(count);
    simulation.read(actual);
    int wrong = 0;
    for (int i = 0; i < count; i++) {
      const Particle &a = actual[i], &b = expected[i];
      wrong += !(std::hypot(a.x - b.x, a.y - b.y) + std::hypot(a.vx - b.vx, a.vy - b.vy) < 0.01F);
    }
    return wrong <= count / 1000;  // Rounding can decide whether a particle meets a wall.
  };
  const auto prepare = [&](const cl::Device& device) -> Contender {
    const Simulation simulation(device, world, start);
    return {[=] {
              simulation.advance();
              simulation.finish();
            },
            [&, simulation] { return is_right(simulation); }};
  };
  compare([&] { advance_in_c(&world, timed.data(), offsets.data(), count); }, prepare, subject);
}

void run_steps(const Simulation& simulation, size_t steps, const Ranks& ranks) {
  Progress progress("simulating", steps, ranks.is_root());
  for (size_t step = 1; step <= steps; step++) {
    simulation.advance();
    if (step % 32 == 0) simulation.finish();  // Keeps the queue short and the progress true.
    progress.update(step);
  }
}

void save_state(const Settings& settings, const Simulation& simulation, Swarm& swarm, const Ranks& ranks) {
  std::optional<OutputFile> file;
  if (ranks.is_root()) file.emplace(settings.output);
  run_steps(simulation, settings.steps.value_or(0), ranks);
  std::vector<Particle>& share = swarm.particles;
  simulation.read(share);
  if (!file) return ranks.send_to_root(std::as_bytes(std::span(share)));
  write_npy_header(*file, "f4", {swarm.total, 4});
  for (size_t rank = 0; rank < ranks.count(); rank++) {
    share.resize(ranks.share_start(swarm.total, rank + 1) - ranks.share_start(swarm.total, rank));
    if (rank > 0) ranks.receive(rank, std::as_writable_bytes(std::span(share)));
    file->write(share.data(), share.size() * sizeof(Particle));
  }
  file->commit();
}

/// Each rank draws its share. The root lays them over each other in rank order, as one process would have drawn them.
void draw_frame(const Simulation& simulation, const Swarm& swarm, const Ranks& ranks, std::vector<uint32_t>& frame) {
  std::ranges::fill(frame, 0);
  simulation.draw(swarm.colours, frame);
  if (!ranks.is_root()) return ranks.send_to_root(std::as_bytes(std::span(frame)));
  std::vector<uint32_t> layer(ranks.count() > 1 ? frame.size() : 0);
  for (size_t rank = 1; rank < ranks.count(); rank++) {
    ranks.receive(rank, std::as_writable_bytes(std::span(layer)));
    for (size_t i = 0; i < frame.size(); i++) frame[i] = layer[i] ? layer[i] : frame[i];
  }
}

std::unique_ptr<Screen> open_screen(const Settings& s) {
  if (!s.framebuffer.empty()) return open_framebuffer(s.framebuffer, s.width, s.height);
  if (s.output.empty()) return s.with_gl ? nullptr : open_window(s.width, s.height);
  return (extension_of(s.output) == ".gif" ? open_gif : open_png)(s.output, s.width, s.height);
}

/// With a `view`, OpenGL draws the frames, and it has the window too.
void show_frames(const Settings& settings, const Simulation& simulation, const Swarm& swarm, const Ranks& ranks,
                 GlView* view) {
  const std::unique_ptr<Screen> screen = ranks.is_root() ? open_screen(settings) : nullptr;
  std::vector<uint32_t> frame(static_cast<size_t>(settings.width) * settings.height);
  const auto show = [&] {
    if (view) {
      simulation.finish();  // A platform without cl_khr_gl_event needs this.
      view->draw();
      if (!screen) return view->present();
      view->read(frame);
    } else {
      draw_frame(simulation, swarm, ranks, frame);
    }
    return ranks.broadcast(screen && screen->show(frame));
  };
  const size_t steps = settings.steps.value_or(SIZE_MAX);
  if (steps == 0 || extension_of(settings.output) == ".png") {
    run_steps(simulation, steps, ranks);
    show();
  } else {
    Progress progress("drawing", steps, screen && !settings.output.empty());
    for (size_t step = 1; step <= steps; step++) {
      simulation.advance();
      if (!show()) break;
      progress.update(step);
    }
  }
  simulation.finish();
  if (screen) screen->finish();
}

void particles(std::span<char*> arguments) {
  const Settings settings = parse_settings(arguments);
  const Ranks ranks;
  if (settings.with_gl && ranks.count() > 1) fail("--gl works with one rank only");
  Swarm swarm = make_swarm(read_image(settings.image), settings.width, settings.height, ranks);
  if (swarm.total == 0) fail("there are no particles: every pixel of ", settings.image, " is black or transparent");
  const cl::Device device = choose_device(settings.device);
  if (settings.comparing && ranks.is_root()) compare_devices(settings.world(), swarm.particles, device);
  const bool in_window = settings.output.empty() && settings.framebuffer.empty();
  if (settings.comparing && in_window) return;
  std::unique_ptr<GlView> view;
  if (settings.with_gl)
    view = GlView::open(in_window ? GlView::Output::Window : GlView::Output::Pixels, settings.width, settings.height,
                        swarm);
  const Simulation simulation(device, settings.world(), swarm.particles,
                              view ? std::optional(view->vertices()) : std::nullopt);
  if (extension_of(settings.output) == ".npy")
    save_state(settings, simulation, swarm, ranks);
  else
    show_frames(settings, simulation, swarm, ranks, view.get());
}

}  // namespace
}  // namespace apps

int main(int argc, char** argv) {
  return apps::run_program("heddle particles", [&] { apps::particles({argv, argv + argc}); });
}
