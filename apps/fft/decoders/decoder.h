#pragma once
#include <memory>
#include <string>
#include <vector>

namespace apps {

/// Reads a sound file from its start, as one channel.
class Decoder {
 public:
  virtual ~Decoder() = default;

  /// Appends the next samples, each the mean of the channels. False at the end.
  virtual bool read(std::vector<float>& samples) = 0;
  /// Those that have been left out so far.
  virtual size_t damaged_packets() const { return 0; }
};

/// With the library that the build chose.
std::unique_ptr<Decoder> open_sound(const std::string& path);

}  // namespace apps
