#pragma once
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>

namespace heddle {

/// One argument of format(): an integer, an enumerator, an address or text.
class FormatArgument {
 public:
  template <class T>
  FormatArgument(const T& value) {  // NOLINT(google-explicit-constructor)
    if constexpr (std::is_convertible_v<const T&, std::string_view>) {
      kind_ = Kind::Text;
      text_ = value;
    } else if constexpr (std::is_pointer_v<T>) {
      kind_ = Kind::Address;
      bits_ = reinterpret_cast<uintptr_t>(value);
    } else {
      static_assert(std::is_integral_v<T> || std::is_enum_v<T>);
      kind_ = std::is_signed_v<T> ? Kind::Signed : Kind::Unsigned;
      bits_ = static_cast<uint64_t>(value);
    }
  }
  void append_to(std::string& out, bool hexadecimal) const;

 private:
  enum class Kind : uint8_t { Signed, Unsigned, Address, Text };
  Kind kind_;
  uint64_t bits_ = 0;
  std::string_view text_;
};

std::string format_list(std::string_view pattern, std::initializer_list<FormatArgument> arguments);

/// Replaces each `{}` or `{:#x}` with the next argument, whatever the locale. Other braces stand for themselves.
template <class... T>
std::string format(std::string_view pattern, const T&... arguments) {
  return format_list(pattern, {FormatArgument(arguments)...});
}

}  // namespace heddle
