#include "common/apng.h"

#include <png.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "common/fail.h"

namespace apps {
namespace {

constexpr size_t kControlBytes = 26;
constexpr size_t kMostPixels = 4 * kMaxPixels;  // All frames are in memory at once.

enum class Disposal : uint8_t { Keep, Clear, Restore };

struct Frame {
  uint32_t width, height, x, y, delay;
  Disposal disposal;
  bool blends;
  bool is_still_image = false;
  Bytes rows;
};

Bytes words(std::initializer_list<uint32_t> values) {
  Bytes bytes(4 * values.size());
  for (size_t i = 0; const uint32_t value : values) png_save_uint_32(&bytes[4 * i++], value);
  return bytes;
}

uint32_t word(const Block& chunk, size_t index) {
  if (chunk.data.size() < 4 * index + 4) fail("its animation is damaged");
  return png_get_uint_32(&chunk.data[4 * index]);
}

Frame parse_control(const Block& chunk, const Image& canvas) {
  if (chunk.data.size() != kControlBytes) fail("its animation is damaged");
  const Frame frame{word(chunk, 1), word(chunk, 2),           word(chunk, 3),     word(chunk, 4),
                    word(chunk, 5), Disposal{chunk.data[24]}, chunk.data[25] != 0};
  if (uint64_t{frame.x} + frame.width > static_cast<uint64_t>(canvas.width) ||
      uint64_t{frame.y} + frame.height > static_cast<uint64_t>(canvas.height))
    fail("its animation is damaged: a frame is outside the picture");
  return frame;
}

template <class Sample>
void blend(const Sample* over, Sample* under, size_t pixels, int channels) {
  for (size_t i = 0; i < pixels; i++, over += channels, under += channels) {
    const float top = over[channels - 1];
    const float bottom = under[channels - 1] * (1 - top / std::numeric_limits<Sample>::max());
    if (top == 0) continue;
    for (int c = 0; c < channels - 1; c++)
      under[c] = static_cast<Sample>(std::lround((over[c] * top + under[c] * bottom) / (top + bottom)));
    under[channels - 1] = static_cast<Sample>(std::lround(top + bottom));
  }
}

uint8_t* row_of(const Frame& frame, const Image& canvas, size_t y) {
  return canvas.row(frame.y + y) + frame.x * canvas.pixel_bytes();
}

void draw(const Frame& frame, const Image& pixels, Image& canvas) {
  if (pixels.width != static_cast<int>(frame.width) || pixels.height != static_cast<int>(frame.height))
    fail("its animation is damaged: the first frame is not the whole picture");
  for (size_t y = 0; y < frame.height; y++) {
    uint8_t* target = row_of(frame, canvas, y);
    if (!frame.blends || !canvas.has_alpha())
      std::memcpy(target, pixels.row(y), frame.width * canvas.pixel_bytes());
    else if (canvas.depth == 16)
      blend(reinterpret_cast<uint16_t*>(pixels.row(y)), reinterpret_cast<uint16_t*>(target), frame.width,
            canvas.channels);
    else
      blend(pixels.row(y), target, frame.width, canvas.channels);
  }
}

Image copy_of(const Image& image) {
  Image copy = image.with_size(image.width, image.height);
  std::memcpy(copy.data.get(), image.data.get(), image.bytes());
  return copy;
}

}  // namespace

bool is_animation_chunk(const Block& chunk) {
  return chunk.kind == "acTL" || chunk.kind == "fcTL" || chunk.kind == "fdAT";
}

void read_animation(std::span<const Block> chunks, const FrameDecoder& decode, Picture& picture) {
  const auto header = std::ranges::find(chunks, "acTL", &Block::kind);
  if (header == chunks.end()) return;
  Image canvas = picture.images[0].blank();
  std::vector<Frame> frames;
  for (uint32_t sequence = 0; const Block& chunk : chunks) {
    if (chunk.kind == "IDAT" && !frames.empty()) frames[0].is_still_image = true;
    if (chunk.kind != "fcTL" && chunk.kind != "fdAT") continue;
    if (word(chunk, 0) != sequence++ || (chunk.kind == "fdAT" && frames.empty())) fail("its animation is damaged");
    if (chunk.kind == "fcTL")
      frames.push_back(parse_control(chunk, canvas));
    else
      frames.back().rows.insert(frames.back().rows.end(), chunk.data.begin() + 4, chunk.data.end());
  }
  if (frames.size() != word(*header, 0))
    fail("its animation is damaged: it has ", frames.size(), " frames of ", word(*header, 0));
  if (frames.size() > kMostPixels / (canvas.samples() / canvas.channels))
    fail("the animation is too large: its frames have more than ", kMostPixels, " pixels");
  picture.animation.plays = word(*header, 1);
  for (const Frame& frame : frames) {
    Image shown = copy_of(canvas);
    if (frame.is_still_image) {
      draw(frame, picture.images[0], shown);
      picture.images.clear();
    } else {
      draw(frame, decode(frame.width, frame.height, frame.rows), shown);
    }
    if (frame.disposal != Disposal::Restore) canvas = copy_of(shown);
    for (size_t y = 0; y < frame.height && frame.disposal == Disposal::Clear; y++)
      std::memset(row_of(frame, canvas, y), 0, frame.width * canvas.pixel_bytes());
    picture.images.push_back(std::move(shown));
    picture.animation.delays.push_back(frame.delay);
  }
}

Block AnimationChunks::header() const {
  return {"acTL", words({static_cast<uint32_t>(animation_.delays.size()), animation_.plays})};
}

Block AnimationChunks::frame_control(const Image& frame) {
  Block chunk{"fcTL", words({sequence_++, static_cast<uint32_t>(frame.width), static_cast<uint32_t>(frame.height), 0, 0,
                             animation_.delays[frame_++]})};
  chunk.data.resize(kControlBytes);
  return chunk;
}

Block AnimationChunks::frame_data(std::span<const uint8_t> rows) {
  Block chunk{"fdAT", words({sequence_++})};
  chunk.data.insert(chunk.data.end(), rows.begin(), rows.end());
  return chunk;
}

}  // namespace apps
