#include <algorithm>
#include <numbers>

#include "common/fail.h"
#include "common/image.h"
#include "fft/job.h"
#include "fft/sound.h"

namespace apps {
namespace {

constexpr size_t kMaxColumns = 16384;
constexpr size_t kMaxHeight = 2048;
constexpr float kRangeDecibels = 100;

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

  void read(size_t first, std::span<Complex> values) override {
    for (size_t row = 0; row < values.size() / size; row++) {
      const std::span<const float> samples = sound_.samples((first + row) * hop_, size);
      for (size_t i = 0; i < size; i++) values[row * size + i] = samples[i] * window_[i];
    }
  }

  void encode(std::span<const Complex> values, std::byte* encoded) const override {
    const size_t bins = size / 2, height = encoded_row_bytes;
    for (size_t row = 0; row < values.size(); row += size) {
      for (size_t y = 0; y < height; y++) {
        float power = 1e-30F;
        for (size_t bin = y * bins / height; bin < (y + 1) * bins / height; bin++)
          power = std::max(power, std::norm(std::complex<float>(values[row + bin])));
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
