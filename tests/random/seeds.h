#pragma once
#include <cstdlib>
#include <numeric>
#include <vector>

namespace heddle::test {

/// HEDDLE_TEST_SEEDS=FIRST:COUNT chooses them.
inline std::vector<unsigned> seeds() {
  unsigned first = 0, count = 20;
  if (const char* given = std::getenv("HEDDLE_TEST_SEEDS")) {
    char* rest = nullptr;
    first = std::strtoul(given, &rest, 10);
    count = *rest == ':' ? std::strtoul(rest + 1, nullptr, 10) : 1;
  }
  std::vector<unsigned> all(count);
  std::iota(all.begin(), all.end(), first);
  return all;
}

}  // namespace heddle::test
