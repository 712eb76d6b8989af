// Runs the chosen scenarios one at a time under guard. This process never calls OpenCL itself.
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "harness.h"

namespace {

constexpr double scenario_seconds = 90;
constexpr size_t memory_cap = size_t(2) << 30;
constexpr rlim_t file_size_cap = 256 << 20;

volatile sig_atomic_t interrupted;

size_t resident_bytes_of_group(pid_t group) {
  size_t total = 0;
  for (const std::string& name : entries_of("/proc")) {
    pid_t pid = atoi(name.c_str());
    size_t pages;
    if (pid > 0 && getpgid(pid) == group &&
        sscanf(read_file("/proc/" + name + "/statm").c_str(), "%*s %zu", &pages) == 1)
      total += pages * getpagesize();
  }
  return total;
}

void confine(const std::string& directory) {
  setpgid(0, 0);
  signal(SIGINT, SIG_DFL);
  signal(SIGTERM, SIG_DFL);
  rlimit no_core{0, 0}, file_size{file_size_cap, file_size_cap};
  REQUIRE(setrlimit(RLIMIT_CORE, &no_core) == 0 && setrlimit(RLIMIT_FSIZE, &file_size) == 0 &&
              chdir(directory.c_str()) == 0,
          "cannot test: confining the process failed");
  write_file("/proc/self/oom_score_adj", "1000");
  int log = open("log", O_WRONLY | O_CREAT | O_APPEND, 0600);
  dup2(log, STDOUT_FILENO);
  dup2(log, STDERR_FILENO);
  close(log);
  setenv("TMPDIR", make_directory("tmp").c_str(), 1);
  use_cache(make_directory("cache"));
}

bool survives(const Scenario& scenario, const std::string& directory, bool verbose) {
  double start = now();
  Child child([&] {
    confine(directory);
    scenario.body();
  });
  for (; child.running(); pause_for(0.02)) {
    if (resident_bytes_of_group(child.pid()) > memory_cap) child.stop("more than 2 GiB of memory");
    if (now() - start > scaled(scenario_seconds)) child.stop(format("timeout after %g s", scaled(scenario_seconds)));
    if (interrupted) child.stop("interrupted");
  }
  kill(-child.pid(), SIGKILL);  // Whatever the scenario left behind in its own process group.

  std::string failure = child.wait();
  std::string detail = failure.empty() ? child.remark() : failure;
  for (char& c : detail)
    if (c == '\n' || c == '\r') c = ' ';
  printf("%-4s %-6s %-30s %5.1f s%s%s\n", failure.empty() ? "ok" : "FAIL",
         scenario.basis == Basis::spec ? "spec" : "beyond", scenario.name.c_str(), now() - start,
         detail.empty() ? "" : "  ", detail.c_str());
  fflush(stdout);
  if (verbose && !failure.empty()) fprintf(stderr, "%.4000s", read_file(directory + "/log").c_str());
  return failure.empty();
}

bool matches(const Scenario& scenario, const std::string& word) {
  if (word == "spec") return scenario.basis == Basis::spec;
  if (word == "beyond") return scenario.basis == Basis::beyond;
  if (word == "load") return scenario.name.starts_with("load/");
  return scenario.name.find(word) != std::string::npos;
}

std::vector<Scenario> choose(const std::vector<std::string>& words) {
  std::vector<Scenario> chosen;
  std::vector<bool> used(words.size());
  for (const Scenario& scenario : scenarios()) {
    bool wanted = words.empty();
    for (size_t i = 0; i < words.size(); ++i)
      if (matches(scenario, words[i])) used[i] = wanted = true;
    if (wanted) chosen.push_back(scenario);
  }
  for (size_t i = 0; i < words.size(); ++i)
    REQUIRE(used[i], "no scenario matches '%s'\nusage: stress [--list] [--verbose] [spec | beyond | part of a name]...",
            words[i].c_str());
  return chosen;
}

}  // namespace

int main(int argc, char** argv) {
  bool list = false, verbose = false;
  std::vector<std::string> words;
  for (int i = 1; i < argc; ++i) {
    if (strcmp(argv[i], "--list") == 0)
      list = true;
    else if (strcmp(argv[i], "--verbose") == 0)
      verbose = true;
    else
      words.push_back(argv[i]);
  }
  std::vector<Scenario> chosen = choose(words);
  if (list) {
    for (const Scenario& scenario : chosen)
      printf("%-6s %s\n", scenario.basis == Basis::spec ? "spec" : "beyond", scenario.name.c_str());
    return 0;
  }

  scaled(1);  // Rejects a bad time factor before anything runs.
  for (int number : {SIGINT, SIGTERM}) signal(number, [](int) { interrupted = 1; });
  struct {
    int survived = 0, total = 0;
  } spec, beyond;
  for (const Scenario& scenario : chosen) {
    std::string directory = built_file("run-XXXXXX");
    REQUIRE(mkdtemp(directory.data()), "cannot create %s", directory.c_str());
    auto& tally = scenario.basis == Basis::spec ? spec : beyond;
    tally.survived += survives(scenario, directory, verbose);
    tally.total += 1;
    if (interrupted) return 130;
  }
  int survived = spec.survived + beyond.survived, total = spec.total + beyond.total;
  printf("%d of %d survived (spec %d/%d, beyond %d/%d)\n", survived, total, spec.survived, spec.total, beyond.survived,
         beyond.total);
  return survived == total ? 0 : 1;
}
