#include "protocol/printf_format.h"

#include <algorithm>
#include <bit>
#include <cinttypes>
#include <clocale>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <optional>
#include <span>
#include <vector>

namespace heddle::protocol {
namespace {

constexpr int kAbsent = -1;
constexpr int kFromArgument = -2;
constexpr int kMaxField = 1 << 16;  // Of a width or a precision.

/// %[flags][width][.precision][vN][length]letter
struct Conversion {
  std::string_view text;
  std::string flags;
  int width = kAbsent;
  int precision = kAbsent;
  unsigned integer_bytes = 0;  ///< From the length modifier, if that narrows.
  char letter = 0;             ///< 0 if the conversion is invalid.
};

bool is_one_of(char c, std::string_view set) { return set.find(c) != std::string_view::npos; }

/// Takes one conversion from `format`, which starts with its percent sign.
Conversion take_conversion(std::string_view& format) {
  size_t at = 1;
  auto accept = [&](std::string_view set) {
    const bool found = at < format.size() && is_one_of(format[at], set);
    if (found) at++;
    return found;
  };
  auto number = [&](int if_none) {
    if (accept("*")) return kFromArgument;
    int value = if_none;
    while (accept("0123456789")) value = std::min(std::max(value, 0) * 10 + (format[at - 1] - '0'), kMaxField);
    return value;
  };
  Conversion conversion;
  while (accept("-+ #0")) conversion.flags += format[at - 1];
  conversion.width = number(kAbsent);
  if (accept(".")) conversion.precision = number(0);
  if (accept("v")) number(0);  // The argument knows its own length.
  if (accept("h")) conversion.integer_bytes = accept("h") ? 1 : 2;
  while (accept("lzt")) conversion.integer_bytes = 0;
  if (accept("diouxXfFeEgGaAcsp%")) conversion.letter = format[at - 1];
  conversion.text = format.substr(0, at);
  format.remove_prefix(at);
  return conversion;
}

struct Item {
  PrintfItem header;
  std::string_view value;

  std::string_view text() const { return value.substr(0, value.find('\0')); }
  bool is_number() const { return header.kind == PrintfItem::kInteger || header.kind == PrintfItem::kFloat; }

  uint64_t bits(size_t lane) const {
    uint64_t result = 0;
    std::memcpy(&result, value.data() + lane * header.lane_bytes, header.lane_bytes);
    return result;
  }

