#include "fft/decoders/decoder.h"

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
}

#include "common/fail.h"

namespace apps {
namespace {

template <class T, void (*release)(T**)>
using Owned = std::unique_ptr<T, decltype([](T* object) { release(&object); })>;

/// From -1 to 1.
float sample_at(const AVFrame& frame, int channel, int index) {
  const auto format = static_cast<AVSampleFormat>(frame.format);
  const bool planar = av_sample_fmt_is_planar(format);
  const void* data = frame.extended_data[planar ? channel : 0];
  const int at = planar ? index : index * frame.ch_layout.nb_channels + channel;
  switch (av_get_packed_sample_fmt(format)) {
  case AV_SAMPLE_FMT_U8: return static_cast<float>(static_cast<const uint8_t*>(data)[at] - 128) * 0x1p-7F;
  case AV_SAMPLE_FMT_S16: return static_cast<float>(static_cast<const int16_t*>(data)[at]) * 0x1p-15F;
  case AV_SAMPLE_FMT_S32: return static_cast<float>(static_cast<const int32_t*>(data)[at]) * 0x1p-31F;
  case AV_SAMPLE_FMT_S64: return static_cast<float>(static_cast<const int64_t*>(data)[at]) * 0x1p-63F;
  case AV_SAMPLE_FMT_DBL: return static_cast<float>(static_cast<const double*>(data)[at]);
  default: return static_cast<const float*>(data)[at];
  }
}

class FfmpegDecoder final : public Decoder {
 public:
  explicit FfmpegDecoder(std::string path) : path_(std::move(path)) {
    av_log_set_level(AV_LOG_QUIET);
    // The prefix keeps a name from being taken for a URL, and keeps a playlist to local files.
    AVFormatContext* opened = nullptr;
    const int status = avformat_open_input(&opened, ("file:" + path_).c_str(), nullptr, nullptr);
    if (status == AVERROR_INVALIDDATA) fail("cannot read ", path_, ": its format is not recognised");
    check(status);
    file_.reset(opened);
    check(avformat_find_stream_info(file_.get(), nullptr));
    const AVCodec* codec = nullptr;
    stream_ = av_find_best_stream(file_.get(), AVMEDIA_TYPE_AUDIO, -1, -1, &codec, 0);
    if (stream_ == AVERROR_STREAM_NOT_FOUND) fail("cannot read ", path_, ": it holds no sound");
    check(stream_);
    codec_.reset(avcodec_alloc_context3(codec));
    if (!codec_ || !packet_ || !frame_) throw std::bad_alloc();
    check(avcodec_parameters_to_context(codec_.get(), file_->streams[stream_]->codecpar));
    codec_->pkt_timebase = file_->streams[stream_]->time_base;
    check(avcodec_open2(codec_.get(), codec, nullptr));
  }

  bool read(std::vector<float>& samples) override {
    for (int status = 0; (status = avcodec_receive_frame(codec_.get(), frame_.get())) != 0;) {
      if (status == AVERROR_EOF && ends_in_damage_)
        fail("cannot read ", path_, ": it is truncated, or its end is damaged");
      if (status == AVERROR_EOF) return false;
      if (status == AVERROR(EAGAIN)) status = send_packet();
      if (status < 0) {
        ends_in_damage_ = true;
        damaged_packets_++;
      }
    }
    ends_in_damage_ = false;
    const int channels = frame_->ch_layout.nb_channels;
    for (int i = 0; i < frame_->nb_samples; i++) {
      float sum = 0;
      for (int channel = 0; channel < channels; channel++) sum += sample_at(*frame_, channel, i);
      samples.push_back(sum / static_cast<float>(channels));
    }
    return true;
  }

  size_t damaged_packets() const override { return damaged_packets_; }

 private:
  int send_packet() {
    av_packet_unref(packet_.get());
    const int status = av_read_frame(file_.get(), packet_.get());
    if (status == AVERROR_EOF) return avcodec_send_packet(codec_.get(), nullptr);
    check(status);
    return packet_->stream_index == stream_ ? avcodec_send_packet(codec_.get(), packet_.get()) : 0;
  }

  void check(int status) const {
    char reason[AV_ERROR_MAX_STRING_SIZE];
    if (status == AVERROR_EOF) fail("cannot read ", path_, ": it is empty or truncated");
    if (status < 0) fail("cannot read ", path_, ": ", av_make_error_string(reason, sizeof reason, status));
  }

  std::string path_;
  Owned<AVFormatContext, avformat_close_input> file_;
  Owned<AVCodecContext, avcodec_free_context> codec_;
  Owned<AVPacket, av_packet_free> packet_{av_packet_alloc()};
  Owned<AVFrame, av_frame_free> frame_{av_frame_alloc()};
  int stream_ = 0;
  size_t damaged_packets_ = 0;
  bool ends_in_damage_ = false;
};

}  // namespace

std::unique_ptr<Decoder> open_sound(const std::string& path) { return std::make_unique<FfmpegDecoder>(path); }

}  // namespace apps
