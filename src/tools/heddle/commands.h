#pragma once
#include <span>
#include <stdexcept>
#include <string_view>

#include "support/format.h"

/// The subcommands of `heddle`. Each takes the arguments after its name, which end in a null pointer just past the
/// span, and returns the exit status.
namespace heddle::command {

using Arguments = std::span<char*>;

int cache(Arguments arguments);
int compile(Arguments arguments);
int devices(Arguments arguments);
int exec(Arguments arguments);
int explain(Arguments arguments);

/// Replaces this process with the program `name` of apps/, which sees Heddle beside the installed platforms.
int run_app(std::string_view name, Arguments arguments);

inline bool is_help(std::string_view argument) { return argument == "--help" || argument == "-h"; }

template <class... T>
[[noreturn]] void fail(fmt::format_string<const T&...> pattern, const T&... arguments) {
  throw std::runtime_error(format_list(pattern, fmt::make_format_args(arguments...)));
}

}  // namespace heddle::command
