#pragma once
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace apps {

struct Option {
  const char* name;
  bool has_value;
  std::function<void(const std::string& value)> apply;
};

/// Applies the options and returns the other arguments. `--help` prints `help` and exits.
std::vector<std::string> parse_command_line(std::span<char*> arguments, const char* help,
                                            const std::vector<Option>& options);

/// Parses exactly `count` finite numbers with `separator` between them.
std::vector<double> parse_numbers(const std::string& text, size_t count, char separator = ',');

long parse_integer(const std::string& text, long least, long most);

/// In lower case, with its dot.
std::string extension_of(const std::string& path);

/// Runs a program's body. An exception becomes a message and a non-zero exit status.
int run_program(const char* name, const std::function<void()>& body);

}  // namespace apps
