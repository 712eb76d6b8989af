#include "common/command_line.h"

#include <getopt.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <filesystem>

#include "common/compute.h"
#include "common/fail.h"

namespace apps {

std::vector<std::string> parse_command_line(std::span<char*> arguments, const char* help,
                                            const std::vector<Option>& options) {
  constexpr int kFirstCode = 256;
  std::vector<option> table{{"help", no_argument, nullptr, 'h'}};
  for (int code = kFirstCode; const Option& entry : options)
    table.push_back({entry.name, entry.has_value ? required_argument : no_argument, nullptr, code++});
  table.push_back({});

  const int count = static_cast<int>(arguments.size());
  for (int code = 0; (code = getopt_long(count, arguments.data(), ":h", table.data(), nullptr)) != -1;) {
    if (code == 'h') {
      std::fputs(help, stdout);
      std::exit(0);
    }
    if (code == ':') fail(arguments[optind - 1], " needs a value");
    if (code == '?' && optopt > 0 && optopt < kFirstCode) fail("unknown option -", char(optopt), "; see --help");
    if (code == '?') fail("unknown option ", arguments[optind - 1], "; see --help");
    const Option& entry = options[code - kFirstCode];
    try {
      entry.apply(optarg ? optarg : "");
    } catch (const std::runtime_error& error) {
      fail("--", entry.name, ": ", error.what());
    }
  }
  return {arguments.begin() + optind, arguments.end()};
}

std::vector<double> parse_numbers(const std::string& text, size_t count, char separator) {
  std::vector<double> numbers;
  for (size_t start = 0; start <= text.size();) {
    const size_t stop = std::min(text.find(separator, start), text.size());
    const std::string word = text.substr(start, stop - start);
    char* end = nullptr;
    numbers.push_back(std::strtod(word.c_str(), &end));
    if (word.empty() || *end || !std::isfinite(static_cast<float>(numbers.back())))
      fail("'", word, "' is not a finite number");
    start = stop + 1;
  }
  if (numbers.size() != count) fail("'", text, "' has ", numbers.size(), " numbers, not ", count);
  return numbers;
}

long parse_integer(const std::string& text, long least, long most) {
  char* end = nullptr;
  const long value = std::strtol(text.c_str(), &end, 10);
  if (text.empty() || *end || value < least || value > most)
    fail("'", text, "' is not a whole number from ", least, " to ", most);
  return value;
}

std::string extension_of(const std::string& path) {
  std::string extension = std::filesystem::path(path).extension();
  for (char& letter : extension) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return extension;
}

int run_program(const char* name, const std::function<void()>& body) {
  std::signal(SIGXFSZ, SIG_IGN);  // A write past `ulimit -f` then fails like one to a full disk.
  try {
    body();
    return 0;
  } catch (const cl::Error& error) {
    std::fprintf(stderr, "%s: %s\n", name, describe(error).c_str());
  } catch (const std::bad_alloc&) {
    std::fprintf(stderr, "%s: out of memory\n", name);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s: %s\n", name, error.what());
  }
  return 1;
}

}  // namespace apps
