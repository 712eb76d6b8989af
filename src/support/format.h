#pragma once
#include <fmt/core.h>

#include <string>

namespace heddle {

/// fmt::vformat, compiled once. The driver takes {fmt} as headers, so that it needs no library of the host's.
std::string format_list(fmt::string_view pattern, fmt::format_args arguments);

template <class... T>
std::string format(fmt::format_string<T...> pattern, T&&... arguments) {
  return format_list(pattern, fmt::make_format_args(arguments...));
}

}  // namespace heddle
