#include "common/fail.h"
#include "particles/screen.h"

#ifdef WITH_SDL
#include <SDL.h>

#include "particles/sdl.h"
#endif

namespace apps {

constexpr const char* kOtherOutputs = "; use --steps N --output FILE, or --framebuffer /dev/fb0";

#ifdef WITH_SDL
namespace {

template <class Object>
Object* checked(Object* object) {
  if (!object) fail("cannot open a window: ", SDL_GetError(), kOtherOutputs);
  return object;
}

class Window : public Screen {
 public:
  Window(int width, int height) : pitch_(width * 4) {
    open_display();
    window_ = checked(SDL_CreateWindow("Heddle particles", SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED, width,
                                       height, SDL_WINDOW_RESIZABLE));
    renderer_ = checked(SDL_CreateRenderer(window_, -1, SDL_RENDERER_PRESENTVSYNC));
    SDL_RenderSetLogicalSize(renderer_, width, height);
    texture_ =
        checked(SDL_CreateTexture(renderer_, SDL_PIXELFORMAT_XRGB8888, SDL_TEXTUREACCESS_STREAMING, width, height));
  }

  ~Window() override {
    SDL_DestroyRenderer(renderer_);
    SDL_DestroyWindow(window_);
    SDL_Quit();
  }

  bool show(std::span<const uint32_t> frame) override {
    SDL_UpdateTexture(texture_, nullptr, frame.data(), pitch_);
    SDL_RenderClear(renderer_);
    SDL_RenderCopy(renderer_, texture_, nullptr, nullptr);
    SDL_RenderPresent(renderer_);
    clock_.wait();  // Vsync does not hold back a hidden window.
    return window_stays_open();
  }

 private:
  int pitch_;
  SDL_Window* window_ = nullptr;
  SDL_Renderer* renderer_ = nullptr;
  SDL_Texture* texture_ = nullptr;  ///< The renderer owns it.
  FrameClock clock_;
};

}  // namespace

void open_display() {
  if (SDL_Init(SDL_INIT_VIDEO) != 0) fail("there is no display (", SDL_GetError(), ")", kOtherOutputs);
  // With no display SDL falls back on a driver that nobody can see.
  if (std::string_view(SDL_GetCurrentVideoDriver()) == "offscreen" && !SDL_getenv("SDL_VIDEODRIVER"))
    fail("there is no display", kOtherOutputs);
}

bool window_stays_open() {
  for (SDL_Event event; SDL_PollEvent(&event);) {
    if (event.type == SDL_QUIT) return false;
    if (event.type == SDL_KEYDOWN && (event.key.keysym.sym == SDLK_ESCAPE || event.key.keysym.sym == SDLK_q))
      return false;
  }
  return true;
}

std::unique_ptr<Screen> open_window(int width, int height) { return std::make_unique<Window>(width, height); }

#else

std::unique_ptr<Screen> open_window(int /*width*/, int /*height*/) {
  fail("this build cannot open a window", kOtherOutputs);
}

#endif

}  // namespace apps
