#include <sndfile.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <numbers>

#include "common/fail.h"
#include "common/image.h"
#include "fft/job.h"

namespace apps {
namespace {

constexpr size_t kMaxColumns = 16384;
constexpr size_t kMaxHeight = 2048;
constexpr float kRangeDecibels = 100;

/// A sound file as one channel, read only forwards: seeking in a compressed file is not exact, and ranks must agree.
class Sound {
 public:
  explicit Sound(const std::string& path) : path_(path), file_(sf_open(path.c_str(), SFM_READ, &info_), sf_close) {
    if (!file_)
      fail("cannot read ", path, ": ", access(path.c_str(), R_OK) ? std::strerror(errno) : sf_strerror(nullptr));
    if (info_.frames == SF_COUNT_MAX) fail("cannot read ", path, ": its length is unknown, so it may be truncated");
    if (info_.frames <= 0) fail("cannot read ", path, ": it holds no sound");
  }

  size_t length() const { return info_.frames; }

  /// Samples [start, start + count), with silence past the end.
  std::span<const float> samples(size_t start, size_t count) {
    for (;;) {
      const size_t stale = std::min(start - start_, held_.size());
      held_.erase(held_.begin(), held_.begin() + static_cast<ptrdiff_t>(stale));
      start_ += stale;
      if (start_ == start && held_.size() >= count) return {held_.data(), count};
      read_block();
    }
  }

 private:
  void read_block() {
    constexpr sf_count_t kBlock = 4096;
    std::vector<float> frames(kBlock * info_.channels);
    sf_readf_float(file_.get(), frames.data(), kBlock);
    if (sf_error(file_.get())) fail("cannot read ", path_, ": ", sf_strerror(file_.get()));
    for (auto frame = frames.begin(); frame != frames.end();) {
      float sum = 0;
      for (int channel = 0; channel < info_.channels; channel++) sum += *frame++;
      held_.push_back(sum / static_cast<float>(info_.channels));
    }
  }

  std::string path_;
  SF_INFO info_{};
  std::unique_ptr<SNDFILE, int (*)(SNDFILE*)> file_;
  std::vector<float> held_;
  size_t start_ = 0;  ///< Of held_, in the file.
};

/// Black through purple and orange to white.
void paint(uint8_t* pixel, std::byte level) {
  constexpr float kStops[][3] = {{0, 0, 0}, {60, 10, 110}, {190, 50, 90}, {250, 150, 20}, {255, 255, 230}};
  const float at = static_cast<float>(level) * 4 / 256;
  const int stop = static_cast<int>(at);
  for (int c = 0; c < 3; c++)
    pixel[c] = static_cast<uint8_t>(std::lerp(kStops[stop][c], kStops[stop + 1][c], at - static_cast<float>(stop)));
}

class SpectrogramJob : public Job {
 public:
  SpectrogramJob(const std::string& input, size_t window_size) : sound_(input), window_(window_size) {
    size = window_size;
    if (size < 2) fail("a spectrogram needs a --size of at least 2");
    const size_t beyond_first = std::max(sound_.length(), size) - size;
    hop_ = std::max(size / 2, beyond_first / (kMaxColumns - 1) + 1);
    rows = 1 + (beyond_first + hop_ - 1) / hop_;
    encoded_row_bytes = std::min(size / 2, kMaxHeight);
    // Hann's window, scaled so that a sine wave at full scale has magnitude 1.
    const auto points = static_cast<double>(size);
    for (size_t i = 0; i < size; i++)
      window_[i] =
          static_cast<float>((1 - std::cos(2 * std::numbers::pi * static_cast<double>(i) / points)) * 2 / points);
  }

  void read(size_t first, std::span<std::complex<float>> values) override {
    for (size_t row = 0; row < values.size() / size; row++) {
      const std::span<const float> samples = sound_.samples((first + row) * hop_, size);
      for (size_t i = 0; i < size; i++) values[row * size + i] = samples[i] * window_[i];
    }
  }

  void encode(std::span<const std::complex<float>> values, std::byte* encoded) const override {
    const size_t bins_per_pixel = size / 2 / encoded_row_bytes;
    for (size_t row = 0; row < values.size(); row += size) {
      for (size_t bin = 0; bin < size / 2; bin += bins_per_pixel) {
        float power = 1e-30F;
        for (const auto value : values.subspan(row + bin, bins_per_pixel)) power = std::max(power, std::norm(value));
        const float level = std::clamp(1 + 10 * std::log10(power) / kRangeDecibels, 0.0F, 1.0F);
        *encoded++ = static_cast<std::byte>(255 * level);
      }
    }
  }

  void begin(OutputFile& /*file*/) override { picture_ = Image(rows, encoded_row_bytes, 3, 8); }

  void append(OutputFile& /*file*/, std::span<const std::byte> encoded) override {
    for (auto level = encoded.begin(); level != encoded.end(); column_++)
      for (int y = picture_.height; y-- > 0;) paint(picture_.row(y) + 3 * column_, *level++);
  }

  void finish(OutputFile& file) override { write_image(picture_, file); }

 private:
  Sound sound_;
  std::vector<float> window_;
  size_t hop_ = 0;
  Image picture_{0, 0, 3, 8};
  size_t column_ = 0;
};

}  // namespace

std::unique_ptr<Job> make_spectrogram_job(const std::string& input, size_t size) {
  return std::make_unique<SpectrogramJob>(input, size);
}

}  // namespace apps
