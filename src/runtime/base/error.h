#pragma once
#include <string>
#include <string_view>

#include "runtime/base/opencl.h"
#include "support/format.h"

namespace heddle {

/// A failure: the spec's code, and a reason that names the cause.
class Error {
 public:
  template <class... T>
  Error(cl_int code, fmt::format_string<const T&...> pattern, const T&... arguments)
      : code_(code), reason_(format_list(pattern, fmt::make_format_args(arguments...))) {}

  cl_int code() const { return code_; }
  const std::string& reason() const { return reason_; }
  /// "CL_INVALID_VALUE: " and the reason.
  std::string describe() const;

  /// The exception being handled, whatever its type.
  static Error current();

 private:
  cl_int code_;
  std::string reason_;
};

[[noreturn]] void throw_error(cl_int code, fmt::string_view pattern, fmt::format_args arguments);

/// Throws Error unless `condition` holds.
template <class Condition, class... T>
[[gnu::always_inline]] inline void require(const Condition& condition, cl_int code,
                                           fmt::format_string<const T&...> pattern, const T&... arguments) {
  if (!condition) [[unlikely]]
    throw_error(code, pattern, fmt::make_format_args(arguments...));
}

}  // namespace heddle
