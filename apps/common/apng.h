#pragma once
#include <functional>
#include <span>

#include "common/picture.h"

/// The chunks of an animated PNG, which libpng passes through but does not know.
namespace apps {

bool is_animation_chunk(const Block& chunk);

/// Gives the pixels of a frame of this size from its compressed rows.
using FrameDecoder = std::function<Image(uint32_t width, uint32_t height, const Bytes& rows)>;

/// Adds whole frames to a `picture` that has its still image. `chunks` are in the file's order, with an empty IDAT.
void read_animation(std::span<const Block> chunks, const FrameDecoder& decode, Picture& picture);

/// Makes the chunks of an animation, which must be written in the order that they are made.
class AnimationChunks {
 public:
  explicit AnimationChunks(const Animation& animation) : animation_(animation) {}

  Block header() const;
  /// Starts the next frame, which replaces the whole of the one before it.
  Block frame_control(const Image& frame);
  Block frame_data(std::span<const uint8_t> rows);

 private:
  const Animation& animation_;
  uint32_t sequence_ = 0;
  size_t frame_ = 0;
};

}  // namespace apps
