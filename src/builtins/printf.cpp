// The parts of printf that loop: claiming room for a record, and copying strings into it.
#include "builtins/device.h"
#include "protocol/launch_abi.h"

namespace heddle::builtins {

using protocol::PrintfHeader;

uint32_t reserve_record(PrintfHeader GLOBAL* buffer, uint32_t bytes) EXPORT_AS("reserve_record");
uint32_t string_bytes(const char GENERIC* text) EXPORT_AS("string_bytes");
void copy_string(char GLOBAL* to, const char GENERIC* text, uint32_t item_bytes) EXPORT_AS("copy_string");

/// The record's offset from the header, or 0 if it does not fit.
SLOW_PATH uint32_t reserve_record(PrintfHeader GLOBAL* buffer, uint32_t bytes) {
  uint32_t used = __atomic_load_n(&buffer->used, __ATOMIC_RELAXED);
  while (bytes <= buffer->capacity - used)
    if (__atomic_compare_exchange_n(&buffer->used, &used, used + bytes, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
      return sizeof(PrintfHeader) + used;
  return 0;
}

static bool is_null(const char GENERIC* text) { return reinterpret_cast<uint64_t>(text) == 0; }

/// With the terminator.
SLOW_PATH uint32_t string_bytes(const char GENERIC* text) {
  uint32_t length = 0;
  if (!is_null(text))
    while (text[length] != 0) length++;
  return length + 1;
}

/// The text may have grown since it was measured, so the item's size bounds the copy.
SLOW_PATH void copy_string(char GLOBAL* to, const char GENERIC* text, uint32_t item_bytes) {
  constexpr uint32_t kHeaderAndTerminator = 9;
  uint32_t i = 0;
  if (!is_null(text))
    for (; i + kHeaderAndTerminator < item_bytes && text[i] != 0; i++) to[i] = text[i];
  to[i] = 0;
}

}  // namespace heddle::builtins
