#include "support/format.h"

#include <fmt/format.h>

namespace heddle {

std::string format_list(fmt::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

}  // namespace heddle