  double real(size_t lane) const {
    const uint64_t raw = bits(lane);
    if (header.lane_bytes == 8) return std::bit_cast<double>(raw);
    if (header.lane_bytes == 4) return std::bit_cast<float>(static_cast<uint32_t>(raw));
    const int exponent = static_cast<int>(raw >> 10 & 31);
    const int fraction = static_cast<int>(raw & 1023);
    double size = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25);
    if (exponent == 31) size = fraction == 0 ? INFINITY : NAN;
    return (raw & 0x8000) != 0 ? -size : size;
  }
};

std::optional<Item> take_item(std::string_view& records) {
  Item item{};
  if (records.size() < sizeof item.header) return std::nullopt;
  std::memcpy(&item.header, records.data(), sizeof item.header);
  if (item.header.size < sizeof item.header || item.header.size > records.size()) return std::nullopt;
  item.value = records.substr(sizeof item.header, item.header.size - sizeof item.header);
  const size_t lane_bytes = item.header.lane_bytes;
  if (item.is_number() && (lane_bytes == 0 || lane_bytes > 8 || item.header.lanes == 0 ||
                           lane_bytes * item.header.lanes > item.value.size()))
    return std::nullopt;
  records.remove_prefix(item.header.size);
  return item;
}

template <class T>
void append(std::string& out, const Conversion& conversion, const std::string& ending, T value) {
  std::string format = "%" + conversion.flags;
  if (conversion.width > 0) format += std::to_string(conversion.width);
  if (conversion.precision >= 0) format += "." + std::to_string(conversion.precision);
  format += ending;
  const int length = std::snprintf(nullptr, 0, format.c_str(), value);
  if (length <= 0) return;
  const size_t start = out.size();
  out.resize(start + length);
  std::snprintf(out.data() + start, length + size_t{1}, format.c_str(), value);
}

void append_integer(std::string& out, Conversion conversion, const Item& item, size_t lane) {
  unsigned bytes = item.header.lane_bytes;
  if (conversion.integer_bytes != 0) bytes = std::min(bytes, conversion.integer_bytes);
  const unsigned spare = 64 - 8 * bytes;
  const uint64_t at_top = item.bits(lane) << spare;
  if (conversion.letter == 'p') {
    std::string address;
    append(address, {.precision = 16}, PRIx64, at_top >> spare);
    conversion.precision = kAbsent;
    append(out, conversion, "s", ("0x" + address).c_str());
  } else if (conversion.letter == 'c') {
    append(out, conversion, "c", static_cast<int>(item.bits(lane) & 0xff));
  } else if (is_one_of(conversion.letter, "di")) {
    append(out, conversion, PRId64, static_cast<int64_t>(at_top) >> spare);
  } else {
    append(out, conversion, {'l', 'l', conversion.letter}, static_cast<unsigned long long>(at_top >> spare));
  }
}

/// Returns false, with nothing appended, if the arguments do not suit.
bool append_conversion(std::string& out, Conversion conversion, std::span<const Item>& arguments) {
  auto next = [&](PrintfItem::Kind kind) -> const Item* {
    if (arguments.empty()) return nullptr;
    const Item& item = arguments.front();
    arguments = arguments.subspan(1);
    return item.header.kind == kind ? &item : nullptr;
  };
  for (int* field : {&conversion.width, &conversion.precision}) {
    if (*field != kFromArgument) continue;
    const Item* item = next(PrintfItem::kInteger);
    if (!item) return false;
    *field = std::clamp(static_cast<int>(item->bits(0)), -kMaxField, kMaxField);
  }
  if (conversion.text.find('*') < conversion.text.find('.') && conversion.width < 0) {
    conversion.flags += '-';
    conversion.width = -conversion.width;
  }

  if (conversion.letter == 's') {
    const Item* item = next(PrintfItem::kString);
    if (item) append(out, conversion, "s", std::string(item->text()).c_str());
    return item != nullptr;
  }
  const bool real = is_one_of(conversion.letter, "fFeEgGaA");
  const Item* item = next(real ? PrintfItem::kFloat : PrintfItem::kInteger);
  if (!item) return false;
  for (size_t lane = 0; lane < item->header.lanes; lane++) {
    if (lane > 0) out += ',';
    if (real)
      append(out, conversion, {conversion.letter}, item->real(lane));
    else
      append_integer(out, conversion, *item, lane);
  }
  return true;
}

std::string_view take_plain_text(std::string_view& format) {
  const std::string_view text = format.substr(0, format.find('%'));
  format.remove_prefix(text.size());
  return text;
}

void append_record(std::string& out, std::string_view format, std::span<const Item> arguments) {
  while (out += take_plain_text(format), !format.empty()) {
    const Conversion conversion = take_conversion(format);
    if (conversion.letter == '%')
      out += '%';
    else if (conversion.letter == 0 || !append_conversion(out, conversion, arguments))
      out += conversion.text;
  }
}

/// Puts this thread alone in the C locale.
class PlainLocale {
 public:
  PlainLocale() : plain_(newlocale(LC_ALL_MASK, "C", nullptr)), before_(uselocale(plain_)) {}
  PlainLocale(const PlainLocale&) = delete;
  PlainLocale& operator=(const PlainLocale&) = delete;
  ~PlainLocale() {
    uselocale(before_);
    if (plain_) freelocale(plain_);
  }

 private:
  locale_t plain_;
  locale_t before_;
};

}  // namespace

std::string format_printf_records(std::string_view records) {
  const PlainLocale locale;
  std::vector<Item> items;
  while (std::optional<Item> item = take_item(records)) items.push_back(*item);
  auto is_format = [](const Item& item) { return item.header.kind == PrintfItem::kFormat; };
  std::string out;
  for (auto format = std::ranges::find_if(items, is_format); format != items.end();) {
    const auto end = std::find_if(format + 1, items.end(), is_format);
    append_record(out, format->text(), {format + 1, end});
    format = end;
  }
  return out;
}

std::string printf_conversions(std::string_view format) {
  std::string letters;
  while (take_plain_text(format), !format.empty()) {
    const Conversion conversion = take_conversion(format);
    if (conversion.letter == 0 || conversion.letter == '%') continue;
    if (conversion.width == kFromArgument) letters += '*';
    if (conversion.precision == kFromArgument) letters += '*';
    letters += conversion.letter;
  }
  return letters;
}

}  // namespace heddle::protocol
