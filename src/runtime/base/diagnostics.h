#pragma once
#include <cstdint>
#include <string_view>

namespace heddle {

/// What the user has asked Heddle to tell. Fixed before the first object is made.
struct Diagnostics {
  bool log = false;
  bool check = false;
  bool explain = false;
  bool trace = false;
};
extern Diagnostics diagnostics;

void read_diagnostic_settings();

/// Writes to standard error in one piece.
void print_diagnostic(std::string_view text);

/// Prints an error that checked mode found, and leaves word for `heddle exec --check`. Repeats are counted, and the
/// counts are printed at exit. Two reports with the same `key` are repeats; the key is what that summary shows.
void report_check_error(std::string_view key, std::string_view text, uint64_t times = 1);

/// The same for a mistake that need not make the run fail.
void report_check_warning(std::string_view key, std::string_view text);

}  // namespace heddle
