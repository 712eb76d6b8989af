#pragma once
#include <cstdint>
#include <string>
#include <string_view>

namespace heddle::protocol {

/// A record of one printf call is an item for its format and then one for each argument. An item's value follows
/// this header. A string ends with a zero byte, and a pointer is an integer.
struct PrintfItem {
  enum Kind : uint8_t { kFormat, kString, kInteger, kFloat };
  uint32_t size;  ///< With this header and the padding to a multiple of 8.
  Kind kind;
  uint8_t lane_bytes;
  uint8_t lanes;
  uint8_t unused;
};

/// The text that the records print, whatever the host's locale. A conversion that is invalid or has no suitable
/// argument prints as it is written, and a damaged record ends the text.
std::string format_printf_records(std::string_view records);

/// For each argument that `format` takes, the letter of its conversion, or `*`.
std::string printf_conversions(std::string_view format);

}  // namespace heddle::protocol
