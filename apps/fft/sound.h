#pragma once
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "fft/decoders/decoder.h"

namespace apps {

/// A sound file as one channel. Its length is counted by decoding it, since a header may lack it or be wrong. Then it
/// is read only forwards: seeking in a compressed file is not exact, and ranks must agree.
class Sound {
 public:
  explicit Sound(const std::string& path);

  size_t length() const { return length_; }

  /// Samples [start, start + count), with silence past the end.
  std::span<const float> samples(size_t start, size_t count);

 private:
  std::unique_ptr<Decoder> decoder_;
  size_t length_ = 0;
  std::vector<float> held_;
  size_t start_ = 0;  ///< Of held_, in the file.
};

}  // namespace apps
