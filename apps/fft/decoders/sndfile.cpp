// For builds that bring their libraries along: FFmpeg's are hundreds of MiB, and under the GPL.
#include <sndfile.h>

#include <numeric>

#include "common/fail.h"
#include "fft/decoders/decoder.h"

namespace apps {
namespace {

class SndfileDecoder final : public Decoder {
 public:
  explicit SndfileDecoder(const std::string& path)
      : path_(path), file_(sf_open(path.c_str(), SFM_READ, &info_), sf_close) {
    check();
  }

  bool read(std::vector<float>& samples) override {
    constexpr sf_count_t kFrames = 4096;
    std::vector<float> frames(kFrames * info_.channels);
    const sf_count_t count = sf_readf_float(file_.get(), frames.data(), kFrames);
    check();
    for (auto frame = frames.begin(); frame < frames.begin() + count * info_.channels; frame += info_.channels)
      samples.push_back(std::accumulate(frame, frame + info_.channels, 0.0F) / static_cast<float>(info_.channels));
    return count > 0;
  }

 private:
  void check() const {
    if (!file_ || sf_error(file_.get())) fail("cannot read ", path_, ": ", sf_strerror(file_.get()));
  }

  std::string path_;
  SF_INFO info_{};
  std::unique_ptr<SNDFILE, int (*)(SNDFILE*)> file_;
};

}  // namespace

std::unique_ptr<Decoder> open_sound(const std::string& path) { return std::make_unique<SndfileDecoder>(path); }

}  // namespace apps
