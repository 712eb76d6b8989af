#include "devices/cuda/boxes.h"

#include <algorithm>
#include <cstring>

#include "devices/cuda/session.h"

namespace heddle::cuda {
namespace {

void copy_rows(StreamHandle stream, uint64_t to, uint64_t to_pitch, uint64_t from, uint64_t from_pitch, uint64_t bytes,
               uint64_t rows) {
  if (rows > 1 && std::max(to_pitch, from_pitch) <= INT32_MAX) {
    const Copy2d rectangle{{.address = from, .pitch = from_pitch}, {.address = to, .pitch = to_pitch}, bytes, rows};
    return Session::check(driver().copy_2d(&rectangle, stream), "copy memory");
  }
  for (uint64_t row = 0; row < rows; ++row)
    Session::check(driver().copy(to + row * to_pitch, from + row * from_pitch, bytes, stream), "copy memory");
}

/// CUDA fills only with words. A longer pattern is written once, and then what is done is doubled.
void fill_row(StreamHandle stream, const Fill& fill, uint64_t to, uint64_t bytes) {
  const char* pattern = fill.pattern.data();
  const auto repeats_every = [&](size_t period) {
    return std::memcmp(pattern, pattern + period, fill.pattern.size() - period) == 0;
  };
  const auto word = [&](size_t at) {
    uint32_t value = 0;
    std::memcpy(&value, pattern + at, sizeof value);
    return value;
  };
  if (repeats_every(1)) return Session::check(driver().fill_bytes(to, pattern[0], bytes, stream), "fill memory");
  const bool in_words = (to | bytes) % 4 == 0;
  if (in_words && repeats_every(4))
    return Session::check(driver().fill_words(to, word(0), bytes / 4, stream), "fill memory");
  for (size_t at = 0; at < fill.pattern_size; at += in_words ? 4 : 1)
    Session::check(in_words ? driver().fill_words(to + at, word(at), 1, stream)
                            : driver().fill_bytes(to + at, pattern[at], 1, stream),
                   "fill memory");
  for (uint64_t done = fill.pattern_size; done < bytes; done *= 2)
    copy_rows(stream, to + done, 0, to, 0, std::min(done, bytes - done), 1);
}

}  // namespace

void copy_box(StreamHandle stream, const Copy& copy, uint64_t to, uint64_t from) {
  const Extent& region = copy.region;
  if (copy.from.is_dense(region) && copy.to.is_dense(region))
    return copy_rows(stream, to, 0, from, 0, copy.bytes_moved(), 1);
  if (region[1] == 1)
    return copy_rows(stream, to, copy.to.slice_pitch, from, copy.from.slice_pitch, region[0], region[2]);
  for (uint64_t z = 0; z < region[2]; ++z)
    copy_rows(stream, to + z * copy.to.slice_pitch, copy.to.row_pitch, from + z * copy.from.slice_pitch,
              copy.from.row_pitch, region[0], region[1]);
}

void fill_box(StreamHandle stream, const Fill& fill, uint64_t to) {
  const auto [bytes, rows, slices] = fill.region;
  if (fill.to.is_dense(fill.region)) return fill_row(stream, fill, to, fill.bytes_moved());
  const uint64_t pitch = fill.to.row_pitch;
  fill_row(stream, fill, to, bytes);
  for (uint64_t done = 1; done < rows; done *= 2)
    copy_rows(stream, to + done * pitch, pitch, to, pitch, bytes, std::min(done, rows - done));
  for (uint64_t z = 1; z < slices; ++z) copy_rows(stream, to + z * fill.to.slice_pitch, pitch, to, pitch, bytes, rows);
}

}  // namespace heddle::cuda
