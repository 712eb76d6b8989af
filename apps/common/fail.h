#pragma once
#include <sstream>
#include <stdexcept>

namespace apps {

/// Ends the program's work with a message made of `parts`.
template <class... Parts>
[[noreturn]] void fail(const Parts&... parts) {
  std::ostringstream message;
  (message << ... << parts);
  throw std::runtime_error(message.str());
}

}  // namespace apps
