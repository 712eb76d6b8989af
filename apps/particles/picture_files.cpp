#include <gif_lib.h>

#include <algorithm>
#include <array>
#include <climits>
#include <utility>

#include "common/fail.h"
#include "common/image.h"
#include "particles/screen.h"

namespace apps {
namespace {

int channel(uint32_t colour, int index) { return static_cast<int>(colour >> (16 - 8 * index) & 0xFF); }

/// Black, and up to 255 colours for the rest of a frame, by halving the worst box of colours in turn.
std::array<GifColorType, 256> choose_palette(std::span<const uint32_t> frame) {
  std::vector<uint32_t> colours;
  std::ranges::copy_if(frame, std::back_inserter(colours), [](uint32_t colour) { return colour != 0; });
  struct Box {
    std::span<uint32_t> colours;
    int widest = 0, range = 0;
    explicit Box(std::span<uint32_t> members) : colours(members) {
      for (int c = 0; c < 3; c++) {
        const auto [low, high] = std::ranges::minmax(colours, {}, [c](uint32_t colour) { return channel(colour, c); });
        if (channel(high, c) - channel(low, c) <= range) continue;
        range = channel(high, c) - channel(low, c);
        widest = c;
      }
    }
    size_t error() const { return colours.size() * range * range; }
  };
  std::vector<Box> boxes;
  if (!colours.empty()) boxes.emplace_back(colours);
  while (!boxes.empty() && boxes.size() < 255) {
    Box& worst = *std::ranges::max_element(boxes, {}, &Box::error);
    if (worst.range == 0) break;
    const std::span<uint32_t> members = worst.colours;
    const auto key = [c = worst.widest](uint32_t colour) { return channel(colour, c); };
    const int middle = key(std::ranges::min(members, {}, key)) + worst.range / 2;
    const auto upper = std::partition(members.begin(), members.end(), [&](uint32_t c) { return key(c) <= middle; });
    worst = Box({members.begin(), upper});
    boxes.emplace_back(std::span(upper, members.end()));
  }
  std::array<GifColorType, 256> palette{};
  for (size_t i = 0; i < boxes.size(); i++) {
    const auto mean = [&](int c) {
      size_t sum = 0;
      for (const uint32_t colour : boxes[i].colours) sum += channel(colour, c);
      return static_cast<GifByteType>(sum / boxes[i].colours.size());
    };
    palette[i + 1] = {mean(0), mean(1), mean(2)};
  }
  return palette;
}

class Gif : public Screen {
 public:
  Gif(const std::string& path, int width, int height) : file_(path), width_(width), height_(height) {
    const auto write = [](GifFileType* gif, const GifByteType* data, int bytes) {
      return static_cast<int>(std::fwrite(data, 1, bytes, static_cast<FILE*>(gif->UserData)));
    };
    gif_ = EGifOpen(file_.stream(), write, nullptr);
    check(gif_ ? GIF_OK : GIF_ERROR);
  }

  ~Gif() override { EGifCloseFile(gif_, nullptr); }

  bool show(std::span<const uint32_t> frame) override {
    if (nearest_.empty()) begin(frame);
    constexpr GifByteType kEveryFiftiethOfASecond[] = {0, 2, 0, 0};
    check(EGifPutExtension(gif_, GRAPHICS_EXT_FUNC_CODE, 4, kEveryFiftiethOfASecond));
    check(EGifPutImageDesc(gif_, 0, 0, width_, height_, false, nullptr));
    std::vector<GifPixelType> indices(frame.size());
    std::ranges::transform(frame, indices.begin(), [&](uint32_t colour) { return index_of(colour); });
    check(EGifPutLine(gif_, indices.data(), static_cast<int>(indices.size())));
    return true;
  }

  void finish() override {
    check(EGifCloseFile(std::exchange(gif_, nullptr), nullptr));
    file_.commit();
  }

 private:
  void check(int status) const {
    if (status != GIF_OK) file_.fail_to_write();
  }

  /// Particles keep their colours, so the first frame's palette serves all.
  void begin(std::span<const uint32_t> frame) {
    palette_ = choose_palette(frame);
    nearest_.resize(1 << 24);
    const ColorMapObject map{256, 8, false, palette_.data()};
    EGifSetGifVersion(gif_, true);
    check(EGifPutScreenDesc(gif_, width_, height_, 8, 0, &map));
    check(EGifPutExtensionLeader(gif_, APPLICATION_EXT_FUNC_CODE));
    check(EGifPutExtensionBlock(gif_, 11, "NETSCAPE2.0"));
    check(EGifPutExtensionBlock(gif_, 3, "\1\0\0"));  // Loop for ever.
    check(EGifPutExtensionTrailer(gif_));
  }

  GifPixelType index_of(uint32_t colour) {
    if (colour == 0) return 0;
    GifPixelType& index = nearest_[colour & 0xFFFFFF];
    if (index != 0) return index;
    for (int i = 1, best = INT_MAX; i < 256; i++) {
      const int red = palette_[i].Red - channel(colour, 0), green = palette_[i].Green - channel(colour, 1);
      const int blue = palette_[i].Blue - channel(colour, 2), distance = red * red + green * green + blue * blue;
      if (distance >= best) continue;
      best = distance;
      index = i;
    }
    return index;
  }

  OutputFile file_;
  int width_, height_;
  GifFileType* gif_ = nullptr;
  std::array<GifColorType, 256> palette_{};
  std::vector<GifPixelType> nearest_;  ///< For each 24-bit colour, or 0 until it is first needed.
};

class Png : public Screen {
 public:
  Png(const std::string& path, int width, int height) : file_(path), image_(width, height, 3, 8) {}

  bool show(std::span<const uint32_t> frame) override {
    uint8_t* sample = image_.data.get();
    for (const uint32_t colour : frame)
      for (int c = 0; c < 3; c++) *sample++ = channel(colour, c);
    return true;
  }

  void finish() override { write_image(image_, file_); }

 private:
  OutputFile file_;
  Image image_;
};

}  // namespace

std::unique_ptr<Screen> open_gif(const std::string& path, int width, int height) {
  return std::make_unique<Gif>(path, width, height);
}

std::unique_ptr<Screen> open_png(const std::string& path, int width, int height) {
  return std::make_unique<Png>(path, width, height);
}

}  // namespace apps
