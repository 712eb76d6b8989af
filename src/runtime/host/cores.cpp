#include "runtime/host/cores.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <string>
#include <vector>

#include "support/file.h"
#include "support/settings.h"

namespace heddle {
namespace {

constexpr uint64_t kMostThreads = 1024;

/// The contents of `name` in this process's cgroup (version 2) and in each one above it.
std::vector<std::string> cgroup_files(const char* name) {
  const std::string membership = read_file("/proc/self/cgroup").value_or("");
  std::string path;
  if (const size_t at = membership.find("0::/"); at != std::string::npos)
    path = membership.substr(at + 3, membership.find('\n', at) - at - 3);
  if (path == "/") path.clear();
  std::vector<std::string> contents;
  for (;; path.resize(path.rfind('/'))) {
    if (auto text = read_file("/sys/fs/cgroup" + path + "/" + name)) contents.push_back(std::move(*text));
    if (path.empty()) return contents;
  }
}

uint64_t quota_in_cores() {
  std::vector<std::string> limits = cgroup_files("cpu.max");
  if (limits.empty())
    if (const auto quota = read_file("/sys/fs/cgroup/cpu/cpu.cfs_quota_us"))
      limits.push_back(*quota + read_file("/sys/fs/cgroup/cpu/cpu.cfs_period_us").value_or(""));
  uint64_t cores = kMostThreads;
  for (const std::string& limit : limits) {
    char* rest = nullptr;
    const int64_t quota = std::strtoll(limit.c_str(), &rest, 10);
    const int64_t period = std::strtoll(rest, nullptr, 10);
    if (quota > 0 && period > 0) cores = std::min<uint64_t>(cores, (quota + period - 1) / period);
  }
  return cores;
}

uint64_t cores_allowed(pid_t process) {
  cpu_set_t sets[8] = {};
  return sched_getaffinity(process, sizeof sets, sets) == 0 ? CPU_COUNT_S(sizeof sets, sets) : 1;
}

uint32_t count_cores() {
  if (const uint64_t chosen = settings::kThreads.number()) return std::min(chosen, kMostThreads);
  const uint64_t own = cores_allowed(getpid());
  const uint64_t quota = quota_in_cores();
  const LocalRanks ranks = local_ranks();
  if (ranks.count == 1) return std::min(own, quota);
  // The launcher may or may not have bound this rank. Its own mask shows what the ranks have between them.
  const uint64_t shared = std::min(std::max(own, cores_allowed(getppid())), quota);
  return std::clamp<uint64_t>(shared / ranks.count + (ranks.rank < shared % ranks.count), 1, own);
}

}  // namespace

uint32_t usable_cores() {
  static const uint32_t count = count_cores();
  return count;
}

uint64_t usable_memory() {
  uint64_t bytes = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * getpagesize();
  std::vector<std::string> limits = cgroup_files("memory.max");
  if (limits.empty()) limits.push_back(read_file("/sys/fs/cgroup/memory/memory.limit_in_bytes").value_or(""));
  for (const std::string& text : limits)
    if (const uint64_t limit = std::strtoull(text.c_str(), nullptr, 10)) bytes = std::min(bytes, limit);
  return bytes;
}

}  // namespace heddle
