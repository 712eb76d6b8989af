#include "support/format.h"

#include <charconv>

namespace heddle {

void FormatArgument::append_to(std::string& out, bool hexadecimal) const {
  if (kind_ == Kind::Text) {
    out += text_;
    return;
  }
  char digits[24];
  char* end = nullptr;
  if (hexadecimal || kind_ == Kind::Address) {
    out += "0x";
    end = std::to_chars(digits, std::end(digits), bits_, 16).ptr;
  } else if (kind_ == Kind::Signed) {
    end = std::to_chars(digits, std::end(digits), static_cast<int64_t>(bits_)).ptr;
  } else {
    end = std::to_chars(digits, std::end(digits), bits_).ptr;
  }
  out.append(digits, end);
}

std::string format_list(std::string_view pattern, std::initializer_list<FormatArgument> arguments) {
  std::string out;
  const FormatArgument* next = arguments.begin();
  while (!pattern.empty()) {
    const bool hexadecimal = pattern.starts_with("{:#x}");
    if (next != arguments.end() && (hexadecimal || pattern.starts_with("{}"))) {
      (next++)->append_to(out, hexadecimal);
      pattern.remove_prefix(hexadecimal ? 5 : 2);
    } else {
      out += pattern.front();
      pattern.remove_prefix(1);
    }
  }
  return out;
}

}  // namespace heddle
