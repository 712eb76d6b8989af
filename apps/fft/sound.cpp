#include "fft/sound.h"

#include <cstdio>
#include <filesystem>

#include "common/fail.h"

namespace apps {

Sound::Sound(const std::string& path) {
  std::error_code absent;
  const bool can_read_again = std::filesystem::is_regular_file(path, absent);
  const std::unique_ptr<Decoder> counter = open_sound(path);
  for (size_t before = 0; counter->read(held_); before = held_.size()) {
    length_ += held_.size() - before;
    if (can_read_again) held_.clear();
  }
  if (length_ == 0) fail("cannot read ", path, ": it holds no sound");
  if (const size_t damaged = counter->damaged_packets())
    std::fprintf(stderr, "heddle fft: note: leaving out %zu damaged packet(s) of %s\n", damaged, path.c_str());
  if (can_read_again) decoder_ = open_sound(path);
}

std::span<const float> Sound::samples(size_t start, size_t count) {
  while (start_ + held_.size() < start + count) {
    const size_t stale = std::min(start - start_, held_.size());
    held_.erase(held_.begin(), held_.begin() + static_cast<ptrdiff_t>(stale));
    start_ += stale;
    if (decoder_ && !decoder_->read(held_)) decoder_.reset();
    if (!decoder_) held_.resize(start + count - start_);
  }
  return {held_.data() + (start - start_), count};
}

}  // namespace apps
