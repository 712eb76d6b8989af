#include "runtime/programs/differences.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>

#include "support/format.h"

namespace heddle {
namespace {

struct Scalar {
  std::string_view name;
  size_t size = 1;
  uint64_t infinity = 0;  ///< Its bits, for a floating-point type.

  bool is_nan(uint64_t bits) const { return infinity != 0 && (bits & (UINT64_MAX >> (65 - 8 * size))) > infinity; }
  std::string text(uint64_t bits) const {
    if (name == "float") return format("{} ({:#x})", std::bit_cast<float>(static_cast<uint32_t>(bits)), bits);
    if (name == "double") return format("{} ({:#x})", std::bit_cast<double>(bits), bits);
    if (name.empty() || name == "half") return format("{:#x}", bits);
    const size_t spare = 64 - 8 * size;
    return name.front() == 'u' ? format("{}", bits) : format("{}", static_cast<int64_t>(bits << spare) >> spare);
  }
};

constexpr Scalar kScalars[] = {{"char", 1},
                               {"uchar", 1},
                               {"short", 2},
                               {"ushort", 2},
                               {"int", 4},
                               {"uint", 4},
                               {"long", 8},
                               {"ulong", 8},
                               {"half", 2, 0x7c00},
                               {"float", 4, 0x7f800000},
                               {"double", 8, 0x7ff0000000000000}};

struct Layout {
  Scalar scalar;
  size_t lanes = 1;
};

/// Any other type is taken as bytes.
Layout layout_of(std::string_view type_name) {
  const size_t end = std::min(type_name.find_first_of("0123456789*"), type_name.size());
  const auto* scalar = std::ranges::find(kScalars, type_name.substr(0, end), &Scalar::name);
  Layout layout;
  const char* rest = std::from_chars(type_name.begin() + end, type_name.end(), layout.lanes).ptr;
  if (scalar == std::end(kScalars) || std::string_view(rest, type_name.end()) != "*" || layout.lanes == 0) return {};
  layout.scalar = *scalar;
  return layout;
}

uint64_t bits_of(std::string_view bytes) {
  uint64_t bits = 0;
  std::memcpy(&bits, bytes.data(), bytes.size());
  return bits;
}

}  // namespace

std::optional<std::string> first_difference(std::string_view type_name, std::string_view got, std::string_view wanted) {
  if (got == wanted) return std::nullopt;
  const Layout layout = layout_of(type_name);
  const size_t size = layout.scalar.size, room = layout.lanes == 3 ? 4 : layout.lanes;
  for (size_t at = 0; at < got.size(); at += size) {
    const uint64_t a = bits_of(got.substr(at, size)), b = bits_of(wanted.substr(at, size));
    const size_t lane = at / size % room;
    if (a == b || lane >= layout.lanes || (layout.scalar.is_nan(a) && layout.scalar.is_nan(b))) continue;
    const std::string component = layout.lanes > 1 ? format(".s{:x}", lane) : "";
    return format("{} {}{} is {}, and the reference gives {}", layout.scalar.name.empty() ? "byte" : "element",
                  at / size / room, component, layout.scalar.text(a), layout.scalar.text(b));
  }
  return std::nullopt;
}

}  // namespace heddle
