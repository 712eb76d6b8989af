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
  bool verify = false;
};
extern Diagnostics diagnostics;

void read_diagnostic_settings();

/// Writes to standard error in one piece.
void print_diagnostic(std::string_view text);

/// Prints an error that checked mode found, and leaves word for `heddle exec --check`. Repeats are counted, and the
/// counts are printed at exit. Two reports with the same `key` are repeats; the key is what that summary shows.
void report_check_error(std::string_view key, std::string_view text, uint64_t times = 1);

/// Counts a launch for the summary of `--verify`.
enum class Verdict : uint8_t { Same, Differs, NotComparable, NotSampled };
void count_verdict(Verdict verdict);

/// As report_check_error(), for a mistake that need not make the run fail.
void report_check_warning(std::string_view key, std::string_view text);

}  // namespace heddle
