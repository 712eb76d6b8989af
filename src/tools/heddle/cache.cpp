#include <cstdio>
#include <filesystem>
#include <vector>

#include "support/settings.h"
#include "tools/heddle/commands.h"

namespace heddle::command {
namespace {

namespace fs = std::filesystem;

constexpr const char* kHelp = R"(Usage: heddle cache [clear]
Shows where compiled kernels are kept and how much room they take. `clear` removes them, which is safe at any time.
)";

/// The user may have pointed the cache at a folder with other files in it.
std::vector<fs::path> entries_of(const fs::path& folder) {
  std::vector<fs::path> entries;
  if (!exists(folder)) return entries;
  for (const auto& entry : fs::directory_iterator(folder))
    if (entry.path().string().ends_with(kCacheSuffix) && !entry.is_directory()) entries.push_back(entry.path());
  return entries;
}

}  // namespace

int cache(Arguments arguments) {
  if (!arguments.empty() && is_help(arguments.back())) return std::fputs(kHelp, stdout) < 0;
  const bool clearing = !arguments.empty();
  if (clearing && (arguments.size() > 1 || arguments[0] != std::string_view("clear")))
    fail("unknown argument '{}'; see --help", arguments.back());
  const std::string folder = cache_directory();
  if (folder.empty()) fail("there is no cache, because neither HOME nor {} is set", settings::kCacheDirectory.name);

  const std::vector<fs::path> entries = entries_of(folder);
  double mebibytes = 0;
  for (const fs::path& entry : entries) {
    std::error_code gone;  // A running program may evict an entry at any moment.
    const uintmax_t bytes = file_size(entry, gone);
    if (!gone) mebibytes += static_cast<double>(bytes) / (1 << 20);
    if (clearing) fs::remove(entry);
  }
  if (clearing)
    std::printf("Removed %zu entries (%.1f MiB) from %s\n", entries.size(), mebibytes, folder.c_str());
  else
    std::printf("%s\n%zu entries, %.1f MiB of at most %ju MiB%s\n", folder.c_str(), entries.size(), mebibytes,
                uintmax_t{settings::kCacheMebibytes.number()}, settings::kCache.enabled() ? "" : " (turned off)");
  return 0;
}

}  // namespace heddle::command
