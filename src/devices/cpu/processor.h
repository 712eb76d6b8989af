#pragma once
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace heddle::cpu {

struct Processor {
  std::string name;
  uint32_t vendor_id = 0;
  std::string target;                 ///< What to ask the compiler for.
  std::vector<std::string> features;  ///< See Request::cpu_features.
  std::string fingerprint;            ///< The model and its features.
  uint32_t vector_bytes = 16;
  bool flushes_floats = false;
  const char* why_unusable = nullptr;  ///< If it lacks something that all of Heddle's code needs.
  uint64_t cache_bytes = 0;            ///< Of the last level.
};

Processor identify_processor();

uint32_t clock_megahertz();

/// Whether code that `heddle compile` made for `target` can run here.
bool can_run(std::string_view target);

}  // namespace heddle::cpu
