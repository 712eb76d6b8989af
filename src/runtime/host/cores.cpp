#include "runtime/host/cores.h"

#include <dlfcn.h>
#include <link.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>

#include <string>
#include <utility>
#include <vector>

#include "support/file.h"
#include "support/format.h"
#include "support/settings.h"

namespace heddle {
namespace {

constexpr uint64_t kMostThreads = 1024;

/// The folders of this process's cgroup and of each one above it. Version 2 has one hierarchy, and version 1 one for
/// each controller.
std::vector<std::string> cgroup_folders(std::string_view controller) {
  std::vector<std::string> folders;
  const std::string membership = read_file("/proc/self/cgroup").value_or("0::/\n");
  for (size_t start = 0, end = 0; (end = membership.find('\n', start)) != std::string::npos; start = end + 1) {
    // Each line is NUMBER:CONTROLLERS:PATH.
    const size_t first = membership.find(':', start) + 1, second = membership.find(':', first);
    if (second >= end) continue;
    const std::string controllers = membership.substr(first, second - first);
    std::string path = membership.substr(second + 1, end - second - 1);
    if (!controllers.empty() && ("," + controllers + ",").find(format(",{},", controller)) == std::string::npos)
      continue;
    const std::string root = controllers.empty() ? "/sys/fs/cgroup" : format("/sys/fs/cgroup/{}", controller);
    for (; path.size() > 1 && path.front() == '/'; path.resize(path.rfind('/'))) folders.push_back(root + path);
    folders.push_back(root);
  }
  return folders;
}

uint64_t quota_in_cores() {
  uint64_t cores = kMostThreads;
  for (const std::string& folder : cgroup_folders("cpu")) {
    const auto text = [&](const char* name) { return read_file(folder + name).value_or(""); };
    std::string limit = text("/cpu.max");
    if (limit.empty()) limit = text("/cpu.cfs_quota_us") + text("/cpu.cfs_period_us");
    char* rest = nullptr;
    const int64_t quota = std::strtoll(limit.c_str(), &rest, 10);
    const int64_t period = std::strtoll(rest, nullptr, 10);
    if (quota > 0 && period > 0) cores = std::min<uint64_t>(cores, (quota + period - 1) / period);
  }
  return cores;
}

/// An OpenMP library that is told to bind its threads pins the main one too. Its places are what the process had.
void add_openmp_places(const char* path, CoreSet& cores) {
  void* library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
  if (!library) return;
  const auto places = reinterpret_cast<int (*)()>(dlsym(library, "omp_get_num_places"));
  const auto size_of = reinterpret_cast<int (*)(int)>(dlsym(library, "omp_get_place_num_procs"));
  const auto list = reinterpret_cast<void (*)(int, int*)>(dlsym(library, "omp_get_place_proc_ids"));
  for (int place = 0; places && size_of && list && place < places(); ++place) {
    std::vector<int> ids(size_of(place));
    list(place, ids.data());
    for (const int id : ids) CPU_SET_S(id, sizeof cores.sets, cores.sets);
  }
  dlclose(library);
}

CoreSet find_process_cores() {
  CoreSet cores = CoreSet::of(getpid());
  if (!std::ranges::any_of(std::array{"OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY", "KMP_AFFINITY"},
                           secure_getenv))
    return cores;
  std::vector<std::string> libraries;
  const auto note = [](dl_phdr_info* loaded, size_t /*size*/, void* all) {
    if (std::strstr(loaded->dlpi_name, "omp"))
      static_cast<std::vector<std::string>*>(all)->emplace_back(loaded->dlpi_name);
    return 0;
  };
  dl_iterate_phdr(note, &libraries);
  for (const std::string& path : libraries) add_openmp_places(path.c_str(), cores);
  return cores;
}

const CoreSet& process_cores() {
  static const CoreSet cores = find_process_cores();
  return cores;
}

uint32_t count_cores() {
  if (const uint64_t chosen = settings::kThreads.number()) return std::min(chosen, kMostThreads);
  const uint64_t own = process_cores().count();
  const uint64_t quota = quota_in_cores();
  const LocalRanks ranks = local_ranks();
  if (ranks.count == 1) return std::min(own, quota);
  // The launcher may or may not have bound this rank. Its own mask shows what the ranks have between them.
  const uint64_t shared = std::min(std::max(own, CoreSet::of(getppid()).count()), quota);
  return std::clamp<uint64_t>(shared / ranks.count + (ranks.rank < shared % ranks.count), 1, own);
}

}  // namespace

CoreSet CoreSet::of(pid_t thread) {
  CoreSet cores;
  sched_getaffinity(thread, sizeof cores.sets, cores.sets);
  return cores;
}

uint64_t CoreSet::count() const { return std::max(CPU_COUNT_S(sizeof sets, sets), 1); }

void CoreDetour::begin(pid_t thread) {
  usual_ = CoreSet::of(thread);
  const int here = sched_getcpu();
  if (here < 0 || usual_.count() == 1 || !CPU_ISSET_S(here, sizeof usual_.sets, usual_.sets)) return;
  CoreSet others = usual_;
  CPU_CLR_S(here, sizeof others.sets, others.sets);
  is_on_ = sched_setaffinity(thread, sizeof others.sets, others.sets) == 0;
}

void CoreDetour::end() {
  if (std::exchange(is_on_, false)) sched_setaffinity(0, sizeof usual_.sets, usual_.sets);
}

uint32_t usable_cores() {
  static const uint32_t count = count_cores();
  return count;
}

void use_all_cores() { sched_setaffinity(0, sizeof process_cores().sets, process_cores().sets); }

uint64_t usable_memory() {
  uint64_t bytes = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * getpagesize();
  for (const std::string& folder : cgroup_folders("memory"))
    for (const char* name : {"/memory.max", "/memory.limit_in_bytes"})
      if (const uint64_t limit = std::strtoull(read_file(folder + name).value_or("").c_str(), nullptr, 10))
        bytes = std::min(bytes, limit);
  return bytes;
}

}  // namespace heddle
